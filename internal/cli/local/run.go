package local

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/cli/command"
)

func (w *workspace) runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run <workflow> <prompt...> [options]",
		Short: "Run one turn and print the reply",
		Long: "Run one turn and print the reply. The workflow may be left out if the workspace has only one. " +
			"A session that waits for input takes the prompt as a delivery, and one that awaits a decision answers it.",
		Example: "archmax run invoices Pay this --file invoice=inbox/march.txt\n" +
			`archmax run support Where is my order --session chat-7 --variables '{"order": 17}'` + "\n" +
			"archmax run weather -- -5 degrees is too cold",
		GroupID:           command.GroupRun,
		Args:              command.Args("<prompt...>"),
		ValidArgsFunction: command.CompleteFirst(w.workflowNames),
	}
	flags := w.addFiringFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		slug, words, err := w.splitWorkflow(args)
		if err != nil {
			return err
		}
		firing, err := flags.firing()
		if err != nil {
			return err
		}
		if firing.Message, err = restOfLine(words, "<prompt...>"); err != nil {
			return err
		}
		return w.invoke(cmd.Context(), slug, flags.verbose, func(agent *archmax.Agent) (*archmax.Outcome, error) {
			return agent.Send(cmd.Context(), firing)
		})
	}
	return cmd
}

// restOfLine joins the words of a message.
func restOfLine(words []string, name string) (string, error) {
	text := strings.Join(words, " ")
	if strings.TrimSpace(text) == "" {
		return "", command.Usagef("%s is missing or empty", name)
	}
	return text, nil
}
