// Package sessions keeps sessions in SQL: a row for each, its journals and files,
// its inbox of firings, and the lease under which one node at a time works on it.
//
// A session with work to do has a due time, and a [Wake] job for that time. The node
// that gets the job claims the session, unless another holds it and will see the work itself.
package sessions

import (
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/runtime/session"
)

// The modes.
const (
	// Production sessions run the same version for their whole life.
	Production = "production"
	// Testing sessions read the draft at the start of each turn.
	Testing = "testing"
	// Evaluating sessions run cases. They are not listed, and their names are never shown.
	Evaluating = "evaluation"
)

// A Place holds the ids of an environment, its agent and its organization.
type Place struct{ OrganizationID, AgentID, EnvironmentID string }

// A Row is a root session.
type Row struct {
	// ID is unique forever. Name is what users see as the session's id, and can be reused after a deletion.
	ID string
	Place
	Name, Workflow, Mode string
	// Commit is the version that the session runs. It is zero for a testing session.
	Commit git.Hash `db:"commit_id"`
	// Status is Running from when a firing is accepted until the inbox is empty. The exception is a session that awaits a
	// decision while votes on it are queued, or messages to it are postponed.
	Status session.Status
	State  string
	// Summary is JSON, as of the last settled firing and without variables.
	Summary              []byte
	CreatedAt, UpdatedAt db.Time
	// TimerAt is when the session's current wait ends by itself.
	TimerAt  db.Time
	Deferred bool
	// NodeID is the node that holds the lease, or empty.
	NodeID string
	Fence  int64
	// Recoveries counts the claims since the session last made progress.
	Recoveries int
	// Firings counts the accepted firings, and Settled those that are done. They are settled in order.
	Firings, Settled int64
	// CancelBefore is the number of the latest cancel.
	CancelBefore int64
	Events       int64
	// Tenant is empty unless a tenant token opened it.
	Tenant string
	// DueAt is zero while there is nothing to do.
	DueAt db.Time
	// Outage names the service that the next firing waits for, if any. PostponedAt is when that firing first had to wait.
	Outage, OutageReason string
	PostponedAt          db.Time
	// InLine means that the session holds or waits for a slot of some [Limit].
	InLine bool

	// BatchID and BatchWorkflow are set in a started session. They are those of the first session in its chain of starters.
	BatchID, BatchWorkflow string
	// Rollout is the number of the version whose rollout chose between that version and the one before for this session, or 0.
	Rollout int64
	// unstored means that the row is stored with its first firing.
	unstored bool
}

const (
	rowColumns = `id, organization_id, agent_id, environment_id, name, workflow, mode, commit_id, status, state, summary,
		created_at, updated_at, timer_at, deferred, node_id, fence, recoveries, firings, settled, cancel_before, events, tenant,
		due_at, outage, outage_reason, postponed_at, in_line, batch_id, batch_workflow, rollout`
	selectRows = "SELECT " + rowColumns + " FROM sessions"
)

// Busy reports whether a firing is queued or running.
func (r Row) Busy() bool { return r.Settled < r.Firings }

// New is [Open] for a session whose name has just been generated, so that it cannot exist. [Row.Enqueue] stores it.
func New(tx *db.Tx, r Row) Row {
	return Row{ID: db.NewID(), Place: r.Place, Name: r.Name, Workflow: r.Workflow, Mode: r.Mode, Commit: r.Commit, Rollout: r.Rollout, Tenant: r.Tenant,
		Summary: []byte("{}"), CreatedAt: tx.Now, UpdatedAt: tx.Now, unstored: true}
}

// Open returns the session with the given thread, or with r's name if thread is empty, and locks it. If there is no such
// session, it creates one from r.
func Open(tx *db.Tx, r Row, thread string) (Row, error) {
	created, isNew, err := db.Maybe[Row](tx, `INSERT INTO sessions (id, organization_id, agent_id, environment_id, name, thread, workflow, mode, commit_id, status, state, summary,
		created_at, updated_at, deferred, node_id, fence, recoveries, firings, settled, cancel_before, events, tenant, rollout)
		VALUES ($1, $2, $3, $4, $5, NULLIF($6, ''), $7, $8, $9, '', '', $10, $11, $11, 0, '', 0, 0, 0, 0, 0, 0, $12, $13) ON CONFLICT DO NOTHING RETURNING `+rowColumns,
		db.NewID(), r.OrganizationID, r.AgentID, r.EnvironmentID, r.Name, thread, r.Workflow, r.Mode, r.Commit, []byte("{}"), tx.Now, r.Tenant, r.Rollout)
	if err != nil || isNew {
		return created, err
	}
	if thread == "" {
		return Lock(tx, r.EnvironmentID, r.Name)
	}
	return db.Get[Row](tx, selectRows+" WHERE environment_id = $1 AND thread = $2"+tx.ForUpdate(), r.EnvironmentID, thread)
}

const byName = selectRows + " WHERE environment_id = $1 AND name = $2"

// Find returns the session with a name, or a not-found problem.
func Find(tx *db.Tx, environmentID, name string) (Row, error) {
	return db.Find[Row](tx, problem.NotFound("session", name), byName, environmentID, name)
}

// Lock is like Find, and locks the row until the transaction ends.
func Lock(tx *db.Tx, environmentID, name string) (Row, error) {
	return db.Find[Row](tx, problem.NotFound("session", name), byName+tx.ForUpdate(), environmentID, name)
}

// LockByID is like Lock, for the id of the session's row.
func LockByID(tx *db.Tx, id string) (Row, error) {
	return db.Find[Row](tx, problem.NotFound("session", id), selectRows+" WHERE id = $1"+tx.ForUpdate(), id)
}

// Listed returns those of the sessions with these ids that lists show.
func Listed(tx *db.Tx, ids []string) ([]Row, error) {
	among, list := tx.Among("id", ids)
	return db.All[Row](tx, selectRows+" WHERE "+among+" AND "+isListed, list)
}

// Current reads the row again.
func (r Row) Current(tx *db.Tx) (Row, error) {
	return db.Find[Row](tx, problem.NotFound("session", r.Name), selectRows+" WHERE id = $1", r.ID)
}

// Delete deletes the session with its children and files. A node that holds its lease can no longer write.
func (r Row) Delete(tx *db.Tx) error {
	if err := r.leaveLines(tx); err != nil {
		return err
	}
	tx.Notify(Deleted, r.ID)
	return tx.Exec("DELETE FROM sessions WHERE id = $1", r.ID)
}

// Records returns the records of a journal. journal is empty for the root. For a child, it is the part of the child's id
// that follows the root's.
func (r Row) Records(tx *db.Tx, journal string) ([][]byte, error) {
	return db.All[[]byte](tx, "SELECT data FROM session_records WHERE session_id = $1 AND journal = $2 ORDER BY number", r.ID, journal)
}
