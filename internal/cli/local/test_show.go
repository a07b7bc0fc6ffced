package local

import (
	"fmt"
	"path/filepath"
	"time"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/cli/term"
)

func (w *workspace) showCase(c archmax.CaseResult) {
	w.Err.Paragraph(term.Row{term.Cyan("▶ ")}, term.Bold(term.OneLine(c.ID)), term.Note(c.Title))
}

// showResult prints a case's verdict, after its progress.
func (w *workspace) showResult(c archmax.CaseResult) {
	switch c.Verdict.Status {
	case "skipped":
		w.Err.Paragraph(term.Row{term.Yellow("SKIP ")}, term.Plain(term.OneLine(c.ID)), term.Note(c.SkipReason))
	case "passed":
		w.Err.Paragraph(term.Row{term.Green("PASS ")}, term.Plain(term.OneLine(c.ID)), term.Note(checks(c)), term.Elapsed(c.Duration.Milliseconds()))
	default:
		w.Err.Paragraph(term.Row{term.Red("FAIL ")}, term.Plain(term.OneLine(c.ID)), term.Note(checks(c)), term.Elapsed(c.Duration.Milliseconds()))
	}
	for _, record := range c.Records {
		w.showRecord(c, record)
	}
	for _, tool := range c.RefusedTools {
		w.Err.ParagraphIn(term.Indent, term.Row{term.Yellow("! ")}, term.Plain(tool+" acts, and was not run. Mock it, or list it under realTools."))
	}
	if c.Error != "" {
		w.Err.ParagraphIn(term.Indent, term.Row{term.Red("✖ ")}, term.Plain(c.Error))
	}
	if c.Verdict.Status == "failed" && c.SessionID != "" {
		w.Err.Line(term.Dim("  session "), term.Plain(c.SessionID))
	}
	if c.Usage != nil {
		w.Err.ParagraphIn(term.Indent, nil, term.Dim(usageLine(*c.Usage)))
	}
	w.Err.Line()
}

// checks counts a case's records.
func checks(c archmax.CaseResult) string {
	count := map[string]int{}
	for _, record := range c.Records {
		count[record.Status]++
	}
	if len(c.Records) == 0 {
		return ""
	}
	text := fmt.Sprintf("%d of %d checks passed", count["passed"], len(c.Records))
	if unreached := count["not-executed"]; unreached > 0 {
		text += fmt.Sprintf(", %d not reached", unreached)
	}
	return text
}

// showRecord explains a failure, and gives the score of a grade that passed.
func (w *workspace) showRecord(c archmax.CaseResult, record archmax.CaseRecord) {
	switch {
	case record.Status == "failed":
		place := fmt.Sprintf("%s:%d", filepath.Join(w.Dir(), c.File), record.Line)
		w.Err.Line(term.Red("  ✖ "), term.Bold(record.Kind), term.Plain("  "), term.Cyan(term.OneLine(place)))
		w.Err.ParagraphIn(term.Indent, term.Row{term.Dim("  expected ")}, term.Plain(record.Expected))
		w.Err.ParagraphIn(term.Indent, term.Row{term.Dim("  saw      ")}, term.Plain(record.Seen))
	case record.Score != nil:
		w.Err.ParagraphIn(term.Indent, term.Row{term.Green("✓ ")}, term.Plain(fmt.Sprintf("score %v ≥ %v", *record.Score, *record.Threshold)), term.Note(record.Detail))
	}
}

// showRecap names the failures again, since they may have scrolled away.
func (w *workspace) showRecap(report *archmax.SuiteReport, withTally bool) {
	var total time.Duration
	for _, c := range report.Results {
		total += c.Duration
		if c.Verdict.Status == "failed" && len(report.Results) > 1 {
			w.Err.Paragraph(term.Row{term.Red("✖ ")}, term.Plain(term.OneLine(c.ID)), term.Note(term.Shorten(c.Verdict.Failures[0], term.QuoteColumns)))
		}
	}
	if withTally {
		w.Err.Line(tally(report), term.Elapsed(total.Milliseconds()))
	}
}
