package command

import (
	"github.com/spf13/cobra"

	"github.com/archmax/archmax/internal/cli/term"
)

// Candidates lists the completions of a word. It ignores errors, because a shell cannot show them.
type Candidates func(*cobra.Command) []string

// CompleteAny offers the candidates for any argument, or for a flag's value.
func CompleteAny(list Candidates) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		var words []string
		for _, word := range list(cmd) {
			words = append(words, term.Escape(word))
		}
		return words, cobra.ShellCompDirectiveNoFileComp
	}
}

// CompleteFirst offers the candidates for the first argument only.
func CompleteFirst(list Candidates) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return CompleteAny(list)(cmd, args, typed)
	}
}
