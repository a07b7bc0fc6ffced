// Package triggers keeps the deployments: the triggers of an environment's current
// version that the server listens or keeps time for.
package triggers

import (
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// The types that are served. Chat is also the id of its trigger.
const (
	Webhook   = "webhook"
	Scheduled = "schedule"
	Chat      = "chat"
	MCP       = "mcp"
)

// A Declaration is what a trigger asks of the server. Without a Type it asks nothing.
type Declaration struct {
	Type string
	// Reason is why it is not served, if it is not.
	Reason         string
	Cron, Timezone string
}

// Read finds a trigger's declaration.
func Read(t *workflow.Trigger) Declaration {
	text := func(key string) string {
		if t.Host[key] == nil {
			return ""
		}
		return fmt.Sprintf("%.200s", strings.TrimSpace(strings.ReplaceAll(fmt.Sprint(t.Host[key]), "\x00", "")))
	}
	d := Declaration{Type: strings.ToLower(text("type"))}
	switch {
	case t.ID == Chat && (d.Type == "" || d.Type == Chat):
		d.Type = Chat
	case d.Type == Scheduled:
		d.Cron, d.Timezone = text("cron"), text("timezone")
		if _, err := ParseSchedule(d.Cron, d.Timezone); err != nil {
			d.Reason = "Its " + strings.TrimPrefix(err.Error(), "the ") + "."
		}
	case d.Type != "" && d.Type != Webhook && d.Type != MCP:
		d.Reason = fmt.Sprintf("The server does not serve the type %q. It serves webhook, schedule, mcp, and the id chat.", d.Type)
	}
	return d
}

// A Deployment is a trigger that is, or once was, in the current version, or that was listened to.
type Deployment struct {
	ID, EnvironmentID, Workflow, TriggerID string
	// Address is the unguessable part of a webhook's URL.
	Address string
	Live    bool
	// Paused keeps a schedule from firing. It outlasts every version, and means nothing for other types.
	Paused bool
	Declaration
	NextAt, ListenUntil db.Time
	// HeardIn is the session that closed the last listen window.
	HeardIn string
	AgentID string
}

const selectDeployments = `SELECT id, environment_id, workflow, trigger_id, address, live, paused, type, reason, cron, timezone, next_at, listen_until, heard_in,
	(SELECT agent_id FROM environments WHERE id = environment_id) FROM deployments WHERE `

func newAddress() string { return strings.ToLower(rand.Text()) }

// Ensure gives a trigger's row, which is not live if it is new. paused is for a new row.
func Ensure(tx *db.Tx, environmentID, slug, triggerID string, paused bool) (Deployment, error) {
	err := tx.Exec(`INSERT INTO deployments (id, environment_id, workflow, trigger_id, address, live, paused, type, reason, cron, timezone, heard_in)
		VALUES ($1, $2, $3, $4, $5, 0, $6, '', '', '', '', '') ON CONFLICT DO NOTHING`, db.NewID(), environmentID, slug, triggerID, newAddress(), paused)
	if err != nil {
		return Deployment{}, err
	}
	return Lock(tx, environmentID, slug, triggerID)
}

// Lock finds a trigger's row for a write.
func Lock(tx *db.Tx, environmentID, slug, triggerID string) (Deployment, error) {
	return db.Find[Deployment](tx, problem.NotFound("trigger", slug+"/"+triggerID),
		selectDeployments+"environment_id = $1 AND workflow = $2 AND trigger_id = $3"+tx.ForUpdate(), environmentID, slug, triggerID)
}

// Declare takes on a declaration. A schedule that stays the same keeps its next tick.
func (d *Deployment) Declare(declared Declaration, now db.Time) {
	if d.Declaration == declared && !d.NextAt.IsZero() {
		return
	}
	d.Declaration, d.NextAt = declared, db.Time{}
	if schedule, err := ParseSchedule(d.Cron, d.Timezone); err == nil {
		d.NextAt = db.At(schedule.Next(now.Time))
	}
}

// IsPaused reports whether it is a schedule that is turned off.
func (d Deployment) IsPaused() bool { return d.Paused && d.Type == Scheduled }

// Resume turns a schedule on. Its next tick comes after now, so those that it missed never fire.
func (d *Deployment) Resume(now db.Time) {
	if d.Paused {
		d.Paused, d.NextAt = false, db.Time{}
		d.Declare(d.Declaration, now)
	}
}

// Rotate ends the webhook's URL.
func (d *Deployment) Rotate() { d.Address = newAddress() }

// Listening reports whether the next firing goes to the draft.
func (d Deployment) Listening(now db.Time) bool { return d.ListenUntil.After(now.Time) }

// Save stores a locked row.
func (d Deployment) Save(tx *db.Tx) error {
	if (!d.Live || d.IsPaused()) && !d.Listening(tx.Now) {
		d.NextAt = db.Time{}
	}
	return tx.Exec(`UPDATE deployments SET address = $2, live = $3, type = $4, reason = $5, cron = $6, timezone = $7, next_at = $8, listen_until = $9, heard_in = $10,
		paused = $11 WHERE id = $1`, d.ID, d.Address, d.Live, d.Type, d.Reason, d.Cron, d.Timezone, d.NextAt, d.ListenUntil, d.HeardIn, d.Paused)
}

// Reconcile makes a workflow's deployments those that it declares. w is nil if it is gone or does not load.
// With pauseNew, a schedule that the environment has never had starts paused.
func Reconcile(tx *db.Tx, environmentID, slug string, w *workflow.Workflow, pauseNew bool) error {
	if err := tx.Exec("UPDATE deployments SET live = 0 WHERE environment_id = $1 AND workflow = $2", environmentID, slug); err != nil {
		return err
	}
	for i := 0; w != nil && !w.Disabled && i < len(w.Triggers); i++ {
		declared := Read(w.Triggers[i])
		if declared.Type == "" || len(w.Triggers[i].ID) > maxID || strings.ContainsRune(w.Triggers[i].ID, 0) {
			continue
		}
		d, err := Ensure(tx, environmentID, slug, w.Triggers[i].ID, pauseNew)
		if d.Live = true; err == nil {
			d.Declare(declared, tx.Now)
			err = d.Save(tx)
		}
		if err != nil {
			return err
		}
	}
	return tx.Exec("UPDATE deployments SET next_at = NULL WHERE environment_id = $1 AND workflow = $2 AND live = 0", environmentID, slug)
}

// maxID is the longest id that the engine fires.
const maxID = 1000

// List gives those of an environment that are live, or have had a listen window.
func List(tx *db.Tx, environmentID string) ([]Deployment, error) {
	return db.All[Deployment](tx, selectDeployments+"environment_id = $1 AND (live = 1 OR listen_until IS NOT NULL) ORDER BY workflow, trigger_id", environmentID)
}

// ByAddress finds a webhook's row.
func ByAddress(tx *db.Tx, address string) (Deployment, bool, error) {
	return db.Maybe[Deployment](tx, selectDeployments+"address = $1", address)
}

// Due lists the schedules whose tick has come.
func Due(tx *db.Tx) ([]Deployment, error) {
	return db.All[Deployment](tx, selectDeployments+"next_at IS NOT NULL AND next_at <= $1 ORDER BY next_at LIMIT 1000", tx.Now)
}

// PauseAll pauses an environment's schedules, and those that an earlier version could bring back.
// A tick that is due to a listen window stays.
func PauseAll(tx *db.Tx, environmentID string) error {
	return tx.Exec(`UPDATE deployments SET paused = 1, next_at = CASE WHEN listen_until > $2 THEN next_at END WHERE environment_id = $1`, environmentID, tx.Now)
}
