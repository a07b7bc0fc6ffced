package sandboxes

import (
	"context"
	"errors"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
)

// A Machine is a sandbox instance that a person started, rather than a session.
type Machine struct {
	ID         string  `json:"id"`
	SnapshotID string  `json:"snapshot"`
	Actor      string  `json:"actor"`
	CreatedAt  db.Time `json:"createdAt"`
	Link       string  `json:"link,omitempty" doc:"The agent/environment whose link's variables it has."`
	LinkID     string  `json:"-"`
	NodeID     string  `json:"-"`
	NodeURL    string  `json:"-"`
}

const onLiveNode = "node_id IN (SELECT id FROM nodes)" // the rows of dead nodes are deleted periodically

const selectMachines = "SELECT id, snapshot_id, actor, created_at, link, link_id, node_id, node_url FROM machines WHERE " + onLiveNode + " AND sandbox_id = $1"

// Gone returns the error for a machine that is not running.
func Gone(id string) error {
	gone := problem.NotFound("machine", id)
	gone.Detail += " One stops after 10 idle minutes, and with its server."
	return gone
}

// AddMachine records a machine that has started.
func (s Sandbox) AddMachine(tx *db.Tx, m Machine) error {
	return tx.Exec("INSERT INTO machines (id, sandbox_id, snapshot_id, actor, created_at, link, link_id, node_id, node_url) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
		m.ID, s.ID, m.SnapshotID, m.Actor, m.CreatedAt, m.Link, m.LinkID, m.NodeID, m.NodeURL)
}

// Machines lists the sandbox's running machines, newest first.
func (s Sandbox) Machines(tx *db.Tx, c db.Cursor) (db.Page[Machine], error) {
	return db.Newest(tx, c, func(m Machine) string { return m.ID }, selectMachines, s.ID)
}

// Machine returns a running machine, or the error from Gone.
func (s Sandbox) Machine(tx *db.Tx, id string) (Machine, error) {
	return db.Find[Machine](tx, Gone(id), selectMachines+" AND id = $2", s.ID, id)
}

// MachinesOn lists the ids of the machines that a node should be running.
func MachinesOn(tx *db.Tx, nodeID string) ([]string, error) {
	return db.All[string](tx, "SELECT id FROM machines WHERE node_id = $1", nodeID)
}

// RemoveMachine deletes a machine's row, if it still exists.
func RemoveMachine(tx *db.Tx, id string) error {
	return tx.Exec("DELETE FROM machines WHERE id = $1", id)
}

// Succeed deletes the machines of the previous node at a URL, without waiting for that node's heartbeat to expire.
func Succeed(tx *db.Tx, nodeURL string) error {
	return tx.Exec("DELETE FROM machines WHERE node_url = $1", nodeURL)
}

// Sweep deletes expired layers, and the machines of dead nodes.
func Sweep(ctx context.Context, d *db.DB) error {
	return errors.Join(d.DeleteExpired(ctx, "session_layers"), d.DeleteInBatches(ctx, "machines", "NOT "+onLiveNode))
}
