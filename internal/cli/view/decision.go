// Package view prints the results that both local and remote commands show: diagnostics, permission diffs,
// decisions and calls with an unknown effect.
package view

import (
	"cmp"
	"maps"
	"slices"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/cli/term"
)

// Frozen prints the values that the agent cannot change once the person has decided.
func Frozen(s *term.Screen, decision *archmax.Decision) {
	names := slices.Sorted(maps.Keys(decision.Frozen))
	for i, name := range term.Pad(names) {
		label := "             "
		if i == 0 {
			label = "  frozen     "
		}
		s.Paragraph(term.Row{term.Dim(label), term.Cyan(name + "  ")}, term.Plain(decision.FrozenText(names[i])))
	}
	if decision.Lasts != "" {
		s.Paragraph(term.Row{term.Dim("  lasts      ")}, term.Plain("for the whole session"))
	}
}

// Allowed prints the tools with side effects that a choice allows.
func Allowed(s *term.Screen, decision *archmax.Decision, to string) {
	for _, phrase := range decision.AllowedBy(to) {
		s.Paragraph(term.Row{term.Dim("    allows ")}, term.Plain(phrase))
	}
}

// Choice prints a choice, what it allows, and the command that takes it.
func Choice(s *term.Screen, decision *archmax.Decision, edge archmax.Transition, command string) {
	s.Paragraph(term.Indent, term.Plain(cmp.Or(term.OneLine(edge.Description), edge.To)))
	Allowed(s, decision, edge.To)
	s.Line(term.Plain("    "), term.Cyan(command))
}

// Choices returns the transitions that a person can choose. It leaves out a transition back to the same state.
func Choices(decision *archmax.Decision) []archmax.Transition {
	return slices.DeleteFunc(slices.Clone(decision.Transitions), func(edge archmax.Transition) bool { return edge.To == decision.State })
}
