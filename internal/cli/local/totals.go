package local

import (
	"github.com/spf13/cobra"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/term"
	"github.com/archmax/archmax/internal/cli/view"
)

func (w *workspace) totalsCommand() *cobra.Command {
	var options archmax.TotalsOptions
	var asJSON bool
	cmd := &cobra.Command{
		Use:               "totals [workflow] [options]",
		Short:             "Show how much of each limit is used",
		Long:              "Show the limits of one workflow or of all, with what the workspace's sessions have used of them today or this month. It needs no model settings.",
		Example:           "archmax totals\narchmax totals refunds --by ann@example.com",
		GroupID:           command.GroupSessions,
		Args:              command.Args("[workflow]"),
		ValidArgsFunction: command.CompleteFirst(w.workflowNames),
	}
	command.TextFlag(cmd, &options.SessionID, "session", "Show the limits of the session with this `id`, with its own totals")
	command.TextFlag(cmd, &options.By, "by", "For limits that have by, show only this `value`'s total")
	cmd.Flags().BoolVar(&asJSON, "json", false, "Print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		slug := command.FirstArg(args)
		_, err := w.workflows()
		if slug != "" {
			_, err = w.workflow(slug)
		}
		if err != nil {
			return err
		}
		limits, err := archmax.Totals(cmd.Context(), w.config(slug), options)
		switch {
		case err != nil:
			return err
		case asJSON:
			w.Out.JSON(limits)
		case len(limits) == 0:
			w.Err.Line(term.Dim(view.NoLimits))
		default:
			view.Totals(w.Out, limits, options.SessionID != "")
		}
		return nil
	}
	return cmd
}
