package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax"
)

func (a *app) completionCommand() *cobra.Command {
	shells := []string{"bash", "zsh", "fish", "powershell"}
	return &cobra.Command{
		Use:       "completion <shell>",
		Short:     "Print a completion script for bash, zsh, fish or powershell",
		Long:      "Print a script with which bash, zsh, fish or powershell completes commands, workflows, sessions and the choices of a decision.",
		Example:   "source <(archmax completion bash)\narchmax completion fish | source",
		GroupID:   groupOther,
		Args:      takes("<shell>"),
		ValidArgs: shells,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch root := cmd.Root(); args[0] {
			case "bash":
				return root.GenBashCompletionV2(a.out.file, true)
			case "zsh":
				return root.GenZshCompletion(a.out.file)
			case "fish":
				return root.GenFishCompletion(a.out.file, true)
			case "powershell":
				return root.GenPowerShellCompletionWithDesc(a.out.file)
			}
			return usagef("unknown shell %q; choose one of %s", args[0], strings.Join(shells, ", "))
		},
	}
}

// candidates lists what a word may be. It has nobody to tell of an error.
type candidates func(*cobra.Command) []string

func anyArgument(list candidates) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		var words []string
		for _, word := range list(cmd) {
			words = append(words, harmless(word))
		}
		return words, cobra.ShellCompDirectiveNoFileComp
	}
}

func firstArgument(list candidates) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return anyArgument(list)(cmd, args, typed)
	}
}

func (a *app) workflowNames(*cobra.Command) []string {
	slugs, _ := a.workflows()
	return slugs
}

// sessionIDs lists the top-level sessions that fit, or all of them if fits is nil.
func (a *app) sessionIDs(fits func(archmax.SessionSummary) bool) candidates {
	return func(cmd *cobra.Command) (ids []string) {
		sessions, _ := a.archive().Sessions(cmd.Context())
		for _, session := range sessions {
			if session.ParentSessionID == "" && (fits == nil || fits(session)) {
				ids = append(ids, session.SessionID)
			}
		}
		return ids
	}
}

func (a *app) completeChoice(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	return anyArgument(func(*cobra.Command) (states []string) {
		if session, _ := a.archive().Session(cmd.Context(), optional(args)); session.Decision != nil {
			for _, edge := range choices(session.Decision) {
				states = append(states, cobra.CompletionWithDesc(edge.To, oneLine(edge.Description)))
			}
		}
		return states
	})(cmd, args, typed)
}
