// Package term prints styled text to a terminal or a pipe. It escapes control characters, so that text from a
// model or a server cannot control the terminal.
package term

import (
	"os"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	xterm "golang.org/x/term"

	"github.com/archmax/archmax/internal/base/value"
)

const (
	resetStyle = "\x1b[0m"
	// EraseLine clears the line that the cursor is on.
	EraseLine = "\r\x1b[2K"
	// MinWrapColumns is the narrowest width that text is wrapped to.
	MinWrapColumns = 24
)

// A Screen is stdout or stderr. Only a terminal gets colour and wrapped lines.
type Screen struct {
	// File is the stream itself, for output that must not be escaped.
	File            *os.File
	Terminal, Color bool
	// spaced is set while the last line is blank.
	spaced bool
	// failure is the first error in writing.
	failure error
}

// NewScreen returns a Screen that writes to stdout or stderr.
func NewScreen(file *os.File) *Screen {
	terminal := xterm.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
	return &Screen{File: file, spaced: true, Terminal: terminal, Color: terminal && os.Getenv("NO_COLOR") == ""}
}

// Columns returns the terminal's width, or 0 if the screen is not a terminal.
func (s *Screen) Columns() int {
	if !s.Terminal {
		return 0
	}
	width, _, _ := xterm.GetSize(int(s.File.Fd()))
	return max(width, 0)
}

// Write prints text that Render has returned.
func (s *Screen) Write(rendered string) {
	_, err := s.File.WriteString(rendered)
	if s.failure == nil {
		s.failure = err
	}
	s.spaced = rendered == "\n" || s.spaced && strings.HasPrefix(rendered, EraseLine)
}

// BlankLine prints a blank line, unless the last line was blank.
func (s *Screen) BlankLine() {
	if !s.spaced {
		s.Line()
	}
}

// Render escapes the spans, and adds their styles if the screen has colour.
func (s *Screen) Render(spans Row) string {
	var text strings.Builder
	for _, part := range spans {
		if s.Color && part.sgr != "" && part.Text != "" {
			text.WriteString("\x1b[" + part.sgr + "m" + Escape(part.Text) + resetStyle)
		} else {
			text.WriteString(Escape(part.Text))
		}
	}
	return text.String()
}

// Line prints one line. It never wraps, so the text can be copied.
func (s *Screen) Line(spans ...Span) { s.Write(s.Render(spans) + "\n") }

// Heading prints a title after a blank line.
func (s *Screen) Heading(title string) {
	s.BlankLine()
	s.Line(Bold(title))
}

// JSON prints a value as indented JSON. Escaping keeps it valid, because Escape writes JSON's own escapes.
func (s *Screen) JSON(document any) { s.Line(Plain(string(value.Indented(document)))) }

// Paragraph prints lead and then body. The body wraps, and its later lines are indented to start under its first.
func (s *Screen) Paragraph(lead Row, body ...Span) { s.ParagraphIn(nil, lead, body...) }

// ParagraphIn is like Paragraph, with a gutter at the start of every line.
func (s *Screen) ParagraphIn(gutter, lead Row, body ...Span) {
	left, first, text := s.Render(gutter), s.Render(lead), s.Render(body)
	under := strings.Repeat(" ", ansi.StringWidth(first))
	if columns := s.Columns(); columns > 0 {
		room := columns - ansi.StringWidth(left+first)
		if room < MinWrapColumns && len(under) > 4 {
			s.Line(slices.Concat(gutter, lead)...)
			s.ParagraphIn(gutter, Row{Plain("    ")}, body...)
			return
		}
		text = ansi.Wrap(strings.ReplaceAll(text, "\t", "    "), max(room, 8), "")
	}
	var block strings.Builder
	style := ""
	for line := range strings.SplitSeq(text, "\n") {
		// If a style spans a line break, end it here and resume it after the next gutter.
		line, style = style+line, ""
		if at := strings.LastIndex(line, "\x1b["); at >= 0 && !strings.HasPrefix(line[at:], resetStyle) {
			style = line[at : at+strings.IndexByte(line[at:], 'm')+1]
			line += resetStyle
		}
		block.WriteString(strings.TrimRight(left+first+line, " ") + "\n")
		first = under
	}
	s.Write(block.String())
}

// Relay prints another program's output. It is escaped for a terminal, and unchanged for a pipe or a file.
func (s *Screen) Relay(text string) {
	if s.Terminal {
		text = Escape(text)
	}
	s.Write(text)
}

// Failure returns the first error in writing to the screen.
func (s *Screen) Failure() error { return s.failure }

// ForgetBlankLine makes the next BlankLine print one. Call it after another screen has written to the same terminal.
func (s *Screen) ForgetBlankLine() { s.spaced = false }
