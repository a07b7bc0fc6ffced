package local

import (
	"github.com/spf13/cobra"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/cli/command"
)

func (w *workspace) resumeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "resume <session> [options]",
		Short:             "Continue a turn that was cut off",
		Long:              "Continue a turn that a crash, Ctrl-C or an endpoint's error cut off, from its last stored step. A tool call that had started is never run again.",
		GroupID:           command.GroupSessions,
		Args:              command.Args("<session>"),
		ValidArgsFunction: command.CompleteFirst(w.sessionIDs(func(session archmax.SessionSummary) bool { return session.Resumable })),
	}
	flags := w.addSessionFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return w.invokeSession(cmd.Context(), args[0], flags, func(agent *archmax.Agent) (*archmax.Outcome, error) {
			return agent.Resume(cmd.Context(), args[0])
		})
	}
	return cmd
}
