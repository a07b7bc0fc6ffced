package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax"
)

func (a *app) schemaCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "schema [options]",
		Short:   "Print the JSON Schema of workflow.yaml or a case, for editors",
		Example: "archmax schema > workflow.schema.json\narchmax schema --case > case.schema.json",
		GroupID: groupAuthor,
		Args:    takes(),
	}
	ofCase := cmd.Flags().Bool("case", false, "Print the schema of a test case")
	cmd.Run = func(*cobra.Command, []string) {
		schema := archmax.WorkflowSchema
		if *ofCase {
			schema = archmax.CaseSchema
		}
		a.out.line(plain(strings.TrimSpace(string(schema()))))
	}
	return cmd
}
