package cli

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// A span is text in one style. A screen writes nothing else, and it makes every
// span's text harmless, so no caller has to know which text it can trust.
type span struct{ sgr, text string }

// A row is spans that follow each other.
type row []span

var indent = row{plain("  ")}

func plain(text string) span  { return span{"", text} }
func bold(text string) span   { return span{"1", text} }
func dim(text string) span    { return span{"2", text} }
func red(text string) span    { return span{"31", text} }
func green(text string) span  { return span{"32", text} }
func yellow(text string) span { return span{"33", text} }
func cyan(text string) span   { return span{"36", text} }

// harmless spells out each control character but the line break and the tab.
// It drops carriage returns, which could write over a line.
func harmless(text string) string {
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

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// brief is one line of at most columns, however long the text.
func brief(text string, columns int) string {
	return ansi.Truncate(oneLine(text[:min(len(text), 8*columns)]), columns, "…")
}

// padded makes cells equally wide.
func padded(cells []string) []string {
	widths, widest := make([]int, len(cells)), 0
	for i, cell := range cells {
		widths[i] = ansi.StringWidth(harmless(cell))
		widest = max(widest, widths[i])
	}
	even := make([]string, len(cells))
	for i, cell := range cells {
		even[i] = cell + strings.Repeat(" ", widest-widths[i])
	}
	return even
}

// aside is an optional remark at the end of a line.
func aside(text string) span {
	if text = oneLine(text); text == "" {
		return span{}
	}
	return dim("  " + text)
}

// took mentions a duration that is long enough to notice.
func took(milliseconds int64) span {
	if milliseconds < 100 {
		return span{}
	}
	return aside((time.Duration(milliseconds) * time.Millisecond).Round(100 * time.Millisecond).String())
}
