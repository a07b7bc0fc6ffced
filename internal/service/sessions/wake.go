package sessions

import (
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/jobs"
)

// A Wake is the job that has a node look at a session. One is added whenever a free session
// gets a due time. It may find nothing to do, because the row says what is to be done and when.
type Wake struct {
	SessionID string `json:"session" db:"id"`
	// These say whose share of a node the session takes.
	OrganizationID string `json:"organization"`
	AgentID        string `json:"agent"`
	// Tenant is stored as a hash.
	Tenant string `json:"tenant,omitempty"`
}

// Kind implements jobs.Job.
func (Wake) Kind() string { return "wake" }

// Queue implements jobs.Job.
func (Wake) Queue() jobs.Queue { return jobs.Sessions }

const wakeColumns = "id, organization_id, agent_id, tenant"

func addWakes(tx *db.Tx, at db.Time, wakes ...Wake) error {
	all := make([]jobs.Job, len(wakes))
	for i, wake := range wakes {
		if wake.Tenant != "" {
			wake.Tenant = fmt.Sprintf("%.8x", sha256.Sum256([]byte(wake.Tenant)))
		}
		all[i] = wake
	}
	return jobs.AddAt(tx, at, all...)
}

// wakeAt does nothing if the time is zero.
func (r Row) wakeAt(tx *db.Tx, at db.Time) error {
	if at.IsZero() {
		return nil
	}
	return addWakes(tx, at, Wake{r.ID, r.OrganizationID, r.AgentID, r.Tenant})
}

// wakeAll wakes the sessions that a statement returns, with wakeColumns.
func wakeAll(tx *db.Tx, statement string, args ...any) error {
	wakes, err := db.All[Wake](tx, statement, args...)
	if err != nil {
		return err
	}
	return addWakes(tx, tx.Now, wakes...)
}

// WakeDeferred wakes the sessions that a workflow's spending cap has stopped, so that they try again.
func WakeDeferred(tx *db.Tx, environmentID, workflow string) error {
	return wakeAll(tx, "UPDATE sessions SET timer_at = $3, due_at = $3 WHERE environment_id = $1 AND $2 IN (workflow, batch_workflow) AND deferred = 1 RETURNING "+wakeColumns,
		environmentID, workflow, tx.Now)
}

// RestoreJobs adds the jobs of all sessions that have something to do, now or later.
func RestoreJobs(tx *db.Tx) error {
	due, err := db.All[struct {
		Wake
		DueAt db.Time
	}](tx, "SELECT "+wakeColumns+", due_at FROM sessions WHERE due_at IS NOT NULL")
	if err != nil {
		return err
	}
	for _, session := range due {
		if err := addWakes(tx, session.DueAt, session.Wake); err != nil {
			return err
		}
	}
	return restoreProbes(tx)
}

// WakeOverdue wakes the sessions that have been due for long. It mends what no transaction could foresee,
// such as a clock that was set back between a job and its claim. Only a few are woken, since most simply wait their turn.
func WakeOverdue(tx *db.Tx) error {
	return wakeAll(tx, "SELECT "+wakeColumns+" FROM sessions WHERE node_id = '' AND due_at IS NOT NULL AND due_at < $1 ORDER BY due_at LIMIT 1000", tx.Now.Plus(-5*time.Minute))
}

// A Backlog is the sessions that are due, and that no node has taken up yet.
type Backlog struct {
	Sessions int64
	// Oldest is when the first of them fell due, or zero.
	Oldest db.Time
}

// BacklogOf measures the whole cluster's backlog.
func BacklogOf(tx *db.Tx) (Backlog, error) {
	return db.Get[Backlog](tx, "SELECT COUNT(*) AS sessions, MIN(due_at) AS oldest FROM sessions WHERE node_id = '' AND due_at IS NOT NULL AND due_at <= $1", tx.Now)
}
