package spend

import "github.com/archmax/archmax/internal/infra/db"

// An Outlook is what is known ahead of a call to a model that has no rate.
type Outlook struct {
	// Cap is the zero Cap if none covers the call.
	Cap
	// Usual is what the model's calls have cost the workflow on average. It is 0 unless the endpoint reports costs, and without a cap.
	Usual Money
}

// OutlookOf reads a call's outlook in one statement.
func OutlookOf(tx *db.Tx, c Call) (Outlook, error) {
	outlook, _, err := db.Maybe[Outlook](tx, `SELECT workflow, period, amount, per, COALESCE((SELECT CAST(SUM(d.cost) / SUM(d.calls - d.unrated) AS BIGINT) FROM spend_days d
		WHERE d.environment_id = $1 AND d.workflow = $2 AND d.model = $3 AND d.cost > 0), 0) AS usual
		FROM spend_caps WHERE environment_id = $1 AND workflow = $2 AND (per = '' OR $4 <> '') ORDER BY per LIMIT 1`, c.EnvironmentID, c.Workflow, c.Model, c.Tenant)
	return outlook, err
}
