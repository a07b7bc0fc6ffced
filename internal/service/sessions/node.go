package sessions

import (
	"context"
	"time"

	"github.com/archmax/archmax/internal/base/together"
	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/cluster"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/session"
)

// A Node is one server process that runs sessions. Its heartbeat renews all of its leases.
type Node struct {
	*cluster.Node
	blobs       blob.Blobs
	db          *db.DB
	hub         *hub
	folds       *foldCache
	claims      *db.Group[*claim]
	writes      *db.Group[*write]
	changes     *db.Group[*change]
	rowReads    *db.Group[*Row]
	firingReads *db.Group[*firingRead]
	recordReads *db.Group[*recordRead]
	specSaves   together.Reads[[2]string, struct{}]
}

// NewNode lets a node of the cluster run sessions.
func NewNode(node *cluster.Node, blobs blob.Blobs) *Node {
	n := &Node{Node: node, blobs: blobs, db: blobs.DB, hub: newHub(node, blobs.DB), folds: newFoldCache(), writes: db.NewStatementGroup(blobs.DB, storeWrites)}
	n.claims, n.changes = db.NewStatementGroup(n.db, n.storeClaims), db.NewGroup(n.db, storeChanges)
	n.rowReads, n.firingReads = db.NewReadGroup(n.db, readRows), db.NewReadGroup(n.db, readFirings)
	n.recordReads = db.NewReadGroup(n.db, readRecords)
	node.Share(Cancelled, Deleted)
	return n
}

// FreeDeadLeases wakes the sessions of dead nodes, and raises their fences so that those nodes cannot write. It skips
// its own sessions, because after a pause this node looks dead until its next heartbeat.
func (n *Node) FreeDeadLeases(ctx context.Context) error {
	live := n.db.Live(ctx)
	dead := " WHERE node_id > '' AND node_id <> $1 AND due_at IS NOT NULL AND node_id NOT IN " + live.LiveNodes()
	if found, err := live.Has("SELECT 1 FROM sessions"+dead, n.ID); err != nil || !found {
		return err
	}
	return n.db.Write(ctx, func(tx *db.Tx) error {
		return wakeAll(tx, "UPDATE sessions SET node_id = '', fence = fence + 1, due_at = $2"+dead+" RETURNING "+wakeColumns, n.ID, tx.Now)
	})
}

// A Holding is a lease as the database has it.
type Holding struct {
	Wake
	Fence, CancelBefore int64
}

// Held lists the sessions that the database says this node has.
func (n *Node) Held(ctx context.Context) ([]Holding, error) {
	return db.All[Holding](n.db.Live(ctx), "SELECT "+wakeColumns+", fence, cancel_before FROM sessions WHERE due_at IS NOT NULL AND node_id = $1", n.ID)
}

// WakeHeld wakes sessions that this node holds and does not run.
func (n *Node) WakeHeld(ctx context.Context, dropped []Wake) error {
	if len(dropped) == 0 {
		return nil
	}
	return n.db.Write(ctx, func(tx *db.Tx) error { return addWakes(tx, tx.Now, dropped...) })
}

type claim struct {
	sessionID string
	// row is the result. Its ID is empty if the session could not be claimed.
	row Row
}

// Claim takes the lease of a due session that is free, or that this node held and has dropped. Otherwise it fails with
// session.ErrBusy.
func (n *Node) Claim(ctx context.Context, id string) (*Lease, error) {
	c := &claim{sessionID: id}
	if err := n.claims.Do(c); err != nil {
		return nil, err
	}
	if c.row.ID == "" {
		return nil, session.ErrBusy
	}
	return n.leaseOn(n.db.Live(ctx), c.row)
}

const takeLease = "fence = fence + 1, recoveries = recoveries + 1"

func (n *Node) storeClaims(tx *db.Tx, claims []*claim) error {
	wanted := db.NewValues("session_id", "claimant", "due")
	for _, c := range claims {
		wanted.Add(c.sessionID, n.ID, tx.Now.Plus(time.Millisecond)) // a job's time is rounded to that
	}
	// A firing that is not postponed is due by any clock.
	rows, err := db.AllOver[Row](tx, wanted, "UPDATE sessions SET node_id = v.claimant, "+takeLease+` FROM {values}
		WHERE id = v.session_id AND (node_id = '' OR node_id = v.claimant) AND (due_at <= v.due OR settled < firings AND outage = '') RETURNING `+rowColumns)
	byID := make(map[string]Row, len(rows))
	for _, row := range rows {
		byID[row.ID] = row
	}
	for _, c := range claims {
		c.row = byID[c.sessionID]
	}
	return err
}

func (n *Node) leaseOn(tx *db.Tx, row Row) (l *Lease, err error) {
	l = &Lease{Row: row, node: n, emitted: row.Events, state: row.State}
	if !l.first() {
		l.tail, err = n.readTail(tx, row)
	}
	return l, err
}
