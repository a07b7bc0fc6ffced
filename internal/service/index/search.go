package index

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/sessions"
)

const (
	// window is how many sessions are looked at in one statement.
	window = 300
	// fewMatches in a window mean that the words are rare.
	fewMatches = 3
)

// List returns the matching sessions, newest first.
func (s Search) List(tx *db.Tx, at db.Cursor) (db.Page[sessions.Row], error) {
	rowID := func(r sessions.Row) string { return r.ID }
	ids, err := s.idRange(tx)
	if err != nil {
		return db.Page[sessions.Row]{}, err
	}
	at.After = min(cmp.Or(at.After, ids.Before), ids.Before)
	conditions, candidates := s.conditions(ids.First), s.candidates(tx, idRange{ids.First, at.After})
	if candidates == nil {
		rows, err := sessions.List(tx, s.environmentID, s.filter, at, append(conditions, s.wordConditions()...)...)
		return db.PageOf(at, rows, rowID), err
	}
	var rows []sessions.Row
	for some, err := range candidates {
		var found []sessions.Row
		if err == nil && len(some) > 0 {
			found, err = sessions.ListAmong(tx, s.environmentID, some, s.filter, at.Fetch()-len(rows), conditions...)
		}
		if rows = append(rows, found...); err != nil || len(rows) > at.Limit {
			return db.PageOf(at, rows, rowID), err
		}
	}
	return db.PageOf(at, rows, rowID), nil
}

// An idRange has the ids from First on that are less than Before.
type idRange struct{ First, Before string }

// idRange narrows a search by time or by version to the ids that such sessions have. An id alone
// does not tell when its session opened, since it is made by the machine's clock and not the database's.
func (s Search) idRange(tx *db.Tx) (idRange, error) {
	if s.from.IsZero() && s.until.IsZero() && s.commit == "" {
		return idRange{"", "~"}, nil
	}
	lastDay := "~"
	if !s.until.IsZero() {
		lastDay = s.until.Add(-time.Nanosecond).Format(time.DateOnly)
	}
	return db.Get[idRange](tx, `SELECT COALESCE(MIN(first_id), '~') AS first, COALESCE(MAX(last_id) || '~', '~') AS before FROM session_days
		WHERE environment_id = $1 AND day >= $2 AND day <= $3 AND $4 IN ('', commit_id)`, s.environmentID, s.from.Format(time.DateOnly), lastDay, s.commit)
}

// conditions gives all of the search that its filter and its words do not cover.
func (s Search) conditions(firstID string) []sessions.Condition {
	const indexed = " (SELECT 1 FROM session_index i WHERE i.session_id = sessions.id AND "
	all := slices.Clone(s.also)
	add := func(wanted bool, sql string, arg any) {
		if wanted {
			all = append(all, sessions.Condition{SQL: sql, Args: []any{arg}})
		}
	}
	add(firstID != "", "id >= ?", firstID)
	add(!s.from.IsZero(), "created_at >= ?", db.At(s.from))
	add(!s.until.IsZero(), "created_at < ?", db.At(s.until))
	add(s.commit != "", "commit_id = ?", s.commit)
	// With the OFFSET, PostgreSQL looks each row up, in place of reading all of the index that matches.
	add(s.trigger != "", "EXISTS"+indexed+"trigger_id = ? LIMIT 1 OFFSET 0)", s.trigger)
	add(s.code != "", "EXISTS"+indexed+"code = ? LIMIT 1 OFFSET 0)", s.code)
	add(s.notCancelled, "NOT EXISTS"+indexed+"code = ? LIMIT 1 OFFSET 0)", session.CodeCancelled)
	return all
}

func (s Search) wordConditions() []sessions.Condition {
	return lists.Map(s.words, func(word string) sessions.Condition {
		return sessions.Condition{SQL: "(SELECT words LIKE ? FROM session_words w WHERE w.session_id = sessions.id)", Args: []any{"% " + word + " %"}}
	})
}

// candidates yields, newest first, the ids of sessions that may match. It is nil if the filter's own index is likely to be narrower.
func (s Search) candidates(tx *db.Tx, ids idRange) iter.Seq2[[]string, error] {
	const byColumn = "SELECT session_id FROM session_index WHERE environment_id IN ($1, $1) AND %s AND session_id >= $3 AND session_id < $4 ORDER BY environment_id DESC, %s DESC, session_id DESC LIMIT $5"
	switch f := s.filter; {
	case f.Flagged || f.Tenant != "" || f.StartedBy != "":
	case len(s.words) > 0:
		return s.withWords(tx, ids)
	case s.code != "":
		return inWindows(tx, fmt.Sprintf(byColumn, "code <> '' AND code = $2", "code"), s.environmentID, s.code, ids)
	case s.trigger != "" && (f.Status == "" || f.Status == string(session.Completed)):
		return inWindows(tx, fmt.Sprintf(byColumn, "trigger_id = $2", "trigger_id"), s.environmentID, s.trigger, ids)
	}
	return nil
}

// firstWindow is small, since the first candidates mostly fill a page.
const firstWindow = 100

// inWindows pages through a query of ids, whose arguments are the environment, what is wanted, the range and the limit.
func inWindows(tx *db.Tx, query, environmentID, wanted string, ids idRange) iter.Seq2[[]string, error] {
	return func(yield func([]string, error) bool) {
		for size := firstWindow; ; size = window {
			found, err := db.All[string](tx, query, environmentID, wanted, ids.First, ids.Before, size)
			if !yield(found, err) || len(found) < size {
				return
			}
			ids.Before = found[size-1]
		}
	}
}

// withWords goes through the newest sessions for as long as many of them match, and then asks the full-text
// index for the rest. That index gives all matches at once and in no order, which is quick only for rare words.
func (s Search) withWords(tx *db.Tx, ids idRange) iter.Seq2[[]string, error] {
	return func(yield func([]string, error) bool) {
		for {
			matches, last, err := s.scanWindow(tx, ids)
			if !yield(matches, err) || last == "" {
				return
			}
			if ids.Before = last; len(matches) < fewMatches {
				break
			}
		}
		const rest = "SELECT session_id FROM found WHERE environment_id = $1 AND session_id >= $3 AND session_id < $4 ORDER BY session_id DESC LIMIT $5"
		inWindows(tx, "WITH found AS MATERIALIZED ("+tx.Dialect(
			"SELECT $1 AS environment_id, session_id FROM session_numbers WHERE number IN (SELECT rowid FROM session_search WHERE session_search MATCH $2)",
			"SELECT environment_id, session_id FROM session_words WHERE array_to_tsvector(string_to_array(trim(words), ' ')) @@ CAST($2 AS tsquery)",
		)+") "+rest, s.environmentID, strings.Join(s.words, tx.Dialect(" ", " & ")), ids)(yield)
	}
}

// scanWindow gives the matches among the newest sessions of a range. last is the oldest that it saw, or empty if there are no more.
func (s Search) scanWindow(tx *db.Tx, ids idRange) (matches []string, last string, err error) {
	args, tests := []any{s.environmentID, ids.First, ids.Before, window}, []string{}
	for _, word := range s.words {
		args = append(args, "% "+word+" %")
		tests = append(tests, fmt.Sprint("words LIKE $", len(args)))
	}
	rows, err := db.All[struct {
		SessionID string
		Matches   bool
	}](tx, "SELECT session_id, "+strings.Join(tests, " AND ")+` AS matches FROM session_words
		WHERE environment_id IN ($1, $1) AND session_id >= $2 AND session_id < $3 ORDER BY environment_id DESC, session_id DESC LIMIT $4`, args...)
	for _, row := range rows {
		if row.Matches {
			matches = append(matches, row.SessionID)
		}
	}
	if len(rows) == window {
		last = rows[window-1].SessionID
	}
	return matches, last, err
}

// A Description is what the index adds to a session's row in a list.
type Description struct {
	SessionID, TriggerID, About string
	WorkedMS                    int64 `db:"worked_ms"`
}

// Describe gives the descriptions of sessions by their rows' ids. One that is not indexed yet has none.
func Describe(tx *db.Tx, rows ...sessions.Row) (map[string]Description, error) {
	among, list := tx.Among("session_id", lists.Map(rows, func(r sessions.Row) string { return r.ID }))
	all := map[string]Description{}
	return all, db.Each(tx, func(d Description) error {
		all[d.SessionID] = d
		return nil
	}, "SELECT session_id, trigger_id, about, worked_ms FROM session_index WHERE "+among, list)
}
