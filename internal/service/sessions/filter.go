package sessions

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/session"
)

// A Filter selects sessions. An empty field matches everything.
type Filter struct {
	Workflow, Mode, Status, Tenant string
	// Flagged keeps only the sessions that have a call with an unknown effect.
	Flagged bool
	// StartedBy is the name of the session that has started them.
	StartedBy string
}

// List returns the matching sessions, newest first.
func List(tx *db.Tx, environmentID string, f Filter, c db.Cursor) (db.Page[Row], error) {
	query, args := f.query(environmentID, c)
	rows, err := db.All[Row](tx, query, args...)
	return db.PageOf(c, rows, func(r Row) string { return r.ID }), err
}

// narrowest picks the index that is likely to hold the fewest sessions. It returns the
// condition that a partial index needs to see, and the columns that the index is searched by.
func (f Filter) narrowest() (partial string, columns []string) {
	switch {
	case f.Flagged:
		return " AND unknown_effects > 0", nil
	case f.Tenant != "":
		return " AND tenant <> ''", []string{"tenant"}
	case f.Mode == Testing:
		return " AND mode = '" + Testing + "'", nil
	case f.Status == "":
		return "", []string{"workflow"}
	case f.Workflow == "" || f.Status == string(session.Running):
		return "", []string{"status"}
	}
	return " AND status <> '' AND status <> 'running'", []string{"workflow", "status"}
}

// query steers the database to that index, since one plan serves all values and cannot know which are rare. PostgreSQL would
// walk the primary key, in the hope of meeting enough matches soon. With the IN, only the environment's indexes have the order.
func (f Filter) query(environmentID string, c db.Cursor) (query string, args []any) {
	partial, indexed := f.narrowest()
	query, args = selectRows+" WHERE environment_id IN ($1, $1) AND mode NOT IN ('"+Evaluating+"', '"+erasing+"')"+partial, []any{environmentID, cmp.Or(c.After, "~"), c.Fetch()}
	for _, match := range [][2]string{{"tenant", f.Tenant}, {"workflow", f.Workflow}, {"mode", f.Mode}, {"status", f.Status}} {
		column, wanted := match[0], match[1]
		if wanted == "" {
			continue
		}
		if !slices.Contains(indexed, column) {
			column += " || ''" // no index has this
		}
		args = append(args, wanted)
		query += fmt.Sprintf(" AND %s = $%d", column, len(args))
	}
	if f.StartedBy != "" {
		args = append(args, f.StartedBy)
		query += fmt.Sprintf(" AND id IN (SELECT session_id FROM started_sessions WHERE starter_id = (SELECT id FROM sessions WHERE environment_id = $1 AND name = $%d))", len(args))
	}
	return query + " AND id < $2 ORDER BY environment_id DESC, id DESC LIMIT $3", args
}
