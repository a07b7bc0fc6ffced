package local

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/term"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/spec/workflow"
)

func (w *workspace) graphCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "graph <workflow> [options]",
		Short:             "Print a workflow as a Mermaid diagram",
		Example:           "archmax graph invoices > invoices.mmd",
		GroupID:           command.GroupAuthor,
		Args:              command.Args("[workflow]"),
		ValidArgsFunction: command.CompleteFirst(w.workflowNames),
		RunE: func(_ *cobra.Command, args []string) error {
			slug, err := w.workflow(command.FirstArg(args))
			if err != nil {
				return err
			}
			loaded, err := engine.LoadWorkflow(os.DirFS(w.Dir()), slug)
			if err == nil {
				w.Out.Line(term.Plain(strings.TrimSpace(workflow.Mermaid(loaded))))
			}
			return err
		},
	}
}
