package local

import (
	"github.com/spf13/cobra"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/cli/command"
)

func (w *workspace) deliverCommand() *cobra.Command {
	var trigger, variablesText string
	cmd := &cobra.Command{
		Use:               "deliver <session> --trigger <id> [options]",
		Short:             "Wake a session that waits for input",
		Long:              "Hand an event to a session that waits for input. It goes on in the state that it waited in.",
		Example:           `archmax deliver inv-1043 --trigger supplier_replied --variables '{"answer": "Credit note sent"}'`,
		GroupID:           command.GroupSessions,
		Args:              command.Args("<session>"),
		ValidArgsFunction: command.CompleteFirst(w.sessionIDs(awaitsInput)),
	}
	command.TextFlag(cmd, &trigger, "trigger", "The `id` of the event; the workflow need not declare it")
	command.TextFlag(cmd, &variablesText, "variables", "What the event carried, as a `JSON` object of locked variables")
	flags := w.addSessionFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if trigger == "" {
			return command.Usagef("--trigger <id> is missing")
		}
		variables, err := parseVariables(variablesText)
		if err != nil {
			return err
		}
		return w.invokeSession(cmd.Context(), args[0], flags, func(agent *archmax.Agent) (*archmax.Outcome, error) {
			return agent.Deliver(cmd.Context(), args[0], archmax.Delivery{Trigger: trigger, Variables: variables})
		})
	}
	return cmd
}

func awaitsInput(session archmax.SessionSummary) bool { return session.Status == "awaiting_input" }
