package local

import (
	"fmt"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/cli/term"
)

// maxShownFact keeps a whole order or customer record to a few lines. --json has all of it.
const maxShownFact = 200

func (w *workspace) showFacts(facts []archmax.Fact) {
	if len(facts) == 0 {
		return
	}
	w.Out.Heading("Facts")
	names := make([]string, len(facts))
	for i, fact := range facts {
		if names[i] = fact.Name; fact.Key != nil {
			names[i] += fmt.Sprintf("[%.40q]", *fact.Key)
		}
	}
	for i, label := range term.Pad(names) {
		fact := facts[i]
		text, note := []rune(string(value.JSON(fact.Value))), "from "+fact.Tool
		if len(text) > maxShownFact {
			text = append(text[:maxShownFact], '…')
		}
		if !fact.ExpiresAt.IsZero() {
			note += ", until " + fact.ExpiresAt.String()
		}
		w.Out.Paragraph(term.Row{term.Cyan("  " + label + "  ")}, term.Plain(string(text)), term.Note(note))
	}
}
