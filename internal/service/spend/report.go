package spend

import (
	"github.com/archmax/archmax/internal/infra/db"
)

// A Total is the sum of some calls.
type Total struct {
	Calls        int64 `json:"calls"`
	Unrated      int64 `json:"unratedCalls" doc:"Their model has no rate and the endpoint reported no cost, so they are neither in usd nor capped."`
	Estimated    int64 `json:"estimatedCalls" doc:"Their usage is unknown, so they are charged their worst case."`
	InputTokens  int64 `json:"inputTokens"`
	OutputTokens int64 `json:"outputTokens"`
	Cost         Money `json:"usd"`
}

// Add adds another total to t.
func (t *Total) Add(more Total) {
	*t = Total{t.Calls + more.Calls, t.Unrated + more.Unrated, t.Estimated + more.Estimated, t.InputTokens + more.InputTokens, t.OutputTokens + more.OutputTokens, t.Cost + more.Cost}
}

// Negated gives the total that takes t back.
func (t Total) Negated() Total {
	return Total{-t.Calls, -t.Unrated, -t.Estimated, -t.InputTokens, -t.OutputTokens, -t.Cost}
}

// A Line is one day's calls of one workflow to one model.
type Line struct {
	Day, Workflow, Model string
	Total
}

const sums = `CAST(SUM(calls) AS BIGINT) AS calls, CAST(SUM(unrated) AS BIGINT) AS unrated, CAST(SUM(estimated) AS BIGINT) AS estimated,
	CAST(SUM(input_tokens) AS BIGINT) AS input_tokens, CAST(SUM(output_tokens) AS BIGINT) AS output_tokens, CAST(SUM(cost) AS BIGINT) AS cost`

// Lines returns an environment's spending between two days, both included.
func Lines(tx *db.Tx, environmentID, from, to string) ([]Line, error) {
	return db.All[Line](tx, "SELECT day, workflow, model, "+sums+" FROM spend_days WHERE environment_id = $1 AND day >= $2 AND day <= $3 GROUP BY day, workflow, model", environmentID, from, to)
}

// A TenantLine is the calls of one tenant's sessions.
type TenantLine struct {
	Tenant string
	Total
}

// TenantLines returns the part of [Lines] that tenants have spent.
func TenantLines(tx *db.Tx, environmentID, from, to string) ([]TenantLine, error) {
	return db.All[TenantLine](tx, "SELECT tenant, "+sums+" FROM tenant_spend WHERE environment_id = $1 AND day >= $2 AND day <= $3 GROUP BY tenant", environmentID, from, to)
}
