package sandboxes

import (
	"errors"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/jobs"
	"github.com/archmax/archmax/internal/infra/sandbox"
)

const (
	// maxTries keeps a bake that brings its node down from doing so to every node.
	maxTries = 3
	// maxPasses is how often in a row a bake is offered to nodes that cannot run sandboxes.
	maxPasses = 60

	restartNote = "\n[The server stopped, so the bake starts again.]\n"
)

// A BakeJob builds a snapshot.
type BakeJob struct{ SnapshotID string }

// Kind implements jobs.Job.
func (BakeJob) Kind() string { return "bake" }

// Queue implements jobs.Job.
func (BakeJob) Queue() jobs.Queue { return jobs.Bakes }

// BeginBake records a new bake, and adds its job. It fails while another one is running.
func (s Sandbox) BeginBake(tx *db.Tx, actor string) (Snapshot, error) {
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
	err = tx.Exec(`INSERT INTO snapshots (id, sandbox_id, recipe, actor, node_id, status, reason, created_at, stage, done, total, baked, log)
		VALUES ($1, $2, $3, $4, '', $5, '', $6, '', 0, 0, $7, '')`, snapshot.ID, s.ID, s.recipe(), actor, Baking, tx.Now, snapshot.Baked)
	if err != nil {
		return snapshot, err
	}
	return snapshot, jobs.Add(tx, BakeJob{snapshot.ID})
}

// RestoreJobs adds a job for each bake that has not ended.
func RestoreJobs(tx *db.Tx) error {
	all, err := db.All[BakeJob](tx, "UPDATE snapshots SET node_id = '' WHERE status = $1 RETURNING id AS snapshot_id", Baking)
	for i := 0; i < len(all) && err == nil; i++ {
		err = jobs.Add(tx, all[i])
	}
	return err
}

// A Try is one node's go at a bake. Only the latest can write, so a node that returns from a pause changes nothing.
type Try struct {
	// Sandbox has the settings to bake.
	Sandbox    Sandbox
	snapshotID string
	number     int
	reported   BakeProgress
}

// ErrTryOver means that the snapshot was deleted, or that another node has taken its bake over.
var ErrTryOver = errors.New("this node no longer has the bake")

// Claim begins a try on a node that is not running this bake. able says whether the node can run sandboxes.
// There is no try if the bake has ended, or if it is for another node to do.
func (job BakeJob) Claim(tx *db.Tx, nodeID string, able bool) (_ *Try, ended bool, err error) {
	bake, found, err := db.Maybe[struct {
		Tries, Passes int
		Taken         bool
		SandboxID     string
	}](tx, "SELECT tries, passes, sandbox_id, node_id <> $3 AND node_id IN "+tx.LiveNodes()+" AS taken FROM snapshots WHERE id = $1 AND status = $2"+tx.ForUpdate(), job.SnapshotID, Baking, nodeID)
	try := &Try{snapshotID: job.SnapshotID, number: bake.Tries}
	switch {
	case !found || bake.Taken:
		return nil, !found, err
	case bake.Tries >= maxTries || !able && bake.Passes >= maxPasses:
		return nil, true, try.Fail(tx, Interrupted)
	case !able:
		return nil, false, try.set(tx, "passes = passes + 1")
	}
	owner, err := db.Get[Owner](tx, "SELECT COALESCE(kit_id, '') AS kit_id, COALESCE(environment_id, '') AS environment_id FROM sandboxes WHERE id = $1", bake.SandboxID)
	if err != nil {
		return nil, false, err
	}
	if try.Sandbox, err = owner.Sandbox(tx); err != nil {
		return nil, false, err
	}
	note := ""
	if bake.Tries > 0 {
		note = restartNote
	}
	// The settings may have changed since the bake was asked for.
	err = try.set(tx, "tries = tries + 1, passes = 0, node_id = $3, recipe = $4, log = log || $5", nodeID, try.Sandbox.recipe(), note)
	try.number++
	return try, false, err
}

// set changes columns of the snapshot, unless the try is over. Its arguments start at $3.
func (t *Try) set(tx *db.Tx, columns string, args ...any) error {
	return tx.Change(ErrTryOver, "UPDATE snapshots SET "+columns+" WHERE id = $1 AND tries = $2 AND status = '"+Baking+"'", append([]any{t.snapshotID, t.number}, args...)...)
}

// Report stores the bake's progress and appends to its log.
func (t *Try) Report(tx *db.Tx, at BakeProgress, output string) error {
	if output != "" || at != t.reported {
		tx.Notify(db.Changed, t.snapshotID)
	}
	t.reported = at
	return t.set(tx, "stage = $3, done = $4, total = $5, log = log || $6", at.Stage, at.Done, at.Total, output)
}

// Release lets another node begin at once.
func (t *Try) Release(tx *db.Tx) error { return t.set(tx, "node_id = ''") }

// Fail marks the bake as failed. The current snapshot does not change.
func (t *Try) Fail(tx *db.Tx, reason string) error {
	tx.Notify(db.Changed, t.snapshotID)
	return t.set(tx, "status = $3, reason = $4, ended_at = $5", Failed, reason, tx.Now)
}

// Finish stores the result and makes it the current snapshot. The same transaction must call blob.Keep for its layers.
func (t *Try) Finish(tx *db.Tx, baked sandbox.Snapshot) error {
	err := t.set(tx, "status = $3, baked = $4, ended_at = $5, stage = '', done = 0, total = 0", Ready, db.JSON[sandbox.Snapshot]{V: baked}, tx.Now)
	if err != nil {
		return err
	}
	for _, layer := range baked.Layers {
		err := tx.Exec("INSERT INTO snapshot_layers (snapshot_id, organization_id, hash) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", t.snapshotID, t.Sandbox.OrganizationID, layer)
		if err != nil {
			return err
		}
	}
	tx.Notify(db.Changed, t.snapshotID)
	return t.Sandbox.Use(tx, Snapshot{ID: t.snapshotID, Status: Ready})
}
