package cases

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/archmax/archmax/internal/runtime/model"
)

// The statuses. Only a case is Skipped, and only a record is NotExecuted.
const (
	Passed      = "passed"
	Failed      = "failed"
	Skipped     = "skipped"
	NotExecuted = "not-executed"
)

// A Report is what a run of a workflow's cases came to.
type Report struct {
	Workflow string   `json:"workflow"`
	Results  []Result `json:"results"`
	// ExitCode is 1 if a case failed or the filter matched none, else 0.
	ExitCode int `json:"exitCode"`
	// Discovered counts the case files before the filter.
	Discovered int `json:"discovered"`
	// Skipped is "disabled" if the workflow is, and then nothing ran.
	Skipped string `json:"skipped,omitempty"`
}

// Count tells how many cases have a status: passed, failed or skipped.
func (r *Report) Count(status string) (n int) {
	for _, result := range r.Results {
		if result.Verdict.Status == status {
			n++
		}
	}
	return n
}

// A Result is how one case went.
type Result struct {
	// ID is the path below tests/ without its ending. For a file that is not a
	// valid case, it is File.
	ID          string `json:"id"`
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`
	// SessionID is empty for a skipped or invalid case.
	SessionID  string   `json:"sessionId,omitempty"`
	Verdict    Verdict  `json:"verdict"`
	Records    []Record `json:"records"`
	SkipReason string   `json:"skipReason,omitempty"`
	// Error says why the case could not be read, started or finished. A failed
	// assertion is not an error.
	Error string `json:"error,omitempty"`
	// RefusedTools names the acting tools that did not run, because no mock fitted and realTools lacks them.
	RefusedTools []string `json:"refusedTools,omitempty"`

	// File is relative to the workspace.
	File     string        `json:"-"`
	Duration time.Duration `json:"-"`
	// Usage includes sub-workflows and the judge. It is nil if none was reported.
	Usage *model.Usage `json:"-"`
}

// A Verdict sums up a case.
type Verdict struct {
	// Status is passed, failed or skipped.
	Status string `json:"status"`
	// Failures has the error, if there is one, and a line for each failed record.
	Failures []string `json:"failures"`
}

// A Record is one thing that an assertion checked.
type Record struct {
	// Kind is the step's key, or reply.includes, reply.excludes or grade.closedQA.
	Kind string `json:"kind"`
	// Threshold is a grade's atLeast, and Score what the judge gave.
	Threshold *float64 `json:"threshold"`
	// Status is passed, failed or not-executed.
	Status string `json:"status"`
	// Step is an index into the case's steps.
	Step   int      `json:"step"`
	Score  *float64 `json:"score,omitempty"`
	Detail string   `json:"detail,omitempty"`

	// Line is the step's in the case's file.
	Line int `json:"-"`
	// Expected and Seen explain a failure to a person, each on one line.
	Expected string `json:"-"`
	Seen     string `json:"-"`
}

// compare records whether what was seen is what was expected.
func compare(passed bool, expected, seen string) Record {
	if passed {
		return Record{Status: Passed, Detail: expected}
	}
	return Record{Status: Failed, Detail: fmt.Sprintf("expected %s, but saw %s", expected, seen), Expected: expected, Seen: seen}
}

// about makes the name that was asserted the record's whole detail.
func (r Record) about(name string) Record {
	r.Detail = name
	return r
}

// unless fails a record whose comparison could not be finished.
func (r Record) unless(err error) Record {
	if err != nil {
		r.Status, r.Detail = Failed, r.Detail+": "+err.Error()
		r.Expected, r.Seen = cmp.Or(r.Expected, "a comparison that ends"), "that "+err.Error()
	}
	return r
}

func (r Record) failure() string {
	text := strings.TrimSuffix(r.Kind+": "+r.Detail, ": ")
	if r.Score != nil && *r.Score < *r.Threshold {
		text += fmt.Sprintf(" (score %v < %v)", *r.Score, *r.Threshold)
	}
	return text
}

// conclude gives the verdict of a case that was not skipped.
func (r *Result) conclude(err error) {
	if err != nil {
		r.Error = err.Error()
		r.Verdict.Failures = append(r.Verdict.Failures, r.Error)
	}
	for _, record := range r.Records {
		if record.Status == Failed {
			r.Verdict.Failures = append(r.Verdict.Failures, record.failure())
		}
	}
	r.Verdict.Status = Passed
	if len(r.Verdict.Failures) > 0 {
		r.Verdict.Status = Failed
	}
}
