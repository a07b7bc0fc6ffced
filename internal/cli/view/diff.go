package view

import (
	"fmt"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/analysis/release"
	"github.com/archmax/archmax/internal/cli/term"
)

var changeMarks = map[string]term.Span{release.Widened: term.Red("+ "), release.Narrowed: term.Green("- "), release.Changed: term.Dim("~ ")}

// PermissionDiff lists what a version widens, narrows or otherwise changes, and counts each.
func PermissionDiff(s *term.Screen, diff archmax.PermissionDiff) {
	kinds, count := make([]string, len(diff.Changes)), map[string]int{}
	for i, change := range diff.Changes {
		kinds[i] = change.Kind + "  "
		count[change.Direction]++
	}
	kinds = term.Pad(kinds)
	for i, change := range diff.Changes {
		newWorkflow := i == 0 || change.Workflow != diff.Changes[i-1].Workflow
		if newWorkflow && change.Workflow == "" {
			s.Heading("The workspace")
		} else if newWorkflow {
			s.Heading(term.OneLine(change.Workflow))
		}
		gutter := term.Indent
		if change.State != "" {
			if gutter = (term.Row{term.Plain("    ")}); newWorkflow || change.State != diff.Changes[i-1].State {
				s.Line(term.Plain("  "), term.Cyan(term.OneLine(change.State)))
			}
		}
		mark, message := changeMarks[change.Direction], term.Plain(term.OneLine(change.Message))
		if change.Path != nil {
			message.Text += "\n"
			s.ParagraphIn(gutter, term.Row{mark, mark.WithText(kinds[i])}, message, term.Red(term.OneLine(change.Path.Text)))
		} else {
			s.ParagraphIn(gutter, term.Row{mark, mark.WithText(kinds[i])}, message)
		}
	}
	var tally term.Row
	for _, direction := range []string{release.Widened, release.Narrowed, release.Changed} {
		part := term.Plain(fmt.Sprintf("%d %s", count[direction], direction))
		if count[direction] > 0 {
			mark := changeMarks[direction]
			part = mark.WithText(part.Text + " (" + mark.Text[:1] + ")")
		}
		tally = append(tally, term.Plain(", "), part)
	}
	s.BlankLine()
	s.Line(tally[1:]...)
}
