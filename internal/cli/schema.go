package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax"
)

func (a *app) schemaCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "schema [options]",
		Short:   "Print the JSON Schema of workflow.yaml, for editors",
		Example: "archmax schema > workflow.schema.json",
		GroupID: groupAuthor,
		Args:    takes(),
	}
	cmd.Run = func(*cobra.Command, []string) {
		a.out.line(plain(strings.TrimSpace(string(archmax.WorkflowSchema()))))
	}
	return cmd
}
