package sandboxes

import (
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/sandbox"
)

// The statuses of a snapshot.
const (
	Baking = "baking"
	Ready  = "ready"
	Failed = "failed"
)

// Interrupted is the failure reason of a bake that no node was able to finish.
const Interrupted = "The server stopped during the bake. Bake again."

// A Snapshot is one bake of a sandbox: its progress and its result.
type Snapshot struct {
	ID        string  `json:"id"`
	Status    string  `json:"status" enum:"baking,ready,failed"`
	Reason    string  `json:"reason,omitempty" doc:"Why it failed."`
	Actor     string  `json:"actor"`
	CreatedAt db.Time `json:"createdAt"`
	EndedAt   db.Time `json:"endedAt,omitzero"`
	BakeProgress
	Baked  db.JSON[sandbox.Snapshot] `json:"-"`
	Recipe string                    `json:"-"`

	Image   string `json:"image,omitempty" doc:"Pinned by digest."`
	Size    int64  `json:"size,omitempty" doc:"The bytes stored."`
	Current bool   `json:"current" doc:"Machines start from it."`
	Stale   bool   `json:"stale" doc:"The image, the CLIs, the init script or the sandbox's variables have changed since."`
}

// A BakeProgress says how far a bake has come.
type BakeProgress struct {
	Stage string `json:"stage,omitempty" enum:"pull,unpack,clis,init,save"`
	Done  int64  `json:"done,omitempty" doc:"The stage's bytes so far."`
	Total int64  `json:"total,omitempty" doc:"Left out if it is not known."`
}

const selectSnapshots = "SELECT id, status, reason, actor, created_at, ended_at, stage, done, total, baked, recipe FROM snapshots WHERE sandbox_id = $1"

// describe fills in the fields of a snapshot that are not stored.
func (s Sandbox) describe(snapshot *Snapshot) {
	snapshot.Image, snapshot.Size = snapshot.Baked.V.Image, snapshot.Baked.V.Size
	snapshot.Current, snapshot.Stale = snapshot.ID == s.SnapshotID, snapshot.Recipe != s.recipe()
}

// Snapshots lists the sandbox's snapshots, newest first.
func (s Sandbox) Snapshots(tx *db.Tx, c db.Cursor) (db.Page[Snapshot], error) {
	page, err := db.Newest(tx, c, func(snapshot Snapshot) string { return snapshot.ID }, selectSnapshots, s.ID)
	for i := range page.Items {
		s.describe(&page.Items[i])
	}
	return page, err
}

// Latest returns the newest snapshot. Its ID is empty if nothing was ever baked.
func (s Sandbox) Latest(tx *db.Tx) (Snapshot, error) {
	page, err := s.Snapshots(tx, db.Cursor{Limit: 1})
	if err != nil || len(page.Items) == 0 {
		return Snapshot{}, err
	}
	return page.Items[0], nil
}

// Snapshot returns a snapshot by id, or a not-found problem.
func (s Sandbox) Snapshot(tx *db.Tx, id string) (Snapshot, error) {
	snapshot, err := db.Find[Snapshot](tx, problem.NotFound("snapshot", id), selectSnapshots+" AND id = $2", s.ID, id)
	s.describe(&snapshot)
	return snapshot, err
}

// Log returns the bake's log, without its first after characters.
func (snapshot Snapshot) Log(tx *db.Tx, after int) (string, error) {
	return db.Find[string](tx, problem.NotFound("snapshot", snapshot.ID), "SELECT substr(log, $2) FROM snapshots WHERE id = $1", snapshot.ID, after+1)
}

// EndOfLog returns the last 4,000 characters of the bake's log.
func (snapshot Snapshot) EndOfLog(tx *db.Tx) (string, error) {
	return db.Get[string](tx, "SELECT CASE WHEN length(log) > 4000 THEN substr(log, CAST(length(log) - 3999 AS INTEGER)) ELSE log END FROM snapshots WHERE id = $1", snapshot.ID)
}

// Use makes a snapshot the current one.
func (s Sandbox) Use(tx *db.Tx, snapshot Snapshot) error {
	if snapshot.Status != Ready {
		return problem.Conflict("snapshot.not_ready", "The snapshot %s is %s, so no machine could start from it.", snapshot.ID, snapshot.Status)
	}
	return tx.Exec("UPDATE sandboxes SET snapshot_id = $2 WHERE id = $1", s.ID, snapshot.ID)
}

// Delete deletes a snapshot other than the current one. A bake that is still running stops.
func (snapshot Snapshot) Delete(tx *db.Tx) error {
	if snapshot.Current {
		return problem.Conflict("snapshot.current", "The snapshot %s is the current one. Bake or restore another first.", snapshot.ID)
	}
	tx.Notify(db.Changed, snapshot.ID)
	return tx.Exec("DELETE FROM snapshots WHERE id = $1", snapshot.ID)
}
