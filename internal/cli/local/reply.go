package local

import (
	"github.com/spf13/cobra"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/cli/command"
)

func (w *workspace) replyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "reply <session> <message...> [options]",
		Short:             "Talk to a session that awaits a decision",
		Long:              "Send a message to a session that awaits a decision. It answers without tools, and the same decision stays pending, whatever the message says.",
		Example:           "archmax reply inv-1042 Why is the total higher than last time",
		GroupID:           command.GroupSessions,
		Args:              command.Args("<session>", "<message...>"),
		ValidArgsFunction: command.CompleteFirst(w.sessionIDs(awaitsDecision)),
	}
	flags := w.addSessionFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		message, err := restOfLine(args[1:], "<message...>")
		if err != nil {
			return err
		}
		return w.invokeSession(cmd.Context(), args[0], flags, func(agent *archmax.Agent) (*archmax.Outcome, error) {
			return agent.Reply(cmd.Context(), args[0], message)
		})
	}
	return cmd
}
