package spend

import (
	"time"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
)

// A Cap limits what a workflow's sessions spend. The zero Cap means no limit.
type Cap struct {
	Workflow string `json:"workflow"`
	Period   string `json:"period" enum:"day,month,session"`
	Amount   Money  `json:"usd"`
}

// The periods that a cap can cover. Days and months are in UTC.
const (
	Day     = "day"
	Month   = "month"
	Session = "session"
)

const selectCaps = "SELECT workflow, period, amount FROM spend_caps WHERE environment_id = $1"

// Caps lists an environment's caps.
func Caps(tx *db.Tx, environmentID string) ([]Cap, error) {
	return db.All[Cap](tx, selectCaps, environmentID)
}

// LockCap returns a workflow's cap and locks it until the transaction ends. It returns the zero Cap if there is none.
func LockCap(tx *db.Tx, environmentID, workflow string) (Cap, error) {
	c, _, err := db.Maybe[Cap](tx, selectCaps+" AND workflow = $2"+tx.ForUpdate(), environmentID, workflow)
	return c, err
}

// Set stores or replaces the cap.
func (c Cap) Set(tx *db.Tx, environmentID string) error {
	tx.Notify(RoomChanged, capKey(environmentID, c.Workflow))
	return tx.Exec(`INSERT INTO spend_caps (environment_id, workflow, period, amount) VALUES ($1, $2, $3, $4)
		ON CONFLICT (environment_id, workflow) DO UPDATE SET period = $3, amount = $4`, environmentID, c.Workflow, c.Period, int64(c.Amount))
}

// RemoveCap deletes a workflow's cap. It fails with a problem if there is none.
func RemoveCap(tx *db.Tx, environmentID, workflow string) error {
	tx.Notify(RoomChanged, capKey(environmentID, workflow))
	return tx.Change(problem.NotFound("cap", workflow), "DELETE FROM spend_caps WHERE environment_id = $1 AND workflow = $2", environmentID, workflow)
}

// Span returns the start and the end of the day or month that contains now. Both are zero for a cap per session.
func (c Cap) Span(now time.Time) (start, end time.Time) {
	switch year, month, day := now.UTC().Date(); c.Period {
	case Day:
		start = time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
		return start, start.AddDate(0, 0, 1)
	case Month:
		start = time.Date(year, month, 1, 0, 0, 0, 0, time.UTC)
		return start, start.AddDate(0, 1, 0)
	}
	return start, end
}
