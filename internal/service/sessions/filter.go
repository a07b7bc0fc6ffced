package sessions

import "github.com/archmax/archmax/internal/infra/db"

// A Filter selects sessions. An empty field matches everything.
type Filter struct {
	Workflow, Mode, Status, Tenant string
	// Flagged keeps only the sessions that have a call with an unknown effect.
	Flagged bool
}

// List returns the matching sessions, newest first.
func List(tx *db.Tx, environmentID string, f Filter, c db.Cursor) (db.Page[Row], error) {
	query := selectRows + " WHERE environment_id = $1 AND mode <> '" + Evaluating + "'"
	if f.Tenant != "" {
		query += " AND tenant <> ''" // which lets the partial index serve
	}
	if f.Flagged {
		query += " AND unknown_effects > 0"
	}
	return db.Newest(tx, c, func(r Row) string { return r.ID }, query, environmentID, db.Match{Column: "tenant", Value: f.Tenant},
		db.Match{Column: "workflow", Value: f.Workflow}, db.Match{Column: "mode", Value: f.Mode}, db.Match{Column: "status", Value: f.Status})
}
