package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/base/textfile"
)

// excerptColumns bounds a source line where no terminal does.
const excerptColumns = 160

// showDiagnostics prints each finding with its line of source. The place is
// relative to the working directory, so that a terminal can open it.
func (a *app) showDiagnostics(findings []archmax.Diagnostic) {
	sources := map[string][]string{}
	for _, finding := range findings {
		lines, read := sources[finding.File]
		if !read {
			// A file that cannot be read is shown without an excerpt.
			if text, err := textfile.Read(os.DirFS(a.dir()), finding.File); err == nil {
				lines = strings.Split(text, "\n")
			}
			sources[finding.File] = lines
		}
		tint := yellow
		if finding.Severity == "error" {
			tint = red
		}
		a.err.hang(nil, tint(string(finding.Severity)+": "), bold(finding.Message), aside(finding.Code))
		if finding.File != "" {
			finding.File = filepath.Join(a.dir(), finding.File)
			a.err.line(plain("  "), cyan(oneLine(finding.Place())))
		}
		if finding.Line > 0 && finding.Line <= len(lines) {
			a.showExcerpt(lines[finding.Line-1], finding, tint)
		}
		a.err.line()
	}
}

func (a *app) showExcerpt(line string, finding archmax.Diagnostic, tint func(string) span) {
	gutter, room := fmt.Sprintf("  %d │ ", finding.Line), excerptColumns
	if columns := a.err.columns(); columns > 0 {
		room = max(columns-ansi.StringWidth(gutter), narrowest)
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
	show := func(text string) string { return strings.ReplaceAll(harmless(text), "\t", "  ") }
	before, after := show(line[max(0, split-4*room):split]), show(line[split:min(len(line), split+4*room)])
	if excess := ansi.StringWidth(before) - room*2/3; excess > 0 && ansi.StringWidth(before+after) > room {
		before = ansi.TruncateLeft(before, excess+1, "…")
	}
	a.err.line(dim(gutter), plain(ansi.Truncate(before+after, room, "…")))
	if finding.Column > 0 {
		a.err.line(dim(strings.Repeat(" ", ansi.StringWidth(gutter)-2)+"│ "), tint(strings.Repeat(" ", ansi.StringWidth(before))+"^"))
	}
}
