package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/spec/workflow"
)

func (a *app) graphCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "graph <workflow> [options]",
		Short:             "Print a workflow as a Mermaid diagram",
		Example:           "archmax graph invoices > invoices.mmd",
		GroupID:           groupAuthor,
		Args:              takes("[workflow]"),
		ValidArgsFunction: firstArgument(a.workflowNames),
		RunE: func(_ *cobra.Command, args []string) error {
			slug, err := a.workflow(optional(args))
			if err != nil {
				return err
			}
			w, err := engine.LoadWorkflow(os.DirFS(a.dir()), slug)
			if err == nil {
				a.out.line(plain(strings.TrimSpace(workflow.Mermaid(w))))
			}
			return err
		},
	}
}
