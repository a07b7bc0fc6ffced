package local

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax/internal/analysis/cases"
	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/term"
	"github.com/archmax/archmax/internal/spec/workflow"
)

func (w *workspace) schemaCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "schema [options]",
		Short:   "Print the JSON Schema of workflow.yaml, a case or invariants.yaml, for editors",
		Example: "archmax schema > workflow.schema.json\narchmax schema --case > case.schema.json",
		GroupID: command.GroupAuthor,
		Args:    command.Args(),
	}
	ofCase := cmd.Flags().Bool("case", false, "Print the schema of a test case")
	ofInvariants := cmd.Flags().Bool("invariants", false, "Print the schema of invariants.yaml")
	cmd.RunE = func(*cobra.Command, []string) error {
		schema := workflow.Schema
		switch {
		case *ofCase && *ofInvariants:
			return command.Usagef("give --case or --invariants, not both")
		case *ofCase:
			schema = cases.Schema
		case *ofInvariants:
			schema = workflow.InvariantsSchema
		}
		w.Out.Line(term.Plain(strings.TrimSpace(string(schema()))))
		return nil
	}
	return cmd
}
