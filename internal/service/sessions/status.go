package sessions

import (
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/session"
)

const (
	// DesignWorkflow is the design agent. No authored workflow runs under its slug.
	DesignWorkflow = "archmax-design"
)

// Repeatable reports whether a firing asked something of the session, as a message does, so that a replay sends it again.
// The others, such as a cancel, only managed its run.
func Repeatable(f Firing) bool {
	return f.Kind == Send || f.Kind == Reply || f.Kind == Deliver || f.Kind == Decide
}

// CodeUnavailable is the code of a firing that was refused because its workflow could not be started, which may pass.
const CodeUnavailable = "session.unavailable"

// Resumable reports whether a session that is not busy can be resumed. A cancel is final, although the engine could go on.
func Resumable(row Row) bool {
	summary := SettledSummary(row)
	return summary.Resumable && row.CancelBefore < row.Firings && !cancelled(summary) && row.Workflow != DesignWorkflow
}

func cancelled(summary session.Summary) bool {
	return summary.Exit != nil && summary.Exit.Code == session.CodeCancelled
}

// StatusText words a session's status for a message.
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

// SettledSummary gives the session as it was when its last firing was settled.
func SettledSummary(row Row) (summary session.Summary) {
	_ = value.Unmarshal(row.Summary, &summary) // we wrote it
	return summary
}

// CountRunning counts the sessions that have work to do and wait for no service. If tenant is not empty, it counts only theirs.
func CountRunning(tx *db.Tx, environmentID, tenant string) (int, error) {
	const running = "SELECT COUNT(*) FROM sessions WHERE environment_id = $1 AND status = 'running' AND outage = ''"
	if tenant == "" {
		return db.Get[int](tx, running, environmentID)
	}
	return db.Get[int](tx, running+" AND tenant = $2 AND tenant <> ''", environmentID, tenant)
}
