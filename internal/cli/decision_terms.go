package cli

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/value"
)

// showFrozen prints the values that the agent cannot change once the person has decided.
func showFrozen(s *screen, decision *archmax.Decision) {
	names := slices.Sorted(maps.Keys(decision.Frozen))
	for i, name := range padded(names) {
		label := "             "
		if i == 0 {
			label = "  frozen     "
		}
		s.hang(row{dim(label), cyan(name + "  ")}, plain(exactly(decision.Frozen[names[i]])))
	}
	if decision.Lasts != "" {
		s.hang(row{dim("  lasts      ")}, plain("for the whole session"))
	}
}

// exactly quotes text, so that no invisible character or line break can disguise it.
func exactly(v any) string {
	switch v := v.(type) {
	case nil:
		return "(not set)"
	case string:
		return strconv.Quote(v)
	}
	return string(value.JSON(v))
}

// showAllowed prints the tools that act which one choice leads to.
func showAllowed(s *screen, decision *archmax.Decision, to string) {
	for _, allowed := range decision.Allows {
		if allowed.To != to {
			continue
		}
		words := []string{allowed.Tool, "with any arguments"}
		if allowed.Where != "" {
			words[1] = "where " + allowed.Where
		}
		if allowed.Later {
			words = append(words, "after another decision")
		}
		s.hang(row{dim("    allows ")}, plain(strings.Join(words, " ")))
	}
}

// offerChoice prints a choice, what it allows, and the command that takes it.
func offerChoice(s *screen, decision *archmax.Decision, edge archmax.Transition, command string) {
	s.hang(indent, plain(cmp.Or(oneLine(edge.Description), edge.To)))
	showAllowed(s, decision, edge.To)
	s.line(plain("    "), cyan(command))
}
