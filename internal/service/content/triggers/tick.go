package triggers

import (
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/jobs"
)

// A Tick is the job that fires a schedule at one time. It is stale once the schedule's next time is another.
type Tick struct {
	DeploymentID string
	At           db.Time
}

// Kind implements jobs.Job.
func (Tick) Kind() string { return "tick" }

// Queue implements jobs.Job.
func (Tick) Queue() jobs.Queue { return jobs.Brief }

// Deployment returns the tick's schedule, unless the tick is stale.
func (t Tick) Deployment(tx *db.Tx) (Deployment, bool, error) {
	return db.Maybe[Deployment](tx, selectDeployments+"id = $1 AND next_at = $2", t.DeploymentID, t.At)
}

// addTick adds the job for the schedule's next time, unless the stored row has that time already.
func (d Deployment) addTick(tx *db.Tx) error {
	if d.NextAt.IsZero() {
		return nil
	}
	tick := Tick{d.ID, d.NextAt}
	if _, added, err := tick.Deployment(tx); added || err != nil {
		return err
	}
	return jobs.AddAt(tx, tick.At, tick)
}

// RestoreTicks adds the job of each schedule that has a next time.
func RestoreTicks(tx *db.Tx) error {
	ticks, err := db.All[Tick](tx, "SELECT id AS deployment_id, next_at AS at FROM deployments WHERE next_at IS NOT NULL")
	for i := 0; i < len(ticks) && err == nil; i++ {
		err = jobs.AddAt(tx, ticks[i].At, ticks[i])
	}
	return err
}
