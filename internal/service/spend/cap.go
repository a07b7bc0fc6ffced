// Package spend records what model calls cost, and enforces spending caps. The most that a call can cost is reserved
// before it is made, so concurrent calls cannot exceed a cap together.
package spend

import (
	"encoding/json"
	"math"
	"time"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
)

// Money is in billionths of a dollar, so that sums are exact. As JSON it is dollars.
type Money int64

// mostUSD keeps sums far from overflowing.
const mostUSD = 1e8

// USD converts dollars to Money, rounding to the nearest billionth.
func USD(dollars float64) Money { return Money(math.Round(min(dollars, mostUSD) * 1e9)) }

// Dollars converts the amount for display.
func (m Money) Dollars() float64 { return float64(m) / 1e9 }

// MarshalJSON implements json.Marshaler.
func (m Money) MarshalJSON() ([]byte, error) { return json.Marshal(m.Dollars()) }

// The periods, in UTC.
const (
	Day     = "day"
	Month   = "month"
	Session = "session"
)

// A Cap bounds what a workflow's sessions spend. The zero Cap is none.
type Cap struct {
	Workflow string `json:"workflow"`
	Period   string `json:"period" enum:"day,month,session"`
	Amount   Money  `json:"usd"`
}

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
	return tx.Exec(`INSERT INTO spend_caps (environment_id, workflow, period, amount) VALUES ($1, $2, $3, $4)
		ON CONFLICT (environment_id, workflow) DO UPDATE SET period = $3, amount = $4`, environmentID, c.Workflow, c.Period, int64(c.Amount))
}

// RemoveCap deletes a workflow's cap. It fails with a problem if there is none.
func RemoveCap(tx *db.Tx, environmentID, workflow string) error {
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
