package sessions

import (
	"context"
	"strings"
	"time"

	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/session"
)

// nodeLifetime is how long after its last heartbeat a node keeps its leases.
const nodeLifetime = 8 * time.Second

// A Node is one server process that runs sessions. Leases expire by the database's clock. If the nodes' clocks differ, a
// due time may come early or late, but the fence still lets only one node write.
type Node struct {
	ID    string
	blobs blob.Blobs
	db    *db.DB
	hub   hub
	folds *foldCache
}

// NewNode creates a node. It counts as alive only after its first Beat.
func NewNode(blobs blob.Blobs) *Node {
	return &Node{ID: "node-" + db.NewID(), blobs: blobs, db: blobs.DB, folds: newFoldCache()}
}

// Beat renews the node's heartbeat, and with it all of its leases. It also removes the nodes whose heartbeat has expired
// and ends their transactions, whose locks would block everyone else.
func (n *Node) Beat(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, nodeLifetime)
	defer cancel()
	return n.db.Urgently(ctx, func(tx *db.Tx) error {
		err := tx.Exec("INSERT INTO nodes (id, client, expires_at) VALUES ($1, $2, "+tx.Clock()+" + $3) ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at",
			n.ID, n.db.Client(), nodeLifetime.Microseconds())
		if err != nil {
			return err
		}
		dead, err := db.All[string](tx, "DELETE FROM nodes WHERE expires_at <= "+tx.Clock()+" AND id <> $1 RETURNING client", n.ID)
		for i := 0; i < len(dead) && err == nil; i++ {
			err = tx.EndTransactionsOf(dead[i])
		}
		return err
	})
}

// Leave gives up whatever leases the node still has.
func (n *Node) Leave(ctx context.Context) error {
	return n.db.Write(ctx, func(tx *db.Tx) error { return tx.Exec("DELETE FROM nodes WHERE id = $1", n.ID) })
}

// FreeDeadLeases releases the sessions of dead nodes, and raises their fences so that those nodes cannot write. It skips
// its own sessions, because after a pause this node looks dead until its next heartbeat.
func (n *Node) FreeDeadLeases(ctx context.Context) error {
	live := n.db.Live(ctx)
	dead := " WHERE node_id > '' AND node_id <> $1 AND due_at IS NOT NULL AND node_id NOT IN " + live.LiveNodes()
	if found, err := live.Has("SELECT 1 FROM sessions"+dead, n.ID); err != nil || !found {
		return err
	}
	return n.db.Write(ctx, func(tx *db.Tx) error {
		return tx.Exec("UPDATE sessions SET node_id = '', fence = fence + 1"+dead, n.ID)
	})
}

// A Job is a session with work to do.
type Job struct {
	SessionID, AgentID string
	Fence              int64
	CancelBefore       int64
}

const selectJobs = "SELECT id AS session_id, agent_id, fence, cancel_before FROM sessions WHERE due_at IS NOT NULL AND node_id = $1"

// Held lists the sessions that the database says this node has.
func (n *Node) Held(ctx context.Context) ([]Job, error) {
	return db.All[Job](n.db.Live(ctx), selectJobs, n.ID)
}

// Due lists the due sessions that no node holds, longest waiting first. It skips the sessions of notOfAgents.
func (n *Node) Due(ctx context.Context, most int, notOfAgents []string) ([]Job, error) {
	return db.All[Job](n.db.Live(ctx), selectJobs+" AND due_at <= $2 AND $3 NOT LIKE '%' || agent_id || '%' ORDER BY due_at LIMIT $4",
		"", n.db.Now(), strings.Join(notOfAgents, " "), most)
}

// Claim takes the lease of a due session that is free, or that this node held and has dropped. Otherwise it fails with
// session.ErrBusy.
func (n *Node) Claim(ctx context.Context, id string) (*Lease, error) {
	return db.Writing(ctx, n.db, func(tx *db.Tx) (*Lease, error) {
		return n.claim(tx, "id = $2 AND node_id IN ('', $1) AND due_at <= $3", id, tx.Now)
	})
}

func (n *Node) claim(tx *db.Tx, condition string, args ...any) (*Lease, error) {
	row, err := db.Find[Row](tx, session.ErrBusy, "UPDATE sessions SET node_id = $1, fence = fence + 1, recoveries = recoveries + 1 WHERE "+condition+" RETURNING "+rowColumns,
		append([]any{n.ID}, args...)...)
	if err != nil {
		return nil, err
	}
	l := &Lease{Row: row, node: n, emitted: row.Events, state: row.State}
	l.tail, err = n.readTail(tx, row)
	return l, err
}
