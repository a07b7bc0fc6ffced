package sessions

import (
	"context"
	"errors"
	"strings"

	"github.com/archmax/archmax/internal/base/folder"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/flatfs"
	"github.com/archmax/archmax/internal/runtime/session"
)

// A Store gives the engine an environment's sessions.
type Store struct {
	Node *Node
	Place
	// Lease is the one to write under. If it is nil, Hold claims a lease itself.
	Lease *Lease
}

var _ session.Store = Store{}

func split(id string) (root, journal string) {
	root = session.RootID(id)
	return root, strings.TrimPrefix(id, root)
}

// Hold implements session.Store.
func (s Store) Hold(ctx context.Context, id string) (_ session.Journal, err error) {
	root, name := split(id)
	j := &journal{name: name, lease: s.Lease}
	if j.ownsLease = j.lease == nil; j.ownsLease {
		j.lease, err = db.Writing(ctx, s.Node.db, func(tx *db.Tx) (*Lease, error) {
			row, err := Open(tx, Row{Place: s.Place, Name: root, Mode: Testing}, "")
			if err != nil {
				return nil, err
			}
			row, err = db.Find[Row](tx, session.ErrBusy, "UPDATE sessions SET node_id = $1, "+takeLease+" WHERE id = $2 AND node_id NOT IN "+tx.LiveNodes()+" RETURNING "+rowColumns, s.Node.ID, row.ID)
			if err != nil {
				return nil, err
			}
			return s.Node.leaseOn(tx, row)
		})
		if err != nil {
			return nil, err
		}
	}
	j.files = j.lease.files(name)
	if name == "" {
		j.length = j.lease.rootLength()
		return rootJournal{j, j.length}, nil
	}
	j.records, err = j.lease.Records(s.Node.db.Live(ctx), name)
	j.length = len(j.records)
	return j, err
}

func (s Store) find(tx *db.Tx, root string) (r Row, held bool, err error) {
	if r, err = Find(tx, s.EnvironmentID, root); problem.Missing(err) {
		return r, false, session.ErrNotFound
	} else if err != nil {
		return r, false, err
	}
	held, err = tx.Has("SELECT 1 FROM sessions WHERE id = $1 AND node_id IN "+tx.LiveNodes(), r.ID)
	return r, held, err
}

// Read implements session.Store.
func (s Store) Read(ctx context.Context, id string) (records [][]byte, held bool, err error) {
	root, journal := split(id)
	err = s.Node.db.Read(ctx, func(tx *db.Tx) (err error) {
		var row Row
		if row, held, err = s.find(tx, root); err == nil {
			records, err = row.Records(tx, journal)
		}
		if err == nil && len(records) == 0 {
			return session.ErrNotFound
		}
		return err
	})
	return records, held, err
}

// List implements session.Store.
func (s Store) List(ctx context.Context) ([]string, error) {
	return db.All[string](s.Node.db.Live(ctx), `SELECT s.name || r.journal FROM sessions s
		JOIN session_records r ON r.session_id = s.id AND r.number = 0 WHERE s.environment_id = $1 ORDER BY 1`, s.EnvironmentID)
}

// Delete deletes a session. Deleting a root also deletes its children.
func (s Store) Delete(ctx context.Context, id string) error {
	root, journal := split(id)
	return s.Node.db.Write(ctx, func(tx *db.Tx) error {
		if _, err := Lock(tx, s.EnvironmentID, root); err != nil && !problem.Missing(err) {
			return err
		}
		row, held, err := s.find(tx, root)
		if err != nil {
			return err
		}
		if held {
			return session.ErrBusy
		}
		if err := tx.Change(session.ErrNotFound, "DELETE FROM session_records WHERE session_id = $1 AND journal = $2", row.ID, journal); err != nil {
			return err
		}
		if journal == "" {
			return row.Delete(tx)
		}
		return tx.Exec("DELETE FROM session_files WHERE session_id = $1 AND journal = $2", row.ID, journal)
	})
}

// SaveSpec implements session.Store.
func (s Store) SaveSpec(ctx context.Context, hash string, spec []byte) error {
	// The first sessions of a version all come with it at once.
	_, err := s.Node.specSaves.Do([2]string{s.EnvironmentID, hash}, func() (struct{}, error) {
		return struct{}{}, s.Node.db.Write(context.WithoutCancel(ctx), func(tx *db.Tx) error {
			return tx.Exec("INSERT INTO workflow_specs (environment_id, hash, data) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", s.EnvironmentID, hash, spec)
		})
	})
	return err
}

// Spec implements session.Store.
func (s Store) Spec(ctx context.Context, hash string) ([]byte, error) {
	return db.Find[[]byte](s.Node.db.Live(ctx), session.ErrNotFound, "SELECT data FROM workflow_specs WHERE environment_id = $1 AND hash = $2", s.EnvironmentID, hash)
}

type journal struct {
	lease     *Lease
	ownsLease bool
	name      string
	records   [][]byte
	length    int
	files     *files
}

func (j *journal) Records() [][]byte { return j.records }

var _ session.QueueingJournal = (*journal)(nil)

func (j *journal) Append(_ context.Context, record []byte) error { return j.add(record, true) }
func (j *journal) Queue(record []byte) error                     { return j.add(record, false) }

func (j *journal) add(record []byte, now bool) error {
	err := j.lease.append(j.name, j.length, record, now)
	if err == nil {
		j.length++
	}
	return err
}

// Sync has only what is queued to save, because every append is committed. The engine calls it before each effect, so it
// stops a holder that has lost its lease.
func (j *journal) Sync(context.Context) error { return j.lease.Sync() }

func (j *journal) Files() folder.Writable {
	return sessionFolder{flatfs.FS{List: j.files}, j.lease}
}

func (j *journal) Release() error {
	if !j.ownsLease {
		return nil
	}
	s, unreadable := j.lease.Session()
	_, err := j.lease.Change(func(tx *db.Tx, r *Row) (bool, error) {
		var err error
		if unreadable == nil {
			err = r.describe(tx, s, false)
		}
		return true, errors.Join(err, r.Release(tx))
	})
	return err
}
