package term

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// QuoteColumns limits how much of an argument, a result or a message one line quotes.
const QuoteColumns = 200

// A Span is text in one style. A Screen escapes the text of every Span, so callers need not know which text to trust.
type Span struct {
	// sgr is the style's ANSI code.
	sgr  string
	Text string
}

// WithText returns other text in the same style.
func (s Span) WithText(text string) Span { return Span{s.sgr, text} }

// A Row is spans that follow each other.
type Row []Span

// Indent is the usual lead of a detail line.
var Indent = Row{Plain("  ")}

// Plain returns text without a style.
func Plain(text string) Span { return Span{"", text} }

// Bold returns text in bold.
func Bold(text string) Span { return Span{"1", text} }

// Dim returns text in a faint colour.
func Dim(text string) Span { return Span{"2", text} }

// Red returns text in red.
func Red(text string) Span { return Span{"31", text} }

// Green returns text in green.
func Green(text string) Span { return Span{"32", text} }

// Yellow returns text in yellow.
func Yellow(text string) Span { return Span{"33", text} }

// Cyan returns text in cyan.
func Cyan(text string) Span { return Span{"36", text} }

// Escape spells out each control character except the line break and the tab. It drops carriage returns, which could
// overwrite a line.
func Escape(text string) string {
	var safe strings.Builder
	safe.Grow(len(text))
	for _, r := range text {
		switch {
		case r == '\r':
		case r != '\n' && r != '\t' && unicode.IsControl(r):
			fmt.Fprintf(&safe, `\u%04x`, r)
		default:
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// OneLine replaces each run of white space, including line breaks, with one space.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Shorten returns the text as one line of at most columns.
func Shorten(text string, columns int) string {
	return ansi.Truncate(OneLine(text[:min(len(text), 8*columns)]), columns, "…")
}

// Pad adds spaces to make the cells equally wide.
func Pad(cells []string) []string {
	widths, widest := make([]int, len(cells)), 0
	for i, cell := range cells {
		widths[i] = ansi.StringWidth(Escape(cell))
		widest = max(widest, widths[i])
	}
	even := make([]string, len(cells))
	for i, cell := range cells {
		even[i] = cell + strings.Repeat(" ", widest-widths[i])
	}
	return even
}

// Note returns a faint remark for the end of a line. It is empty if text is.
func Note(text string) Span {
	if text = OneLine(text); text == "" {
		return Span{}
	}
	return Dim("  " + text)
}

// Elapsed returns a Note with a duration, or nothing if the duration is too short to notice.
func Elapsed(milliseconds int64) Span {
	if milliseconds < 100 {
		return Span{}
	}
	return Note((time.Duration(milliseconds) * time.Millisecond).Round(100 * time.Millisecond).String())
}
