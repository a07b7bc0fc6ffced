package sessions

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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

// A Condition is SQL about a row of sessions, with a question mark for each of its arguments.
type Condition struct {
	SQL  string
	Args []any
}

const isListed = "mode NOT IN ('" + Evaluating + "', '" + erasing + "')"

// List returns the matching sessions of a page, newest first, and one more if there is a next page.
func List(tx *db.Tx, environmentID string, f Filter, c db.Cursor, more ...Condition) ([]Row, error) {
	query, args := f.query(environmentID, c, more...)
	return db.All[Row](tx, query, args...)
}

// ListAmong returns the newest matching sessions among those with some ids.
func ListAmong(tx *db.Tx, environmentID string, ids []string, f Filter, most int, more ...Condition) ([]Row, error) {
	among, list := tx.Among("id", ids)
	query, args := where(selectRows+" WHERE "+among+" AND environment_id || '' = $2 AND "+isListed, []any{list, environmentID, most}, append(f.conditions(environmentID, nil), more...))
	return db.All[Row](tx, query+" ORDER BY id || '' DESC LIMIT $3", args...)
}

// narrowest picks the index that is likely to hold the fewest sessions. It returns the
// condition that a partial index needs to see, and the columns that the index is searched by.
func (f Filter) narrowest() (partial string, columns []string) {
	switch {
	case f.Flagged:
		return "", nil // Its own condition is that of its index.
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
func (f Filter) query(environmentID string, c db.Cursor, more ...Condition) (query string, args []any) {
	partial, indexed := f.narrowest()
	query, args = where(selectRows+" WHERE environment_id IN ($1, $1) AND "+isListed+partial,
		[]any{environmentID, cmp.Or(c.After, "~"), c.Fetch()}, append(f.conditions(environmentID, indexed), more...))
	return query + " AND id < $2 ORDER BY environment_id DESC, id DESC LIMIT $3", args
}

// conditions lets the database use an index only for the given columns.
func (f Filter) conditions(environmentID string, indexed []string) (all []Condition) {
	for _, match := range [][2]string{{"tenant", f.Tenant}, {"workflow", f.Workflow}, {"mode", f.Mode}, {"status", f.Status}} {
		column, wanted := match[0], match[1]
		if !slices.Contains(indexed, column) {
			column += " || ''" // no index has this
		}
		if wanted != "" {
			all = append(all, Condition{column + " = ?", []any{wanted}})
		}
	}
	if f.Flagged {
		all = append(all, Condition{SQL: "unknown_effects > 0"})
	}
	if f.StartedBy != "" {
		all = append(all, Condition{"id IN (SELECT session_id FROM started_sessions WHERE starter_id = (SELECT id FROM sessions WHERE environment_id = ? AND name = ?))", []any{environmentID, f.StartedBy}})
	}
	return all
}

func where(query string, args []any, conditions []Condition) (string, []any) {
	for _, c := range conditions {
		for _, arg := range c.Args {
			args = append(args, arg)
			c.SQL = strings.Replace(c.SQL, "?", fmt.Sprint("$", len(args)), 1)
		}
		query += " AND " + c.SQL
	}
	return query, args
}
