package sessions

import (
	"context"
	"slices"

	"github.com/archmax/archmax/internal/infra/db"
)

// A change is some work on a leased session's row.
type change struct {
	write
	work func(tx *db.Tx, current *Row) (released bool, err error)

	released bool
}

// Change runs work in a transaction, with the session's current row locked. If work reports that it released the
// session, the lease ends.
func (l *Lease) Change(work func(tx *db.Tx, current *Row) (released bool, err error)) (released bool, err error) {
	return l.change(work, false)
}

// ChangeTogether is [Lease.Change] for brief work, which shares its transaction with that of other sessions.
// work may be called twice, but is committed only once.
func (l *Lease) ChangeTogether(work func(tx *db.Tx, current *Row) (released bool, err error)) (released bool, err error) {
	return l.change(work, true)
}

func (l *Lease) change(work func(*db.Tx, *Row) (bool, error), together bool) (released bool, err error) {
	l.writing.Lock()
	defer l.writing.Unlock()
	c := &change{write: write{sessionID: l.ID, fence: l.Fence}, work: work}
	if c.progress, err = l.takeProgress(); err != nil {
		return false, err
	}
	// A group may repeat a change whose commit went unanswered. Its events' key then makes it fail.
	if together && len(c.events) > 0 && c.size() <= maxSharedBytes {
		err = l.node.changes.Do(c)
	} else {
		err = l.node.db.Write(context.Background(), func(tx *db.Tx) error { return storeChanges(tx, []*change{c}) })
	}
	if err == nil && !c.held {
		err = ErrLost
	}
	if l.finish(c.progress, err); c.released {
		l.Abandon(ErrLost)
	}
	return c.released, err
}

func storeChanges(tx *db.Tx, changes []*change) error {
	writes := make([]*write, len(changes))
	for i, c := range changes {
		writes[i], c.released = &c.write, false
	}
	rows, byID := fencedRows(tx, writes)
	locked, err := db.AllOver[Row](tx, rows, storeProgress+" RETURNING "+rowColumns)
	if err != nil {
		return err
	}
	current, passed := make(map[string]Row, len(locked)), make([]*write, len(locked))
	for i, row := range locked {
		current[row.ID], passed[i], byID[row.ID].held = row, byID[row.ID], true
	}
	for _, content := range contentsOf(slices.Values(passed)) {
		if err := tx.ExecOver(content.Values, content.Statement); err != nil {
			return err
		}
	}
	return db.Gather(tx, changes, func(c *change) (err error) {
		if c.held {
			tx.Notify(rowChanged, c.sessionID)
			c.released, err = c.work(tx, new(current[c.sessionID]))
		}
		return err
	})
}
