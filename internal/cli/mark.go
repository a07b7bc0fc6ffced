package cli

import (
	"github.com/spf13/cobra"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/base/value"
)

func (a *app) markCommand() *cobra.Command {
	var mark archmax.Mark
	var notDone bool
	cmd := &cobra.Command{
		Use:   "mark <session> <call> --done|--not-done [options]",
		Short: "Say whether a call with an unknown effect was done",
		Long: "After a crash or a lost connection, nobody knows whether a tool's call took effect. Look in the system that it went to, " +
			"and say here what you found. The agent may repeat a call that was not done. Nothing runs now.",
		Example:           "archmax mark inv-1042 call_7 --done --comment 'It is on the bank statement'",
		GroupID:           groupSessions,
		Args:              takes("<session>", "<call>"),
		ValidArgsFunction: firstArgument(a.sessionIDs(func(session archmax.SessionSummary) bool { return len(session.UnknownEffects) > 0 })),
	}
	cmd.Flags().BoolVar(&mark.Done, "done", false, "The call took effect")
	cmd.Flags().BoolVar(&notDone, "not-done", false, "It did not")
	cmd.Flags().StringVar(&mark.Comment, "comment", "", "What you found, as `text` for the agent")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if mark.Done == notDone {
			return usagef("give either --done or --not-done")
		}
		mark.CallID = args[1]
		if err := a.archive().Mark(cmd.Context(), args[0], mark); err != nil {
			return err
		}
		a.out.line(plain("Marked " + mark.CallID + " as " + mark.Verdict() + "."))
		session, err := a.archive().Session(cmd.Context(), args[0])
		if err == nil && session.Resumable {
			a.offerResume(a.err, session.SessionID)
		}
		return err
	}
	return cmd
}

func (a *app) showUnknownEffects(s *screen, id string, effects []archmax.ActingCall) {
	showUnknownEffects(s, effects, func(callID, flag string) string { return a.commandLine("mark", []string{id, callID}, flag) })
}

// showUnknownEffects takes the command that marks a call, with --done or --not-done.
func showUnknownEffects(s *screen, effects []archmax.ActingCall, mark func(callID, flag string) string) {
	for _, effect := range effects {
		s.gap()
		s.hang(row{red("? ")}, bold(effect.Tool), plain(" may or may not have taken effect"))
		s.hang(row{dim("  with  ")}, plain(brief(string(value.JSON(effect.Args)), maxShownArguments)))
		s.hang(row{dim("  why   ")}, plain(oneLine(effect.Cause)))
		offer(s, "If you find that it did", mark(effect.CallID, "--done"))
		offer(s, "If it did not", mark(effect.CallID, "--not-done"))
	}
}

const maxShownArguments = 1000
