package sessions

import (
	"context"
	"iter"
	"maps"

	"github.com/archmax/archmax/internal/infra/db"
)

// maxSharedBytes keeps a large record out of the commit that other sessions wait for.
const maxSharedBytes = 256 << 10

// A write is one step's change to a leased session. A node commits those of many sessions together.
// A lease has at most one under way, so the session's id tells them apart.
type write struct {
	sessionID string
	fence     int64
	progress

	// held is the result.
	held bool
}

// progress is what a lease has queued since its last write.
type progress struct {
	records []record
	// events are lines of JSON, the last of which has the number lastEvent.
	events     []byte
	lastEvent  int64
	state      string
	progressed bool
	file       *smallFile
}

type record struct {
	journal string
	number  int64
	data    []byte
	// starts is the number of the firing whose first record this is, or zero.
	starts int64
}

type smallFile struct {
	organizationID, journal, path string
	data                          []byte
	at                            db.Time
}

func (w *write) size() int {
	size := len(w.events)
	for _, r := range w.records {
		size += len(r.data)
	}
	if w.file != nil {
		size += len(w.file.data)
	}
	return size
}

// commit stores all that is queued, under the lease's fence. The caller holds l.writing.
func (l *Lease) commit() (err error) {
	w := &write{sessionID: l.ID, fence: l.Fence}
	if w.progress, err = l.takeProgress(); err != nil {
		return err
	}
	if w.size() > maxSharedBytes {
		err = l.node.db.Write(context.Background(), func(tx *db.Tx) error { return storeWrites(tx, []*write{w}) })
	} else {
		err = l.node.writes.Do(w)
	}
	if err == nil && !w.held {
		err = ErrLost
	}
	l.finish(w.progress, err)
	return err
}

// storeProgress checks each write's fence, which also locks its row. It runs over [fencedRows].
const storeProgress = `UPDATE sessions SET updated_at = v.at, events = v.last_event, state = v.new_state, recoveries = recoveries * v.kept
	FROM {values} WHERE id = v.session_id AND fence = v.lease`

func fencedRows(tx *db.Tx, writes []*write) (rows *db.Values, byID map[string]*write) {
	byID = make(map[string]*write, len(writes))
	for _, w := range writes {
		w.held = false
		if other := byID[w.sessionID]; other == nil || other.fence < w.fence { // a lease that was lost may still be writing
			byID[w.sessionID] = w
		}
	}
	rows = db.NewValues("session_id", "lease", "at", "last_event", "new_state", "kept")
	for _, w := range byID {
		rows.Add(w.sessionID, w.fence, tx.Now, w.lastEvent, w.state, w.recoveriesKept())
	}
	return rows, byID
}

// storeWrites stores the writes whose fence holds.
func storeWrites(tx *db.Tx, writes []*write) error {
	rows, byID := fencedRows(tx, writes)
	held, err := tx.ChangeWithDependents(rows, "id", storeProgress, contentsOf(maps.Values(byID))...)
	for _, id := range held {
		byID[id].held = true
	}
	return err
}

// recoveriesKept is the factor for the count of claims without progress.
func (p progress) recoveriesKept() int64 {
	if p.progressed {
		return 0
	}
	return 1
}

// contentsOf gives the statements that store the events, records and files of writes.
func contentsOf(writes iter.Seq[*write]) []db.Dependent {
	events := db.NewValues("session_id", "number", "data")
	records, starts := db.NewValues("session_id", "journal", "number", "data"), db.NewValues("id", "firing", "record")
	files := db.NewValues("session_id", "journal", "path", "size", "updated_at", "organization_id", "data")
	for w := range writes {
		if f := w.file; f != nil {
			files.Add(w.sessionID, f.journal, f.path, int64(len(f.data)), f.at, f.organizationID, f.data)
		}
		if len(w.events) > 0 {
			events.Add(w.sessionID, w.lastEvent, w.events)
		}
		for _, r := range w.records {
			if records.Add(w.sessionID, r.journal, r.number, r.data); r.starts > 0 {
				starts.Add(w.sessionID, r.starts, r.number)
			}
		}
	}
	return []db.Dependent{
		{Values: events, Statement: "INSERT INTO session_events (session_id, number, data) SELECT * FROM {values}"},
		{Values: records, Statement: "INSERT INTO session_records (session_id, journal, number, data) SELECT * FROM {values}"},
		{Values: files, Statement: insertFiles},
		{Values: starts, Statement: "UPDATE firings SET first_record = v.record FROM {values} WHERE session_id = v.id AND number = v.firing"},
	}
}

const (
	replaceFile = "ON CONFLICT (session_id, journal, path) DO UPDATE SET size = excluded.size, updated_at = excluded.updated_at, hash = excluded.hash, data = excluded.data"
	insertFiles = "INSERT INTO session_files (session_id, journal, path, size, updated_at, organization_id, data) SELECT * FROM {values} WHERE true " + replaceFile
)
