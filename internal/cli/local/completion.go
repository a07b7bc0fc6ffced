package local

import (
	"github.com/spf13/cobra"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/term"
)

func (w *workspace) workflowNames(*cobra.Command) []string {
	slugs, _ := w.workflows()
	return slugs
}

// sessionIDs lists the top-level sessions that fit, or all of them if fits is nil.
func (w *workspace) sessionIDs(fits func(archmax.SessionSummary) bool) command.Candidates {
	return func(cmd *cobra.Command) (ids []string) {
		sessions, _ := w.archive().Sessions(cmd.Context())
		for _, session := range sessions {
			if session.ParentSessionID == "" && (fits == nil || fits(session)) {
				ids = append(ids, session.SessionID)
			}
		}
		return ids
	}
}

func (w *workspace) completeChoice(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	return command.CompleteAny(func(*cobra.Command) (states []string) {
		if session, _ := w.archive().Session(cmd.Context(), command.FirstArg(args)); session.Decision != nil {
			for _, edge := range session.Decision.Choices() {
				states = append(states, cobra.CompletionWithDesc(edge.To, term.OneLine(edge.Description)))
			}
		}
		return states
	})(cmd, args, typed)
}
