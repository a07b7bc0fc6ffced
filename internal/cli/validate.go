package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax"
)

func (a *app) validateCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:               "validate <workflow> [options]",
		Short:             "Check a workflow and its cases without a model",
		Long:              "Check a workflow and its cases. It calls no model, runs no script and needs no key. The workflow may be left out if the workspace has only one.",
		GroupID:           groupAuthor,
		Args:              takes("[workflow]"),
		ValidArgsFunction: firstArgument(a.workflowNames),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "Print the report as JSON")
	cmd.RunE = func(_ *cobra.Command, args []string) (err error) {
		slug := optional(args) // one that does not exist is a finding
		if slug == "" {
			if slug, err = a.workflow(""); err != nil {
				return err
			}
		}
		report, err := archmax.Validate(a.config(slug))
		if err != nil {
			return err
		}
		a.showDiagnostics(report.Diagnostics)
		if asJSON {
			a.out.json(report)
		} else {
			a.showVerdict(report)
		}
		if !report.Valid {
			return errReported
		}
		return nil
	}
	return cmd
}

func (a *app) showVerdict(report archmax.Report) {
	verdict, failures := green("valid"), 0
	for _, finding := range report.Diagnostics {
		if finding.Severity == "error" {
			verdict, failures = red("invalid"), failures+1
		}
	}
	a.out.line(verdict, plain(fmt.Sprintf(" — %d error(s), %d warning(s)", failures, len(report.Diagnostics)-failures)))
}
