package cli

import (
	"fmt"
	"path/filepath"
	"time"

	"github.com/archmax/archmax"
)

func (a *app) showCase(c archmax.CaseResult) {
	a.err.hang(row{cyan("▶ ")}, bold(oneLine(c.ID)), aside(c.Title))
}

// showResult follows a case's flow with its verdict.
func (a *app) showResult(c archmax.CaseResult) {
	switch c.Verdict.Status {
	case "skipped":
		a.err.hang(row{yellow("SKIP ")}, plain(oneLine(c.ID)), aside(c.SkipReason))
	case "passed":
		a.err.hang(row{green("PASS ")}, plain(oneLine(c.ID)), aside(checks(c)), took(c.Duration.Milliseconds()))
	default:
		a.err.hang(row{red("FAIL ")}, plain(oneLine(c.ID)), aside(checks(c)), took(c.Duration.Milliseconds()))
	}
	for _, record := range c.Records {
		a.showRecord(c, record)
	}
	for _, tool := range c.RefusedTools {
		a.err.hangIn(indent, row{yellow("! ")}, plain(tool+" acts, and was not run. Mock it, or list it under realTools."))
	}
	if c.Error != "" {
		a.err.hangIn(indent, row{red("✖ ")}, plain(c.Error))
	}
	if c.Verdict.Status == "failed" && c.SessionID != "" {
		a.err.line(dim("  session "), plain(c.SessionID))
	}
	if c.Usage != nil {
		a.err.hangIn(indent, nil, dim(usageLine(*c.Usage)))
	}
	a.err.line()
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
func (a *app) showRecord(c archmax.CaseResult, record archmax.CaseRecord) {
	switch {
	case record.Status == "failed":
		place := fmt.Sprintf("%s:%d", filepath.Join(a.dir(), c.File), record.Line)
		a.err.line(red("  ✖ "), bold(record.Kind), plain("  "), cyan(oneLine(place)))
		a.err.hangIn(indent, row{dim("  expected ")}, plain(record.Expected))
		a.err.hangIn(indent, row{dim("  saw      ")}, plain(record.Seen))
	case record.Score != nil:
		a.err.hangIn(indent, row{green("✓ ")}, plain(fmt.Sprintf("score %v ≥ %v", *record.Score, *record.Threshold)), aside(record.Detail))
	}
}

// showRecap names the failures again, since they may have scrolled away.
func (a *app) showRecap(report *archmax.SuiteReport, withTally bool) {
	var total time.Duration
	for _, c := range report.Results {
		total += c.Duration
		if c.Verdict.Status == "failed" && len(report.Results) > 1 {
			a.err.hang(row{red("✖ ")}, plain(oneLine(c.ID)), aside(brief(c.Verdict.Failures[0], briefColumns)))
		}
	}
	if withTally {
		a.err.line(tally(report), took(total.Milliseconds()))
	}
}
