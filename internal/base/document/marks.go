package document

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A look is the part of a text's formatting that changes what it says.
type look struct{ raised, struck bool }

// markedText writes a look as plain text. A raised 6 after 10 gives 10^6 and not 106, and a price that is struck out
// stands between two pairs of tildes.
type markedText struct {
	strings.Builder
	last look
}

func (t *markedText) add(text string, l look) {
	if strings.TrimSpace(text) == "" {
		l.struck = l.struck && t.last.struck // Spaces alone get no marks.
	}
	before, _ := utf8.DecodeLastRuneInString(t.String())
	first, _ := utf8.DecodeRuneInString(text)
	switch {
	case text == "":
		return
	case l.struck != t.last.struck:
		t.WriteString("~~")
	case l.raised == t.last.raised || !unicode.IsDigit(before) || !unicode.IsDigit(first):
	case l.raised:
		t.WriteByte('^')
	default:
		t.WriteByte(' ')
	}
	t.WriteString(text)
	t.last = l
}
