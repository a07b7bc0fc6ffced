package sessions

import (
	"cmp"

	"github.com/archmax/archmax/internal/infra/db"
)

// selectThreads goes through the sessions that an actor opened, since webhooks may have opened far more.
// The conditions on the firing are those of its partial index, and CROSS keeps SQLite from turning the join round.
const selectThreads = "SELECT " + rowColumns + ` FROM (SELECT session_id FROM firings WHERE number = 1 AND actor <> 'webhook' AND actor <> 'schedule' AND actor = $4) opened
	CROSS JOIN sessions WHERE id = session_id AND environment_id = $1 AND thread IS NOT NULL AND tenant = $5 AND mode = '` + Production + `'
	AND session_id < $2 ORDER BY session_id DESC LIMIT $3`

// Threads lists, newest first, the production sessions with a thread that a member or a tenant opened.
func Threads(tx *db.Tx, environmentID, actor, tenant string, c db.Cursor) (db.Page[Row], error) {
	rows, err := db.All[Row](tx, selectThreads, environmentID, cmp.Or(c.After, "~"), c.Fetch(), actor, tenant)
	return db.PageOf(c, rows, func(r Row) string { return r.ID }), err
}
