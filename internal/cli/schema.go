package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax/internal/analysis/cases"
	"github.com/archmax/archmax/internal/spec/workflow"
)

func (a *app) schemaCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "schema [options]",
		Short:   "Print the JSON Schema of workflow.yaml, a case or invariants.yaml, for editors",
		Example: "archmax schema > workflow.schema.json\narchmax schema --case > case.schema.json",
		GroupID: groupAuthor,
		Args:    takes(),
	}
	ofCase := cmd.Flags().Bool("case", false, "Print the schema of a test case")
	ofInvariants := cmd.Flags().Bool("invariants", false, "Print the schema of invariants.yaml")
	cmd.RunE = func(*cobra.Command, []string) error {
		schema := workflow.Schema
		switch {
		case *ofCase && *ofInvariants:
			return usagef("give --case or --invariants, not both")
		case *ofCase:
			schema = cases.Schema
		case *ofInvariants:
			schema = workflow.InvariantsSchema
		}
		a.out.line(plain(strings.TrimSpace(string(schema()))))
		return nil
	}
	return cmd
}
