package local

import (
	"github.com/spf13/cobra"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/cli/command"
)

func (w *workspace) decideCommand() *cobra.Command {
	var choice archmax.Choice
	cmd := &cobra.Command{
		Use:               "decide <session> --to <state> [options]",
		Short:             "Take a transition out of a human state",
		Long:              "Take a transition out of the human state that a session is parked in, and run on from there. No model interprets the choice.",
		Example:           "archmax decide inv-1042 --to pay --comment 'Checked with the warehouse'",
		GroupID:           command.GroupSessions,
		Args:              command.Args("<session>"),
		ValidArgsFunction: command.CompleteFirst(w.sessionIDs(awaitsDecision)),
	}
	command.TextFlag(cmd, &choice.To, "to", "The `state` to move to")
	cmd.Flags().StringVar(&choice.Comment, "comment", "", "Your reason, as `text` for the agent and the audit trail")
	_ = cmd.RegisterFlagCompletionFunc("to", w.completeChoice)
	flags := w.addSessionFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if choice.To == "" {
			return command.Usagef("--to <state> is missing")
		}
		return w.invokeSession(cmd.Context(), args[0], flags, func(agent *archmax.Agent) (*archmax.Outcome, error) {
			return agent.Decide(cmd.Context(), args[0], choice)
		})
	}
	return cmd
}

func awaitsDecision(session archmax.SessionSummary) bool { return session.Decision != nil }
