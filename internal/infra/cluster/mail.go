package cluster

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/archmax/archmax/internal/base/periodic"
	"github.com/archmax/archmax/internal/infra/db"
)

// Notices travel between nodes as rows, one for each receiver. PostgreSQL's NOTIFY only tells a node to look.
const (
	// sendPause lets the notices of a busy node gather, so that it sends few rows.
	sendPause = 10 * time.Millisecond
	// A node looks for mail at pollEvery if it cannot be told, and otherwise at checkEvery, in case its connection died unseen.
	pollEvery  = 100 * time.Millisecond
	checkEvery = 2 * time.Second
	// maxOutboxBytes bounds what waits for a slow database. Further notices are dropped.
	maxOutboxBytes = 4 << 20

	deleteUndeliverable = "DELETE FROM notices WHERE node_id NOT IN (SELECT id FROM nodes)"
)

type outbox struct {
	mu      sync.Mutex
	notices []db.Notice
	bytes   int
	filled  chan struct{}
}

// Share passes this node's notices of some topics on to the other nodes.
func (n *Node) Share(topics ...string) {
	for _, topic := range topics {
		n.db.Listen(topic, func(notice db.Notice) {
			if !notice.Remote {
				n.Send(notice)
			}
		})
	}
}

// Send gives a notice to the other nodes, in order. One may be lost, so those who wait must also look for themselves now and then.
func (n *Node) Send(notice db.Notice) {
	if !n.HasPeers() {
		return
	}
	o := &n.outbox
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.bytes < maxOutboxBytes {
		o.notices, o.bytes = append(o.notices, notice), o.bytes+len(notice.Topic)+len(notice.Text)
		signal(o.filled)
	}
}

func (o *outbox) take() (notices []db.Notice) {
	o.mu.Lock()
	defer o.mu.Unlock()
	notices, o.notices, o.bytes = o.notices, nil, 0
	return notices
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// CarryMail sends and receives notices until ctx ends. A node without peers sends and reads nothing.
func (n *Node) CarryMail(ctx context.Context, log *slog.Logger) {
	var loops sync.WaitGroup
	defer loops.Wait()
	loops.Go(func() { n.sendAll(ctx, log) })
	rung, interval := make(chan struct{}, 1), pollEvery
	if n.db.HasBell() {
		interval = checkEvery
		loops.Go(func() {
			periodic.Every(ctx, log, time.Second, "listening for other nodes", func(ctx context.Context) error {
				return n.db.AwaitBell(ctx, func() { signal(rung) })
			})
		})
	}
	for tick := time.Tick(interval); ctx.Err() == nil; {
		select {
		case <-ctx.Done():
			return
		case <-rung:
		case <-tick:
			if !n.HasPeers() {
				continue
			}
		}
		if err := n.receive(ctx); err != nil {
			log.Debug("the notices of other nodes could not be read", "error", err) // the heartbeat warns of a database that is down
		}
	}
}

func (n *Node) sendAll(ctx context.Context, log *slog.Logger) {
	for number := int64(1); ; number++ {
		select {
		case <-ctx.Done():
			return
		case <-n.outbox.filled:
		}
		if err := n.post(ctx, number, n.outbox.take()); err != nil {
			log.Debug("notices could not be sent to other nodes", "error", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(sendPause):
		}
	}
}

func (n *Node) post(ctx context.Context, number int64, notices []db.Notice) error {
	if len(notices) == 0 {
		return nil
	}
	return n.db.Write(ctx, func(tx *db.Tx) error {
		err := tx.Exec("INSERT INTO notices (node_id, number, data) SELECT id, $2, $3 FROM nodes WHERE id <> $1", n.ID, number, db.JSON[[]db.Notice]{V: notices})
		if err != nil {
			return err
		}
		return n.db.RingBell(tx)
	})
}

type letter struct {
	Number int64
	Data   db.JSON[[]db.Notice]
}

func (n *Node) receive(ctx context.Context) error {
	if found, err := n.db.Live(ctx).Has("SELECT 1 FROM notices WHERE node_id = $1", n.ID); err != nil || !found {
		return err
	}
	letters, err := db.Writing(ctx, n.db, func(tx *db.Tx) ([]letter, error) {
		return db.All[letter](tx, "DELETE FROM notices WHERE node_id = $1 RETURNING number, data", n.ID)
	})
	if err != nil {
		return err
	}
	n.hasPeers.Store(true)
	slices.SortFunc(letters, func(a, b letter) int { return cmp.Compare(a.Number, b.Number) })
	for _, l := range letters {
		for _, notice := range l.Data.V {
			notice.Remote = true
			n.db.Notify(notice)
		}
	}
	return nil
}
