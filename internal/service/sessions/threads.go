package sessions

import "github.com/archmax/archmax/internal/infra/db"

// Threads lists, newest first, the production sessions with a thread that an actor opened.
func Threads(tx *db.Tx, environmentID, actor string, c db.Cursor) (db.Page[Row], error) {
	const opener = "(SELECT actor FROM firings WHERE session_id = sessions.id AND number = 1)"
	return db.Newest(tx, c, func(r Row) string { return r.ID }, selectRows+" WHERE environment_id = $1 AND thread IS NOT NULL AND tenant = ''", environmentID,
		db.Match{Column: "mode", Value: Production}, db.Match{Column: opener, Value: actor})
}
