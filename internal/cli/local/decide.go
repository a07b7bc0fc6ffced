package local

import (
	"github.com/spf13/cobra"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/cli/command"
)

func (w *workspace) decideCommand() *cobra.Command {
	var choice archmax.Choice
	var variables string
	cmd := &cobra.Command{
		Use:   "decide <session> --to <state> [options]",
		Short: "Decide at a human state, or about a call",
		Long: "Take a transition out of the human state that a session is parked in, and run on from there. If the session asks about one call, " +
			"choose approve or reject. No model interprets the choice. After the decision's due time, the session takes its timeout instead.",
		Example:           "archmax decide inv-1042 --to pay --comment 'Checked with the warehouse'",
		GroupID:           command.GroupSessions,
		Args:              command.Args("<session>"),
		ValidArgsFunction: command.CompleteFirst(w.sessionIDs(awaitsDecision)),
	}
	command.TextFlag(cmd, &choice.To, "to", "The `state` to move to, or approve or reject for a call")
	command.TextFlag(cmd, &variables, "variables", "The fields or the call's arguments that you change, as a `JSON` object")
	cmd.Flags().StringVar(&choice.Comment, "comment", "", "Your reason, as `text` for the agent and the audit trail")
	cmd.Flags().IntVar(&choice.Seq, "seq", 0, "Answer the pending decision with this `number`, and no other")
	_ = cmd.RegisterFlagCompletionFunc("to", w.completeChoice)
	flags := w.addSessionFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if choice.To == "" {
			return command.Usagef("--to <state> is missing")
		}
		if choice.Variables, err = parseVariables(variables); err != nil {
			return err
		}
		return w.invokeSession(cmd.Context(), args[0], flags, func(agent *archmax.Agent) (*archmax.Outcome, error) {
			return agent.Decide(cmd.Context(), args[0], choice)
		})
	}
	return cmd
}

func awaitsDecision(session archmax.SessionSummary) bool { return session.Decision != nil }
