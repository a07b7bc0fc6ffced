package sessions

import (
	"context"
	"hash/maphash"
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/session"
)

const (
	// maxCachedBytes bounds the decoded journals that a node keeps.
	maxCachedBytes = 32 << 20
	// maxFoldBytes keeps one session from pushing out all others.
	maxFoldBytes = maxCachedBytes / 2
)

// A foldCache keeps the root journals that this node has decoded lately, by the id of the session's row.
// Journals only grow, so a cached fold stays true whichever node writes next.
type foldCache struct {
	seed  maphash.Seed
	mu    sync.Mutex
	folds *simplelru.LRU[string, cachedFold]
	bytes int
}

type cachedFold struct {
	*session.Fold
	bytes int
	// lastRecord is a hash of the fold's last record.
	lastRecord uint64
}

func newFoldCache() *foldCache {
	c := &foldCache{seed: maphash.MakeSeed()}
	c.folds, _ = simplelru.NewLRU(math.MaxInt, func(_ string, old cachedFold) { c.bytes -= old.bytes }) // It fails only for a size below one.
	return c
}

// get returns an empty fold for a session that is not cached.
func (c *foldCache) get(r Row) cachedFold {
	c.mu.Lock()
	defer c.mu.Unlock()
	if cached, found := c.folds.Get(r.ID); found {
		return cached
	}
	return cachedFold{Fold: session.NewFold(r.Name)}
}

// extend adds committed records to a fold, and caches the result unless it is too large or a longer one is there.
func (c *foldCache) extend(r Row, fold *session.Fold, records [][]byte) (_ *session.Fold, cached bool, err error) {
	if fold, err = fold.With(records); err != nil || len(records) == 0 {
		return fold, false, err
	}
	next := cachedFold{Fold: fold, bytes: fold.Size(), lastRecord: maphash.Bytes(c.seed, records[len(records)-1])}
	if next.bytes > maxFoldBytes {
		return fold, false, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if old, found := c.folds.Peek(r.ID); found && old.Len() > fold.Len() {
		return fold, true, nil
	}
	c.folds.Remove(r.ID)
	c.folds.Add(r.ID, next)
	for c.bytes += next.bytes; c.bytes > maxCachedBytes; {
		c.folds.RemoveOldest()
	}
	return fold, true, nil
}

// read returns the root journal's records before end, as a cached fold and the records that follow it.
func (c *foldCache) read(tx *db.Tx, r Row, end int) (*session.Fold, [][]byte, error) {
	from := func(first int) ([][]byte, error) {
		return db.All[[]byte](tx, "SELECT data FROM session_records WHERE session_id = $1 AND journal = '' AND number >= $2 AND number < $3 ORDER BY number", r.ID, first, end)
	}
	if cached := c.get(r); cached.Len() > 0 && cached.Len() <= end {
		// The last cached record is read again. An older snapshot lacks it, and so may a database after a failover.
		records, err := from(cached.Len() - 1)
		if err != nil {
			return nil, nil, err
		}
		if len(records) > 0 && c.endsWith(cached, records[0]) {
			return cached.Fold, records[1:], nil
		}
		c.forget(r)
	}
	records, err := from(0)
	return session.NewFold(r.Name), records, err
}

func (c *foldCache) endsWith(cached cachedFold, record []byte) bool {
	return maphash.Bytes(c.seed, record) == cached.lastRecord
}

func (c *foldCache) forget(r Row) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.folds.Remove(r.ID)
}

// wholeJournal is an end that no journal reaches.
const wholeJournal = math.MaxInt32

// Session returns a root session as a transaction sees it. What it decodes is not cached, because a transaction that
// writes can see records that are never committed.
func (n *Node) Session(tx *db.Tx, r Row) (*session.Session, error) {
	fold, records, err := n.folds.read(tx, r, wholeJournal)
	if err == nil {
		fold, err = fold.With(records)
	}
	if err != nil {
		return nil, err
	}
	return fold.Session(r.Busy()), nil
}

// FoldUpTo returns the fold of a root journal's first records, or a not-found problem if the session was deleted.
func (n *Node) FoldUpTo(ctx context.Context, r Row, length int) (*session.Fold, error) {
	// This is the usual case, after a firing that ran here. Its check shares a statement with those of other sessions.
	if cached := n.folds.get(r); length > 0 && cached.Len() == length {
		if last, err := n.rootRecord(r, length-1); err != nil || n.folds.endsWith(cached, last) {
			return cached.Fold, err
		}
	}
	fold, records, err := n.folds.read(n.db.Live(ctx), r, length)
	if err != nil {
		return nil, err
	}
	if fold.Len()+len(records) < length {
		return nil, problem.NotFound("session", r.Name)
	}
	fold, _, err = n.folds.extend(r, fold, records)
	return fold, err
}

// A journalTail is the part of a root journal that its holder has not decoded yet. The holder keeps no fold of its own,
// so the cache's bound covers the sessions that run or wait too.
type journalTail struct {
	// first is the number of the first of the records.
	first   int
	records [][]byte
}

func (t *journalTail) length() int { return t.first + len(t.records) }

// readTail reads the records that this node has not cached.
func (n *Node) readTail(tx *db.Tx, r Row) (journalTail, error) {
	fold, records, err := n.folds.read(tx, r, wholeJournal)
	if err != nil {
		return journalTail{}, err
	}
	return journalTail{first: fold.Len(), records: records}, nil
}

// fold returns the root's journal as it stands, decoded.
func (l *Lease) fold() (*session.Fold, error) {
	l.writing.Lock()
	defer l.writing.Unlock()
	tail, fold := &l.tail, l.node.folds.get(l.Row).Fold
	if fold.Len() < tail.first || fold.Len() > tail.length() { // it was evicted, or another holder has written since
		stored, records, err := l.node.folds.read(l.node.db.Live(context.Background()), l.Row, tail.length())
		if err != nil {
			return nil, err
		}
		if stored.Len()+len(records) < tail.length() {
			return nil, ErrLost
		}
		fold, *tail = stored, journalTail{first: stored.Len(), records: records}
	}
	fold, cached, err := l.node.folds.extend(l.Row, fold, tail.records[fold.Len()-tail.first:])
	if cached {
		*tail = journalTail{first: fold.Len()}
	}
	return fold, err
}

// A rootJournal gives the engine its session from the cache.
type rootJournal struct {
	*journal
	lengthAtHold int
}

var _ session.FoldedJournal = rootJournal{}

func (j rootJournal) Fold() (*session.Fold, error) { return j.lease.fold() }

// Records reads them from the database. If that fails, the journal refuses all writes.
func (j rootJournal) Records() [][]byte {
	records, err := j.lease.Records(j.lease.node.db.Live(context.Background()), "")
	if err != nil {
		j.lease.Abandon(err)
	}
	return records[:min(len(records), j.lengthAtHold)]
}
