package sessions

import (
	"fmt"
	"net/http"
	"time"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/session"
)

// maxQueued bounds a session's inbox.
const maxQueued = 1000

// The kinds of firing.
const (
	Send    = "send"
	Decide  = "decide"
	Reply   = "reply"
	Deliver = "deliver"
	Cancel  = "cancel"
	// Vote is a choice that did not reach its decision's quorum. It is counted when it is stored, and changes nothing in the session.
	Vote = "vote"
	// Resume continues a session that a spending cap stopped, or whose turn was interrupted.
	Resume = "resume"
	// Mark says whether a call with an unknown effect was done.
	Mark = "mark"
	// Evaluate runs the workflow's cases.
	Evaluate = "evaluate"
)

// TenantActor comes before a tenant's id in the actor of that tenant's firings.
const TenantActor = "tenant "

// unstarted is the FirstRecord of a firing that has stored nothing.
const unstarted = -1

// A Firing is one thing that a session was asked to do.
type Firing struct {
	Number    int64
	Kind      string
	Actor     string
	CreatedAt db.Time
	// FirstRecord and LastRecord are the journal's length before and after it.
	FirstRecord, LastRecord int
	// Attempts counts how often the firing was postponed.
	Attempts int
	// Refusal is a problem as JSON. It is set if the firing was refused before it wrote a record.
	Refusal []byte
	Input   []byte
}

// Started reports whether the firing has written to the journal. If so, it must not be started again.
func (f Firing) Started() bool { return f.FirstRecord != unstarted }

const (
	firingColumns = "number, kind, actor, created_at, first_record, last_record, attempts, refusal, input"
	selectFirings = "SELECT " + firingColumns + " FROM firings WHERE session_id = $1"
)

// Enqueue adds a firing to the session's inbox. The caller must have locked the row. key is an idempotency key, or
// empty.
func (r *Row) Enqueue(tx *db.Tx, f Firing, key string, blobHashes ...string) error {
	if r.Firings-r.Settled >= maxQueued && f.Kind != Cancel {
		refusal := problem.New(http.StatusTooManyRequests, "session.backlog", "The session has %d firings waiting. Try again when it has caught up.", maxQueued)
		refusal.RetryAfter = 5 * time.Second
		return refusal
	}
	if r.Firings++; f.Kind == Cancel {
		r.CancelBefore = r.Firings
		tx.Notify(Cancelled, fmt.Sprint(r.ID, " ", r.Firings))
	}
	tx.Notify(rowChanged, r.ID)
	// A postponed session stays postponed, unless the new firing may end the wait or does not need the missing service.
	switch {
	case !r.Postponed() && f.Kind == Vote: // the session goes on awaiting the other votes
		r.DueAt = tx.Now
	case !r.Postponed() || f.Kind == Cancel || f.Kind == Decide:
		r.Status, r.DueAt = session.Running, tx.Now
	case f.Kind == Mark:
		r.DueAt = tx.Now
	}
	err := r.storeEnqueued(tx)
	if err == nil {
		err = insertFiring.Exec(tx, r.ID, r.Firings, f.Kind, f.Actor, tx.Now, unstarted, []byte{}, key, f.Input)
	}
	for i := 0; i < len(blobHashes) && err == nil; i++ {
		err = tx.Exec("INSERT INTO firing_blobs (session_id, organization_id, hash) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", r.ID, r.OrganizationID, blobHashes[i])
	}
	if err == nil {
		err = r.QueueForIndex(tx)
	}
	// A holder looks into the inbox before it lets go.
	if err == nil && r.NodeID == "" && !r.Asleep(tx.Now) {
		err = r.wakeAt(tx, tx.Now)
	}
	return err
}

var (
	insertFiring = db.NewStatement(`INSERT INTO firings (session_id, number, kind, actor, created_at, first_record, last_record, attempts, refusal, idempotency_key, input)
		SELECT v.id, v.number, v.kind, v.actor, v.at, v.first, 0, 0, v.refusal, NULLIF(v.key, ''), v.input FROM {values}`,
		"id", "number", "kind", "actor", "at", "first", "refusal", "key", "input")
	insertEnqueued = db.NewStatement(`INSERT INTO sessions (id, organization_id, agent_id, environment_id, name, workflow, mode, commit_id, rollout, tenant, summary, status, state,
		created_at, updated_at, due_at, deferred, node_id, fence, recoveries, firings, settled, cancel_before, events)
		SELECT v.id, v.organization, v.agent, v.environment, v.name, v.workflow, v.mode, v.commit_id, v.rollout, v.tenant, v.summary, 'running', '',
		v.at, v.at, v.at, 0, '', 0, 0, 1, 0, 0, 0 FROM {values}`,
		"id", "organization", "agent", "environment", "name", "workflow", "mode", "commit_id", "rollout", "tenant", "summary", "at")
)

func (r *Row) storeEnqueued(tx *db.Tx) error {
	if r.unstored {
		r.unstored = false
		return insertEnqueued.Exec(tx, r.ID, r.OrganizationID, r.AgentID, r.EnvironmentID, r.Name, r.Workflow, r.Mode, r.Commit.String(), r.Rollout, r.Tenant, r.Summary, tx.Now)
	}
	return tx.Exec("UPDATE sessions SET firings = $2, cancel_before = $3, status = $4, due_at = $5, updated_at = $6, deferred = 0 WHERE id = $1",
		r.ID, r.Firings, r.CancelBefore, string(r.Status), r.DueAt, tx.Now)
}

// ByKey finds the firing that was accepted with an idempotency key. It locks the key until the transaction ends.
func ByKey(tx *db.Tx, key string) (r Row, number int64, found bool, err error) {
	if err := tx.LockName(key); err != nil {
		return r, 0, false, err
	}
	earlier, found, err := db.Maybe[struct {
		SessionID string
		Number    int64
	}](tx, "SELECT session_id, number FROM firings WHERE idempotency_key = $1", key)
	if found {
		r, err = Row{ID: earlier.SessionID}.Current(tx)
	}
	return r, earlier.Number, found, err
}

// Firing returns one of the session's firings by number.
func (r Row) Firing(tx *db.Tx, number int64) (Firing, error) {
	return db.Find[Firing](tx, problem.NotFound("session", r.Name), selectFirings+" AND number = $2", r.ID, number)
}

// QueuedMarks lists the session's Mark firings that are not settled yet, in order.
func (r Row) QueuedMarks(tx *db.Tx) ([]Firing, error) {
	return db.All[Firing](tx, selectFirings+" AND number > $2 AND kind = $3 ORDER BY number", r.ID, r.Settled, Mark)
}

// FiringsAfter lists up to most firings that follow a number, in order.
func (r Row) FiringsAfter(tx *db.Tx, number int64, most int) ([]Firing, error) {
	return db.All[Firing](tx, selectFirings+" AND number > $2 ORDER BY number LIMIT $3", r.ID, number, most)
}
