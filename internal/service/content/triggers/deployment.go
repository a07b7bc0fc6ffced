// Package triggers stores deployments. A deployment is a trigger in an environment's current version that the server
// serves, such as a webhook or a schedule.
package triggers

import (
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/schedule"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// The types that are served. Chat is also the id of its trigger.
const (
	Webhook   = workflow.WebhookTrigger
	Scheduled = workflow.ScheduleTrigger
	Chat      = "chat"
	MCP       = "mcp"
)

// A Declaration is how a trigger asks to be served. The server ignores a trigger without a Type.
type Declaration struct {
	Type string
	// Reason says why the trigger cannot be served. It is empty if it can.
	Reason         string
	Cron, Timezone string
}

// Read finds a trigger's declaration.
func Read(t *workflow.Trigger) Declaration {
	d := Declaration{Type: t.Type()}
	switch {
	case t.ID == Chat && (d.Type == "" || d.Type == Chat):
		d.Type = Chat
	case d.Type == Scheduled:
		d.Cron, d.Timezone = t.HostText("cron"), t.HostText("timezone")
		if _, err := schedule.Parse(d.Cron, d.Timezone); err != nil {
			d.Reason = "Its " + strings.TrimPrefix(err.Error(), "the ") + "."
		}
	case d.Type != "" && d.Type != Webhook && d.Type != MCP:
		d.Reason = fmt.Sprintf("The server does not serve the type %q. It serves webhook, schedule, mcp, and the id chat.", d.Type)
	}
	return d
}

// A Deployment is a trigger's row. It exists once the trigger has been published or has had a listen window, and stays
// when the trigger is removed.
type Deployment struct {
	ID, EnvironmentID, Workflow, TriggerID string
	// Address is the unguessable part of a webhook's URL.
	Address string
	Live    bool
	// Paused keeps a schedule from firing. It survives new versions, and has no effect on other types.
	Paused bool
	Declaration
	NextAt, ListenUntil db.Time
	// HeardIn is the session that closed the last listen window.
	HeardIn string
	AgentID string
}

const selectDeployments = `SELECT id, environment_id, workflow, trigger_id, address, live, paused, type, reason, cron, timezone, next_at, listen_until, heard_in,
	(SELECT agent_id FROM environments WHERE id = environment_id) AS agent_id FROM deployments WHERE `

func newAddress() string { return strings.ToLower(rand.Text()) }

// Ensure returns a trigger's row, locked, and creates it if needed. A new row is not live, and paused applies only to a
// new row.
func Ensure(tx *db.Tx, environmentID, slug, triggerID string, paused bool) (Deployment, error) {
	err := tx.Exec(`INSERT INTO deployments (id, environment_id, workflow, trigger_id, address, live, paused, type, reason, cron, timezone, heard_in)
		VALUES ($1, $2, $3, $4, $5, 0, $6, '', '', '', '', '') ON CONFLICT DO NOTHING`, db.NewID(), environmentID, slug, triggerID, newAddress(), paused)
	if err != nil {
		return Deployment{}, err
	}
	return Lock(tx, environmentID, slug, triggerID)
}

// Lock returns a trigger's row and locks it until the transaction ends.
func Lock(tx *db.Tx, environmentID, slug, triggerID string) (Deployment, error) {
	return find(tx, environmentID, slug, triggerID, tx.ForUpdate())
}

// Find returns a trigger's row.
func Find(tx *db.Tx, environmentID, slug, triggerID string) (Deployment, error) {
	return find(tx, environmentID, slug, triggerID, "")
}

// ForFiring returns a trigger's row, and locks it only if a firing changes it. So a trigger's senders do not wait for each other.
func ForFiring(tx *db.Tx, environmentID, slug, triggerID string) (Deployment, error) {
	d, err := Find(tx, environmentID, slug, triggerID)
	if err != nil || d.Type != Scheduled && !d.Listening(tx.Now) {
		return d, err
	}
	return Lock(tx, environmentID, slug, triggerID)
}

func find(tx *db.Tx, environmentID, slug, triggerID, lock string) (Deployment, error) {
	return db.Find[Deployment](tx, problem.NotFound("trigger", slug+"/"+triggerID),
		selectDeployments+"environment_id = $1 AND workflow = $2 AND trigger_id = $3"+lock, environmentID, slug, triggerID)
}

// Declare applies a declaration. A schedule that has not changed keeps its next tick.
func (d *Deployment) Declare(declared Declaration, now db.Time) {
	if d.Declaration == declared && !d.NextAt.IsZero() {
		return
	}
	d.Declaration, d.NextAt = declared, db.Time{}
	if ticks, err := schedule.Parse(d.Cron, d.Timezone); err == nil {
		d.NextAt = db.At(ticks.Next(now.Time))
	}
}

// IsPaused reports whether the deployment is a schedule that is turned off.
func (d Deployment) IsPaused() bool { return d.Paused && d.Type == Scheduled }

// Resume turns a schedule on. Its next tick comes after now, so those that it missed never fire.
func (d *Deployment) Resume(now db.Time) {
	if d.Paused {
		d.Paused, d.NextAt = false, db.Time{}
		d.Declare(d.Declaration, now)
	}
}

// Rotate gives the webhook a new URL. The old one stops working once the row is saved.
func (d *Deployment) Rotate() { d.Address = newAddress() }

// Listening reports whether the next firing goes to the draft.
func (d Deployment) Listening(now db.Time) bool { return d.ListenUntil.After(now.Time) }

// Save stores a locked row.
func (d Deployment) Save(tx *db.Tx) error {
	if (!d.Live || d.IsPaused()) && !d.Listening(tx.Now) {
		d.NextAt = db.Time{}
	}
	if err := d.addTick(tx); err != nil {
		return err
	}
	return tx.Exec(`UPDATE deployments SET address = $2, live = $3, type = $4, reason = $5, cron = $6, timezone = $7, next_at = $8, listen_until = $9, heard_in = $10,
		paused = $11 WHERE id = $1`, d.ID, d.Address, d.Live, d.Type, d.Reason, d.Cron, d.Timezone, d.NextAt, d.ListenUntil, d.HeardIn, d.Paused)
}

// Reconcile updates a workflow's deployments to match its triggers. w is nil if the workflow is gone or does not load.
// With pauseNew, a schedule that the environment has never had starts paused.
func Reconcile(tx *db.Tx, environmentID, slug string, w *workflow.Workflow, pauseNew bool) error {
	if err := tx.Exec("UPDATE deployments SET live = 0 WHERE environment_id = $1 AND workflow = $2", environmentID, slug); err != nil {
		return err
	}
	var served []*workflow.Trigger
	if w != nil && !w.Disabled {
		served = w.Triggers
	}
	for _, trigger := range served {
		declared := Read(trigger)
		if declared.Type == "" || len(trigger.ID) > maxID || strings.ContainsRune(trigger.ID, 0) {
			continue
		}
		d, err := Ensure(tx, environmentID, slug, trigger.ID, pauseNew)
		if err != nil {
			return err
		}
		d.Live = true
		d.Declare(declared, tx.Now)
		if err := d.Save(tx); err != nil {
			return err
		}
	}
	return tx.Exec("UPDATE deployments SET next_at = NULL WHERE environment_id = $1 AND workflow = $2 AND live = 0", environmentID, slug)
}

// maxID is the length of the longest trigger id that the engine accepts.
const maxID = 1000

// List returns an environment's deployments that are live, or have had a listen window.
func List(tx *db.Tx, environmentID string) ([]Deployment, error) {
	return db.All[Deployment](tx, selectDeployments+"environment_id = $1 AND (live = 1 OR listen_until IS NOT NULL) ORDER BY workflow, trigger_id", environmentID)
}

// ByAddress finds a webhook's row.
func ByAddress(tx *db.Tx, address string) (Deployment, bool, error) {
	return db.Maybe[Deployment](tx, selectDeployments+"address = $1", address)
}

// PauseAll pauses an environment's schedules, including those that restoring an earlier version could bring back. A
// schedule with an open listen window keeps its next tick.
func PauseAll(tx *db.Tx, environmentID string) error {
	return tx.Exec(`UPDATE deployments SET paused = 1, next_at = CASE WHEN listen_until > $2 THEN next_at END WHERE environment_id = $1`, environmentID, tx.Now)
}
