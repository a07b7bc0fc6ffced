// Package cluster makes a process one of the nodes that share a database. A node
// has a heartbeat, follows the database's clock, and passes notices to the others.
package cluster

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/archmax/archmax/internal/infra/db"
)

const (
	// BeatEvery is how often a node must call [Node.Beat].
	BeatEvery = 2 * time.Second
	// lifetime is how long after its last heartbeat a node counts as alive, by the database's clock.
	lifetime = 8 * time.Second
)

// Joined is the topic of the notice that another node has started, or is back after it was taken for dead.
const Joined = "joined"

// A Node is one server process. It is safe for concurrent use.
type Node struct {
	ID    string
	db    *db.DB
	clock *Clock
	// hasPeers is as of the last heartbeat or the last mail.
	hasPeers atomic.Bool
	outbox   outbox
}

// NewNode creates a node. It counts as alive only after its first Beat, which also sets the clock.
func NewNode(d *db.DB, clock *Clock) *Node {
	n := &Node{ID: "node-" + db.NewID(), db: d, clock: clock, outbox: outbox{filled: make(chan struct{}, 1)}}
	n.Share(Joined)
	return n
}

// HasPeers reports whether there are other nodes.
func (n *Node) HasPeers() bool { return n.hasPeers.Load() }

// Beat renews the node's heartbeat. It also removes the nodes whose heartbeat has
// expired and ends their transactions, whose locks would block everyone else.
func (n *Node) Beat(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, lifetime)
	defer cancel()
	var joined bool
	err := n.db.Urgently(ctx, func(tx *db.Tx) (err error) {
		if joined, err = n.renew(tx); err != nil {
			return err
		}
		return n.checkPeers(tx)
	})
	if joined {
		n.db.Notify(db.Notice{Topic: Joined})
	}
	return err
}

func (n *Node) renew(tx *db.Tx) (joined bool, err error) {
	asked := n.clock.machine()
	expires, known, err := db.Maybe[db.Time](tx, "UPDATE nodes SET expires_at = "+tx.Clock()+" + $2 WHERE id = $1 RETURNING expires_at", n.ID, lifetime.Microseconds())
	if err != nil {
		return false, err
	}
	if !known {
		asked = n.clock.machine()
		expires, err = db.Get[db.Time](tx, "INSERT INTO nodes (id, client, expires_at) VALUES ($1, $2, "+tx.Clock()+" + $3) RETURNING expires_at", n.ID, n.db.Client(), lifetime.Microseconds())
		if err != nil {
			return false, err
		}
	}
	n.clock.follow(asked, expires.Add(-lifetime))
	return !known, nil
}

func (n *Node) checkPeers(tx *db.Tx) error {
	alive, err := db.All[bool](tx, "SELECT expires_at > "+tx.Clock()+" FROM nodes WHERE id <> $1", n.ID)
	if err != nil {
		return err
	}
	n.hasPeers.Store(slices.Contains(alive, true))
	if !slices.Contains(alive, false) {
		return nil
	}
	dead, err := db.All[string](tx, "DELETE FROM nodes WHERE expires_at <= "+tx.Clock()+" AND id <> $1 RETURNING client", n.ID)
	if err != nil {
		return err
	}
	for _, client := range dead {
		if err := tx.EndTransactionsOf(client); err != nil {
			return err
		}
	}
	return tx.Exec(deleteUndeliverable)
}

// Leave takes the node off the list, so that the others need not wait for its heartbeat to expire.
func (n *Node) Leave(ctx context.Context) error {
	return n.db.Write(ctx, func(tx *db.Tx) error {
		if err := tx.Exec("DELETE FROM nodes WHERE id = $1", n.ID); err != nil {
			return err
		}
		return tx.Exec(deleteUndeliverable)
	})
}
