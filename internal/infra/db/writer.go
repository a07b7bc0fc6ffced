package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"runtime/debug"
	"time"
)

// maxGroup bounds how long the first write of a group waits for the others.
const maxGroup = 256

var errClosed = errors.New("the database is closed")

// A writer commits the writes that queue up on SQLite together, so that they
// share one sync. Each runs under a savepoint, and fails alone.
type writer struct {
	connection        *sql.DB
	now               func() time.Time
	queue             chan *write
	stopping, stopped chan struct{}
}

type write struct {
	work    func(*Tx) error
	notices []Notice
	err     error
	done    chan struct{}
}

func startWriter(connection *sql.DB, now func() time.Time) *writer {
	w := &writer{connection: connection, now: now, queue: make(chan *write), stopping: make(chan struct{}), stopped: make(chan struct{})}
	go func() {
		defer close(w.stopped)
		for {
			select {
			case first := <-w.queue:
				w.commitGroup(first)
			case <-w.stopping:
				return
			}
		}
	}()
	return w
}

func (w *writer) stop() error {
	close(w.stopping)
	<-w.stopped
	return w.connection.Close()
}

// do heeds ctx only until its turn: an interrupted statement would undo the whole group.
func (w *writer) do(ctx context.Context, work func(*Tx) error) ([]Notice, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	queued := &write{work: work, done: make(chan struct{})}
	select {
	case w.queue <- queued:
		<-queued.done
		return queued.notices, queued.err
	case <-w.stopping:
		return nil, errClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (w *writer) commitGroup(first *write) {
	group := []*write{first}
	tx, err := w.connection.Begin()
	for next := first; err == nil && next != nil; {
		err = next.run(&Tx{ctx: context.Background(), run: tx, Now: At(w.now())})
		if next = nil; err == nil && len(group) < maxGroup {
			select {
			case next = <-w.queue:
				group = append(group, next)
			default:
			}
		}
	}
	if err == nil {
		err = tx.Commit()
	} else if tx != nil {
		_ = tx.Rollback() // SQLite may have done it already
	}
	for _, member := range group {
		if err != nil {
			member.err = err
		}
		close(member.done)
	}
}

// run's error is the group's, such as a full disk.
func (w *write) run(tx *Tx) error {
	if err := tx.Exec("SAVEPOINT write"); err != nil {
		return err
	}
	if w.err = w.guarded(tx); w.err != nil {
		if err := tx.Exec("ROLLBACK TO write"); err != nil {
			return errors.Join(w.err, err)
		}
	}
	w.notices = tx.notices
	return tx.Exec("RELEASE write")
}

func (w *write) guarded(tx *Tx) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic in a write: %v\n%s", cause, debug.Stack())
		}
	}()
	return w.work(tx)
}
