package cli

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/config"
)

const (
	resetStyle = "\x1b[0m"
	eraseLine  = "\r\x1b[2K"
	// narrowest is the least room that is worth wrapping text into.
	narrowest = 24
)

// A screen is stdout or stderr. Only a terminal gets colour and wrapped lines.
type screen struct {
	file            *os.File
	terminal, color bool
	// spaced is set while the last line is blank.
	spaced bool
	// failure is the first error in writing.
	failure error
}

func newScreen(file *os.File) *screen {
	terminal := term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
	return &screen{file: file, spaced: true, terminal: terminal, color: terminal && os.Getenv("NO_COLOR") == ""}
}

// readTerminalSettings leaves a malformed .env for the commands that need it to report.
func (a *app) readTerminalSettings() {
	if !a.out.terminal && !a.err.terminal {
		return
	}
	env, err := config.Load(os.Environ(), os.DirFS("."), os.DirFS(a.dir()))
	if env.Get("NO_COLOR") != "" {
		a.out.color, a.err.color = false, false
	}
	a.banner = a.err.terminal && err == nil && env.Get("ARCHMAX_CLI_NO_BANNER") == ""
}

// columns is 0 where lines may be of any length.
func (s *screen) columns() int {
	if !s.terminal {
		return 0
	}
	width, _, _ := term.GetSize(int(s.file.Fd()))
	return max(width, 0)
}

func (s *screen) write(rendered string) {
	_, err := s.file.WriteString(rendered)
	s.failure, s.spaced = cmp.Or(s.failure, err), rendered == "\n" || s.spaced && strings.HasPrefix(rendered, eraseLine)
}

// gap leaves one blank line, however often it is called.
func (s *screen) gap() {
	if !s.spaced {
		s.line()
	}
}

func (s *screen) render(spans row) string {
	var text strings.Builder
	for _, span := range spans {
		if s.color && span.sgr != "" && span.text != "" {
			text.WriteString("\x1b[" + span.sgr + "m" + harmless(span.text) + resetStyle)
		} else {
			text.WriteString(harmless(span.text))
		}
	}
	return text.String()
}

// line never wraps, so what it prints can be copied.
func (s *screen) line(spans ...span) { s.write(s.render(spans) + "\n") }

func (s *screen) heading(title string) {
	s.gap()
	s.line(bold(title))
}

// json is safe as well: the escapes that harmless writes are JSON's.
func (s *screen) json(document any) { s.line(plain(string(value.Indented(document)))) }

// hang prints the body after a lead, and its later lines under its first.
func (s *screen) hang(lead row, body ...span) { s.hangIn(nil, lead, body...) }

// hangIn is hang behind a gutter that every line repeats.
func (s *screen) hangIn(gutter, lead row, body ...span) {
	left, first, text := s.render(gutter), s.render(lead), s.render(body)
	under := strings.Repeat(" ", ansi.StringWidth(first))
	if columns := s.columns(); columns > 0 {
		room := columns - ansi.StringWidth(left+first)
		if room < narrowest && len(under) > 4 {
			s.line(slices.Concat(gutter, lead)...)
			s.hangIn(gutter, row{plain("    ")}, body...)
			return
		}
		text = ansi.Wrap(strings.ReplaceAll(text, "\t", "    "), max(room, 8), "")
	}
	var block strings.Builder
	style := ""
	for line := range strings.SplitSeq(text, "\n") {
		// A style that a line break cuts must skip the gutter.
		line, style = style+line, ""
		if at := strings.LastIndex(line, "\x1b["); at >= 0 && !strings.HasPrefix(line[at:], resetStyle) {
			style = line[at : at+strings.IndexByte(line[at:], 'm')+1]
			line += resetStyle
		}
		block.WriteString(strings.TrimRight(left+first+line, " ") + "\n")
		first = under
	}
	s.write(block.String())
}
