package view

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/cli/term"
)

// excerptColumns limits the width of a source line when the screen is not a terminal.
const excerptColumns = 160

// Diagnostics prints each finding with its line of source. The place is
// relative to the working directory, so that a terminal can open it.
func Diagnostics(s *term.Screen, dir string, findings []archmax.Diagnostic) {
	sources := map[string][]string{}
	for _, finding := range findings {
		lines, read := sources[finding.File]
		if !read {
			// A file that cannot be read is shown without an excerpt.
			if text, err := textfile.Read(os.DirFS(dir), finding.File); err == nil {
				lines = strings.Split(text, "\n")
			}
			sources[finding.File] = lines
		}
		tint := term.Yellow
		if finding.Severity == "error" {
			tint = term.Red
		}
		s.Paragraph(nil, tint(string(finding.Severity)+": "), term.Bold(finding.Message), term.Note(finding.Code))
		if finding.File != "" {
			finding.File = filepath.Join(dir, finding.File)
			s.Line(term.Plain("  "), term.Cyan(term.OneLine(finding.Place())))
		}
		if finding.Line > 0 && finding.Line <= len(lines) {
			showExcerpt(s, lines[finding.Line-1], finding, tint)
		}
		s.Line()
	}
}

func showExcerpt(s *term.Screen, line string, finding archmax.Diagnostic, tint func(string) term.Span) {
	gutter, room := fmt.Sprintf("  %d │ ", finding.Line), excerptColumns
	if columns := s.Columns(); columns > 0 {
		room = max(columns-ansi.StringWidth(gutter), term.MinWrapColumns)
	}
	split := len(line)
	column := 1
	for at := range line {
		if column >= finding.Column {
			split = at
			break
		}
		column++
	}
	show := func(text string) string { return strings.ReplaceAll(term.Escape(text), "\t", "  ") }
	before, after := show(line[max(0, split-4*room):split]), show(line[split:min(len(line), split+4*room)])
	if excess := ansi.StringWidth(before) - room*2/3; excess > 0 && ansi.StringWidth(before+after) > room {
		before = ansi.TruncateLeft(before, excess+1, "…")
	}
	s.Line(term.Dim(gutter), term.Plain(ansi.Truncate(before+after, room, "…")))
	if finding.Column > 0 {
		s.Line(term.Dim(strings.Repeat(" ", ansi.StringWidth(gutter)-2)+"│ "), tint(strings.Repeat(" ", ansi.StringWidth(before))+"^"))
	}
}

// Findings prints diagnostics without their source lines, for files that are on a server.
func Findings(s *term.Screen, findings []diag.Diagnostic) {
	for _, f := range findings {
		tint := map[bool]func(string) term.Span{true: term.Red, false: term.Yellow}[f.Severity == diag.Error]
		s.Paragraph(term.Row{tint(string(f.Severity) + ": ")}, term.Cyan(cmp.Or(f.Place(), f.Field)), term.Plain("  "+f.Message), term.Note(f.Code))
	}
}

// Verdict prints whether a workflow is valid, with the number of errors and warnings.
func Verdict(s *term.Screen, report archmax.Report) {
	verdict, failures := term.Green("valid"), 0
	for _, finding := range report.Diagnostics {
		if finding.Severity == "error" {
			verdict, failures = term.Red("invalid"), failures+1
		}
	}
	s.Line(verdict, term.Plain(fmt.Sprintf(" — %d error(s), %d warning(s)", failures, len(report.Diagnostics)-failures)))
}
