package sessions

import (
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/flatfs"
)

// A Replay describes a testing session that repeats an earlier session.
type Replay struct {
	// OriginalID is the id of the original's row. Deleting the original also deletes the replay.
	OriginalID string `json:"-"`
	Of         string `json:"of" doc:"The session that it repeats." db:"original_name"`
	Live       bool   `json:"live" doc:"Its tools run for real, and people make its decisions. Otherwise it changes nothing outside, and its repeated decisions are nobody's approval."`
}

// Replay returns what the session repeats, or nil if it is not a replay.
func (r Row) Replay(tx *db.Tx) (*Replay, error) {
	if r.Mode != Testing {
		return nil, nil
	}
	replay, found, err := db.Maybe[Replay](tx, "SELECT original_id, original_name, live FROM replays WHERE session_id = $1", r.ID)
	if !found {
		return nil, err
	}
	return &replay, nil
}

// Replays lists the sessions that repeat this one.
func (r Row) Replays(tx *db.Tx) ([]Row, error) {
	return db.All[Row](tx, selectRows+" WHERE id IN (SELECT session_id FROM replays WHERE original_id = $1) ORDER BY id"+tx.ForUpdate(), r.ID)
}

// Dry reports whether it is a replay that changes nothing outside. It is false for nil.
func (r *Replay) Dry() bool { return r != nil && !r.Live }

// MakeReplay permanently marks a new session as a replay, and keeps the original's attachments for it.
func (r Row) MakeReplay(tx *db.Tx, original Row, live bool) error {
	if err := tx.Exec("INSERT INTO replays (session_id, original_id, original_name, live) VALUES ($1, $2, $3, $4)", r.ID, original.ID, original.Name, live); err != nil {
		return err
	}
	return tx.Exec("INSERT INTO firing_blobs (session_id, organization_id, hash) SELECT $1, organization_id, hash FROM firing_blobs WHERE session_id = $2", r.ID, original.ID)
}

// A HeldFiring is a firing of the original session that a live replay has not received yet.
type HeldFiring struct {
	Number      int64
	Kind, Actor string
	// AtDecision means that the original received it while waiting for a decision.
	AtDecision bool
	Input      []byte
}

// Hold keeps a firing for later.
func (r Row) Hold(tx *db.Tx, f HeldFiring) error {
	return tx.Exec("INSERT INTO replay_firings (session_id, number, kind, actor, at_decision, input) VALUES ($1, $2, $3, $4, $5, $6)",
		r.ID, f.Number, f.Kind, f.Actor, f.AtDecision, f.Input)
}

// NextHeld returns the first firing that is still held.
func (r Row) NextHeld(tx *db.Tx) (HeldFiring, bool, error) {
	return db.Maybe[HeldFiring](tx, "SELECT number, kind, actor, at_decision, input FROM replay_firings WHERE session_id = $1 ORDER BY number LIMIT 1", r.ID)
}

// DropHeld deletes the held firings up to a number.
func (r Row) DropHeld(tx *db.Tx, upTo int64) error {
	return tx.Exec("DELETE FROM replay_firings WHERE session_id = $1 AND number <= $2", r.ID, upTo)
}

// mountChanges is a journal name that no child session has, so no route serves its files.
const mountChanges = "mounts"

// MountChanges is where a replay keeps what it wrote to its mounts. They last as long as the session.
func (l *Lease) MountChanges() flatfs.List { return l.files(mountChanges) }
