package yamldoc

import (
	"strings"
	"unicode"

	"github.com/archmax/archmax/internal/base/textfile"
)

// Keep gives the reader the text of a document that was parsed elsewhere, for Within.
func (r *Reader) Keep(text string) { r.text, r.lines = text, nil }

// line returns a line of the document, counted from 1, or nothing.
func (r *Reader) line(number int) []rune {
	if r.lines == nil {
		text := textfile.PlainLineEnds(strings.TrimPrefix(r.text, "\uFEFF"))
		for line := range strings.SplitSeq(text, "\n") {
			r.lines = append(r.lines, []rune(line))
		}
	}
	if number < 1 || number > len(r.lines) {
		return nil
	}
	return r.lines[number-1]
}

// Within returns the same field with findings pointing at one character of its text, counted from 0.
// They point at the field itself if the text is not written out there, as with an alias.
func (f *Field) Within(offset int) *Field {
	at, text := f.at, []rune(f.Node.Text)
	line := f.reader.line(at.Line)
	if at.Column < 1 || at.Column > len(line) {
		return f
	}
	switch line[at.Column-1] {
	case '|', '>':
		at = Position{at.Line + 1, 1}
	case '"', '\'':
		at.Column++
	}
	// Spaces are folded and quotes are escaped, so the other characters lead the way.
	last := f.at
	for i, wanted := range text {
		for !unicode.IsSpace(wanted) {
			if line = f.reader.line(at.Line); line == nil {
				return f
			} else if at.Column > len(line) {
				at = Position{at.Line + 1, 1}
				continue
			}
			written := line[at.Column-1]
			last, at.Column = at, at.Column+1
			if written == wanted && i >= offset {
				return f.At(last)
			} else if written == wanted {
				break
			} else if !unicode.IsSpace(written) && written != '\\' && written != '\'' {
				return f
			}
		}
	}
	return f.At(last)
}
