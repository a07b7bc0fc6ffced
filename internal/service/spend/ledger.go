package spend

import (
	"time"

	"github.com/archmax/archmax/internal/infra/db"
)

// A Call is one request to a model. Workflow is the workflow of the root session.
type Call struct {
	ID, EnvironmentID, Workflow, SessionID string
	// Fence identifies the session lease that the call was made under.
	Fence                     int64
	Model, Day, State         string
	Cost                      Money
	InputTokens, OutputTokens int64
}

// The ways in which a call is settled.
const (
	Measured = "measured"
	// Estimated means that the call's usage is unknown, so it is charged the most that it can have cost.
	Estimated = "estimated"
	// Unrated means that the model has no known price.
	Unrated = "unrated"
)

// A Shortfall says that a call would exceed a cap.
type Shortfall struct {
	Cap
	// ForNow means that it may fit once the calls in flight are settled.
	ForNow bool
}

// Reserve stores a call whose Cost is the most that it can cost. If that would exceed the cap, it stores nothing and
// returns a Shortfall.
func Reserve(tx *db.Tx, c *Call) (*Shortfall, error) {
	limit, err := LockCap(tx, c.EnvironmentID, c.Workflow)
	if err != nil {
		return nil, err
	}
	if limit.Period != "" {
		spent, reserved, err := limit.used(tx, c)
		if err != nil {
			return nil, err
		}
		if spent+reserved+c.Cost > limit.Amount {
			return &Shortfall{Cap: limit, ForNow: spent+c.Cost <= limit.Amount}, nil
		}
	}
	c.State = "reserved"
	return nil, c.insert(tx)
}

// used returns what counts against the cap. It reads both sums in one statement, because settling a call moves an amount
// from one to the other.
func (c Cap) used(tx *db.Tx, call *Call) (spent, reserved Money, err error) {
	const sum = "SELECT CAST(COALESCE(SUM(cost), 0) AS BIGINT) FROM "
	start, _ := c.Span(tx.Now.Time)
	const sinceDay = " WHERE environment_id = $1 AND workflow = $2 AND day >= $3"
	query, since := "SELECT ("+sum+"spend_days"+sinceDay+") AS spent, ("+sum+"spend_calls"+sinceDay+" AND state = 'reserved') AS reserved", start.Format(time.DateOnly)
	if c.Period == Session {
		const ofSession = sum + "spend_calls WHERE environment_id = $1 AND workflow = $2 AND session_id = $3 AND state "
		query, since = "SELECT ("+ofSession+"<> 'reserved') AS spent, ("+ofSession+"= 'reserved') AS reserved", call.SessionID
	}
	sums, err := db.Get[struct{ Spent, Reserved Money }](tx, query, call.EnvironmentID, call.Workflow, since)
	return sums.Spent, sums.Reserved, err
}

func (c *Call) insert(tx *db.Tx) error {
	c.ID, c.Day = db.NewID(), tx.Now.Format(time.DateOnly)
	return tx.Exec(`INSERT INTO spend_calls (id, environment_id, workflow, session_id, fence, model, day, state, cost, input_tokens, output_tokens)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)`, c.ID, c.EnvironmentID, c.Workflow, c.SessionID, c.Fence, c.Model, c.Day, c.State, int64(c.Cost), c.InputTokens, c.OutputTokens)
}

// Settle records what a call cost. If a reserved call is settled twice, only the first time counts.
func (c Call) Settle(tx *db.Tx) (err error) {
	settled := true
	if c.ID == "" {
		err = c.insert(tx)
	} else {
		settled, err = tx.Affect("UPDATE spend_calls SET state = $2, cost = $3, input_tokens = $4, output_tokens = $5 WHERE id = $1 AND state = 'reserved'",
			c.ID, c.State, int64(c.Cost), c.InputTokens, c.OutputTokens)
	}
	if err != nil || !settled {
		return err
	}
	return tx.Exec(`INSERT INTO spend_days AS d (environment_id, workflow, day, model, calls, unrated, estimated, input_tokens, output_tokens, cost)
		VALUES ($1, $2, $3, $4, 1, $5, $6, $7, $8, $9) ON CONFLICT (environment_id, workflow, day, model) DO UPDATE SET calls = d.calls + 1,
		unrated = d.unrated + $5, estimated = d.estimated + $6, input_tokens = d.input_tokens + $7, output_tokens = d.output_tokens + $8, cost = d.cost + $9`,
		c.EnvironmentID, c.Workflow, c.Day, c.Model, c.State == Unrated, c.State == Estimated, c.InputTokens, c.OutputTokens, int64(c.Cost))
}

// Drop deletes the reservation of a call that the model did not serve.
func (c Call) Drop(tx *db.Tx) error {
	return tx.Exec("DELETE FROM spend_calls WHERE id = $1 AND state = 'reserved'", c.ID)
}

// Orphans lists the reserved calls whose session lease has ended. They are marked Estimated, so settling them charges
// the full reservation.
func Orphans(tx *db.Tx) ([]Call, error) {
	return db.All[Call](tx, `SELECT id, environment_id, workflow, session_id, fence, model, day, '`+Estimated+`' AS state, cost FROM spend_calls c WHERE c.state = 'reserved'
		AND NOT EXISTS (SELECT 1 FROM sessions s WHERE s.id = c.session_id AND s.fence = c.fence AND s.node_id IN `+tx.LiveNodes()+")")
}
