package local

import (
	"github.com/spf13/cobra"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/view"
)

func (w *workspace) validateCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:               "validate <workflow> [options]",
		Short:             "Check a workflow and its cases without a model",
		Long:              "Check a workflow and its cases. It calls no model, runs no script and needs no key. The workflow may be left out if the workspace has only one.",
		GroupID:           command.GroupAuthor,
		Args:              command.Args("[workflow]"),
		ValidArgsFunction: command.CompleteFirst(w.workflowNames),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "Print the report as JSON")
	cmd.RunE = func(_ *cobra.Command, args []string) (err error) {
		slug := command.FirstArg(args) // one that does not exist is a finding
		if slug == "" {
			if slug, err = w.workflow(""); err != nil {
				return err
			}
		}
		report, err := archmax.Validate(w.config(slug))
		if err != nil {
			return err
		}
		view.Diagnostics(w.Err, w.Dir(), report.Diagnostics)
		if asJSON {
			w.Out.JSON(report)
		} else {
			view.Verdict(w.Out, report)
		}
		if !report.Valid {
			return command.ErrReported
		}
		return nil
	}
	return cmd
}
