package sessions

import (
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/session"
)

const (
	// DesignWorkflow is the design agent. No authored workflow runs under its slug.
	DesignWorkflow = "archmax-design"
)

// Repeatable tells what a session was asked from how its run was managed.
func Repeatable(f Firing) bool {
	return f.Kind == Send || f.Kind == Reply || f.Kind == Deliver || f.Kind == Decide
}

const CodeUnavailable = "session.unavailable"

// Resumable is for a session that is not busy. A cancel is final, although the engine could go on.
func Resumable(row Row) bool {
	summary := SettledSummary(row)
	return summary.Resumable && row.CancelBefore < row.Firings && !cancelled(summary) && row.Workflow != DesignWorkflow
}

func cancelled(summary session.Summary) bool {
	return summary.Exit != nil && summary.Exit.Code == session.CodeCancelled
}

func StatusText(row Row) string {
	if !row.Busy() && cancelled(SettledSummary(row)) {
		return "cancelled"
	}
	return strings.ReplaceAll(string(row.Status), "_", " ")
}

// NeverBegan reports whether a settled message or delivery was dropped only because its workflow could not be started.
func NeverBegan(f Firing) bool {
	var refusal problem.Problem
	_ = value.Unmarshal(f.Refusal, &refusal) // it is empty if there was none
	// The only record of a session whose first firing was refused is its end.
	begun := f.Started() && f.LastRecord != 1
	return refusal.Code == CodeUnavailable && !begun && (f.Kind == Send || f.Kind == Reply || f.Kind == Deliver)
}

func SettledSummary(row Row) (summary session.Summary) {
	_ = value.Unmarshal(row.Summary, &summary) // we wrote it
	return summary
}
