package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax/internal/cli/command"
)

func (d *dispatcher) completionCommand() *cobra.Command {
	shells := []string{"bash", "zsh", "fish", "powershell"}
	return &cobra.Command{
		Use:       "completion <shell>",
		Short:     "Print a completion script for bash, zsh, fish or powershell",
		Long:      "Print a script with which bash, zsh, fish or powershell completes commands, workflows, sessions and the choices of a decision.",
		Example:   "source <(archmax completion bash)\narchmax completion fish | source",
		GroupID:   command.GroupOther,
		Args:      command.Args("<shell>"),
		ValidArgs: shells,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch root := cmd.Root(); args[0] {
			case "bash":
				return root.GenBashCompletionV2(d.Out.File, true)
			case "zsh":
				return root.GenZshCompletion(d.Out.File)
			case "fish":
				return root.GenFishCompletion(d.Out.File, true)
			case "powershell":
				return root.GenPowerShellCompletionWithDesc(d.Out.File)
			}
			return command.Usagef("unknown shell %q; choose one of %s", args[0], strings.Join(shells, ", "))
		},
	}
}
