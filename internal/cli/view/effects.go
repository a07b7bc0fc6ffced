package view

import (
	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/cli/term"
)

const maxShownArguments = 1000

// UnknownEffects prints the calls that may or may not have taken effect. mark returns the command that marks a call,
// given the flag --done or --not-done.
func UnknownEffects(s *term.Screen, effects []archmax.ActingCall, mark func(callID, flag string) string) {
	for _, effect := range effects {
		s.BlankLine()
		s.Paragraph(term.Row{term.Red("? ")}, term.Bold(effect.Tool), term.Plain(" may or may not have taken effect"))
		s.Paragraph(term.Row{term.Dim("  with  ")}, term.Plain(term.Shorten(string(value.JSON(effect.Args)), maxShownArguments)))
		s.Paragraph(term.Row{term.Dim("  why   ")}, term.Plain(term.OneLine(effect.Cause)))
		s.Suggest("If you find that it did", mark(effect.CallID, "--done"))
		s.Suggest("If it did not", mark(effect.CallID, "--not-done"))
	}
}
