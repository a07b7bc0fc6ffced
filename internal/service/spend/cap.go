package spend

import (
	"fmt"
	"strconv"
	"time"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
)

// A Cap limits what a workflow's sessions spend.
type Cap struct {
	Workflow string `json:"workflow"`
	Period   string `json:"period" enum:"day,month,session"`
	Amount   Money  `json:"usd"`
	Per      string `json:"per,omitempty" enum:"tenant" doc:"With tenant, each tenant may spend this much."`
}

// PerTenant is the Per of a cap that each tenant has alone. It does not cover sessions without a tenant.
const PerTenant = "tenant"

func (c Cap) String() string {
	words := fmt.Sprintf("$%s a %s", strconv.FormatFloat(c.Amount.Dollars(), 'f', -1, 64), c.Period)
	if c.Per == PerTenant {
		words += " for each tenant"
	}
	return words
}

func (c Cap) covers(call *Call) bool { return c.Per == "" || call.Tenant != "" }

// The periods that a cap can cover. Days and months are in UTC.
const (
	Day     = "day"
	Month   = "month"
	Session = "session"
)

const selectCaps = "SELECT workflow, period, amount, per FROM spend_caps WHERE environment_id = $1"

// Caps lists an environment's caps.
func Caps(tx *db.Tx, environmentID string) ([]Cap, error) {
	return db.All[Cap](tx, selectCaps, environmentID)
}

// LockCaps returns a workflow's caps, and locks them until the transaction ends.
func LockCaps(tx *db.Tx, environmentID, workflow string) ([]Cap, error) {
	return db.All[Cap](tx, selectCaps+" AND workflow = $2 ORDER BY per DESC"+tx.ForUpdate(), environmentID, workflow)
}

// Set stores or replaces the cap.
func (c Cap) Set(tx *db.Tx, environmentID string) error {
	tx.Notify(RoomChanged, capKey(environmentID, c.Workflow))
	return tx.Exec(`INSERT INTO spend_caps (environment_id, workflow, period, amount, per) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (environment_id, workflow, per) DO UPDATE SET period = $3, amount = $4`, environmentID, c.Workflow, c.Period, int64(c.Amount), c.Per)
}

// RemoveCap deletes one of a workflow's caps. It fails with a problem if there is none.
func RemoveCap(tx *db.Tx, environmentID, workflow, per string) error {
	tx.Notify(RoomChanged, capKey(environmentID, workflow))
	return tx.Change(problem.NotFound("cap", workflow), "DELETE FROM spend_caps WHERE environment_id = $1 AND workflow = $2 AND per = $3", environmentID, workflow, per)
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
