package local

import (
	"github.com/spf13/cobra"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/term"
	"github.com/archmax/archmax/internal/cli/view"
)

func (w *workspace) markCommand() *cobra.Command {
	var mark archmax.Mark
	var notDone bool
	cmd := &cobra.Command{
		Use:   "mark <session> <call> --done|--not-done [options]",
		Short: "Say whether a call with an unknown effect was done",
		Long: "After a crash or a lost connection, nobody knows whether a tool's call took effect. Look in the system that it went to, " +
			"and say here what you found. The agent may repeat a call that was not done. Nothing runs now.",
		Example:           "archmax mark inv-1042 call_7 --done --comment 'It is on the bank statement'",
		GroupID:           command.GroupSessions,
		Args:              command.Args("<session>", "<call>"),
		ValidArgsFunction: command.CompleteFirst(w.sessionIDs(func(session archmax.SessionSummary) bool { return len(session.UnknownEffects) > 0 })),
	}
	cmd.Flags().BoolVar(&mark.Done, "done", false, "The call took effect")
	cmd.Flags().BoolVar(&notDone, "not-done", false, "It did not")
	cmd.Flags().StringVar(&mark.Comment, "comment", "", "What you found, as `text` for the agent")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if mark.Done == notDone {
			return command.Usagef("give either --done or --not-done")
		}
		mark.CallID = args[1]
		if err := w.archive().Mark(cmd.Context(), args[0], mark); err != nil {
			return err
		}
		w.Out.Line(term.Plain("Marked " + mark.CallID + " as " + mark.Verdict() + "."))
		session, err := w.archive().Session(cmd.Context(), args[0])
		if err == nil && session.Resumable {
			w.suggestResume(w.Err, session.SessionID)
		}
		return err
	}
	return cmd
}

func (w *workspace) showUnknownEffects(s *term.Screen, id string, effects []archmax.ActingCall) {
	view.UnknownEffects(s, effects, func(callID, flag string) string { return w.commandLine("mark", []string{id, callID}, flag) })
}
