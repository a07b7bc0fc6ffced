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

// Interrupted is the failure reason of a bake whose node stopped.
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
	Baked    db.JSON[sandbox.Snapshot] `json:"-"`
	Recipe   string                    `json:"-"`
	Orphaned bool                      `json:"-"`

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

const (
	onLiveNode      = "node_id IN (SELECT id FROM nodes)" // the rows of dead nodes are deleted periodically
	selectSnapshots = "SELECT id, status, reason, actor, created_at, ended_at, stage, done, total, baked, recipe, status = '" + Baking + "' AND NOT " + onLiveNode +
		" AS orphaned FROM snapshots WHERE sandbox_id = $1"
)

// describe fills in the fields of a snapshot that are not stored.
func (s Sandbox) describe(snapshot *Snapshot) {
	if snapshot.Orphaned {
		snapshot.Status, snapshot.Reason = Failed, Interrupted
	}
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

// BeginBake records a new bake. It fails while another one is running.
func (s Sandbox) BeginBake(tx *db.Tx, actor, nodeID string) (Snapshot, error) {
	if err := s.Lock(tx); err != nil {
		return Snapshot{}, err
	}
	latest, err := s.Latest(tx)
	if err != nil {
		return latest, err
	}
	if latest.Status == Baking {
		return latest, problem.Conflict("snapshot.baking", "The snapshot %s is being baked. Wait for it, or delete it.", latest.ID)
	}
	snapshot := Snapshot{ID: db.NewID(), Status: Baking, Actor: actor, CreatedAt: tx.Now}
	return snapshot, tx.Exec(`INSERT INTO snapshots (id, sandbox_id, recipe, actor, node_id, status, reason, created_at, stage, done, total, baked, log)
		VALUES ($1, $2, $3, $4, $5, $6, '', $7, '', 0, 0, $8, '')`, snapshot.ID, s.ID, s.recipe(), actor, nodeID, Baking, tx.Now, snapshot.Baked)
}

// Report stores a bake's progress and appends to its log. It fails with a problem if the snapshot has been deleted.
func (snapshot Snapshot) Report(tx *db.Tx, at BakeProgress, output string) error {
	return tx.Change(problem.NotFound("snapshot", snapshot.ID), "UPDATE snapshots SET stage = $2, done = $3, total = $4, log = log || $5 WHERE id = $1",
		snapshot.ID, at.Stage, at.Done, at.Total, output)
}

// Fail marks the bake as failed. The current snapshot does not change.
func (snapshot Snapshot) Fail(tx *db.Tx, reason string) error {
	return tx.Exec("UPDATE snapshots SET status = $2, reason = $3, ended_at = $4 WHERE id = $1", snapshot.ID, Failed, reason, tx.Now)
}

// Finish stores a bake's result and makes it the current snapshot. The same transaction must call blob.Keep for its
// layers.
func (s Sandbox) Finish(tx *db.Tx, id string, baked sandbox.Snapshot) error {
	err := tx.Change(problem.NotFound("snapshot", id), "UPDATE snapshots SET status = $2, baked = $3, ended_at = $4, stage = '', done = 0, total = 0 WHERE id = $1",
		id, Ready, db.JSON[sandbox.Snapshot]{V: baked}, tx.Now)
	if err != nil {
		return err
	}
	for _, layer := range baked.Layers {
		err := tx.Exec("INSERT INTO snapshot_layers (snapshot_id, organization_id, hash) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", id, s.OrganizationID, layer)
		if err != nil {
			return err
		}
	}
	return s.Use(tx, Snapshot{ID: id, Status: Ready})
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
	return tx.Exec("DELETE FROM snapshots WHERE id = $1", snapshot.ID)
}
