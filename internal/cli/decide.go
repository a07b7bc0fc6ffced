package cli

import (
	"github.com/spf13/cobra"

	"github.com/archmax/archmax"
)

func (a *app) decideCommand() *cobra.Command {
	var choice archmax.Choice
	cmd := &cobra.Command{
		Use:               "decide <session> --to <state> [options]",
		Short:             "Take a transition out of a human state",
		Long:              "Take a transition out of the human state that a session is parked in, and run on from there. No model interprets the choice.",
		Example:           "archmax decide inv-1042 --to pay --comment 'Checked with the warehouse'",
		GroupID:           groupSessions,
		Args:              takes("<session>"),
		ValidArgsFunction: firstArgument(a.sessionIDs(awaitsDecision)),
	}
	textFlag(cmd, &choice.To, "to", "The `state` to move to")
	cmd.Flags().StringVar(&choice.Comment, "comment", "", "Your reason, as `text` for the agent and the audit trail")
	_ = cmd.RegisterFlagCompletionFunc("to", a.completeChoice)
	flags := a.addSessionFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if choice.To == "" {
			return usagef("--to <state> is missing")
		}
		return a.invokeSession(cmd.Context(), args[0], flags, func(agent *archmax.Agent) (*archmax.Outcome, error) {
			return agent.Decide(cmd.Context(), args[0], choice)
		})
	}
	return cmd
}

func awaitsDecision(session archmax.SessionSummary) bool { return session.Decision != nil }
