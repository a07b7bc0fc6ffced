package cli

import (
	"cmp"
	"maps"
	"slices"

	"github.com/archmax/archmax"
)

// showFrozen prints the values that the agent cannot change once the person has decided.
func showFrozen(s *screen, decision *archmax.Decision) {
	names := slices.Sorted(maps.Keys(decision.Frozen))
	for i, name := range padded(names) {
		label := "             "
		if i == 0 {
			label = "  frozen     "
		}
		s.hang(row{dim(label), cyan(name + "  ")}, plain(decision.FrozenText(names[i])))
	}
	if decision.Lasts != "" {
		s.hang(row{dim("  lasts      ")}, plain("for the whole session"))
	}
}

// showAllowed prints the tools that act which one choice leads to.
func showAllowed(s *screen, decision *archmax.Decision, to string) {
	for _, phrase := range decision.AllowedBy(to) {
		s.hang(row{dim("    allows ")}, plain(phrase))
	}
}

// offerChoice prints a choice, what it allows, and the command that takes it.
func offerChoice(s *screen, decision *archmax.Decision, edge archmax.Transition, command string) {
	s.hang(indent, plain(cmp.Or(oneLine(edge.Description), edge.To)))
	showAllowed(s, decision, edge.To)
	s.line(plain("    "), cyan(command))
}
