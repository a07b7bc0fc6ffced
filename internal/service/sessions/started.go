package sessions

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
)

// StartActor is the actor of the firing that opens a started session.
const StartActor = "start"

// nanosPerDollar is the unit in which the cost of a started session is summed.
const nanosPerDollar = 1e9

// WasStarted reports whether another session has started this one.
func (r Row) WasStarted() bool { return r.BatchID != "" }

// StartedName names the session that a workflow gets when this one starts it for a key. Testing sessions and each
// tenant have keys of their own.
func (r Row) StartedName(workflow, key string) string {
	if r.Mode == Production && r.Tenant == "" {
		return session.StartedID(workflow, key)
	}
	return session.StartedID(workflow, key, r.Mode, r.Tenant)
}

// StarterOf returns the id of the row that has started the session with a name, or "" if its key is unused. In
// production a key stays used when its session is deleted, so that tidying up cannot have an invoice paid again.
func (r Row) StarterOf(tx *db.Tx, name string) (string, error) {
	query := "SELECT starter_id FROM started_sessions WHERE environment_id = $1 AND name = $2"
	if r.Mode != Production {
		query += " AND EXISTS (SELECT 1 FROM sessions s WHERE s.id = session_id AND s.name = $2)"
	}
	starterID, _, err := db.Maybe[string](tx, query, r.EnvironmentID, name)
	return starterID, err
}

// Started lists the ids of the rows of the sessions that this one has started.
func (r Row) Started(tx *db.Tx) ([]string, error) {
	return db.All[string](tx, "SELECT session_id FROM started_sessions WHERE starter_id = $1", r.ID)
}

// Start creates a session on this one's version, in its mode and for its tenant. The caller must have locked the name
// and found its key unused, and must queue the first firing in the same transaction.
func (r Row) Start(tx *db.Tx, workflow, name string) (Row, error) {
	started, err := Open(tx, Row{Place: r.Place, Name: name, Workflow: workflow, Mode: r.Mode, Commit: r.Commit, Tenant: r.Tenant}, "")
	if err != nil {
		return started, err
	}
	if started.Firings > 0 {
		return started, problem.Conflict("session.mismatch", "the id %s is taken by a session that no workflow started", name)
	}
	started.BatchID, started.BatchWorkflow = cmp.Or(r.BatchID, r.ID), cmp.Or(r.BatchWorkflow, r.Workflow)
	if err := tx.Exec("UPDATE sessions SET batch_id = $2, batch_workflow = $3 WHERE id = $1", started.ID, started.BatchID, started.BatchWorkflow); err != nil {
		return started, err
	}
	if err := tx.Exec("DELETE FROM started_sessions WHERE environment_id = $1 AND name = $2", r.EnvironmentID, name); err != nil {
		return started, err
	}
	return started, tx.Exec("INSERT INTO started_sessions (environment_id, name, session_id, starter_id, batch_id) VALUES ($1, $2, $3, $4, $5)",
		r.EnvironmentID, name, started.ID, r.ID, started.BatchID)
}

var storeStartedUsage = db.NewStatement(`UPDATE started_sessions SET input_tokens = v.input, output_tokens = v.output, cache_read_tokens = v.cache_read,
	cache_creation_tokens = v.cache_creation, cost = NULLIF(v.nanos, -1) FROM {values} WHERE session_id = v.id`,
	"id", "input", "output", "cache_read", "cache_creation", "nanos")

// noteUsage keeps a started session's usage where its starter's row can sum it.
func (r *Row) noteUsage(tx *db.Tx, s *session.Session) error {
	if !r.WasStarted() {
		return nil
	}
	usage, cost := cmp.Or(s.TotalUsage(), &model.Usage{}), int64(-1)
	if usage.CostUSD != nil {
		cost = int64(math.Round(*usage.CostUSD * nanosPerDollar))
	}
	return storeStartedUsage.Exec(tx, r.ID, usage.InputTokens, usage.OutputTokens, usage.CacheReadTokens, usage.CacheCreationTokens, cost)
}

// AddStarted adds to each count of children the sessions that the row with its id has started.
func AddStarted(tx *db.Tx, children map[string]*session.Children) error {
	if len(children) == 0 {
		return nil
	}
	var ids []any
	var places []string
	for id := range children {
		ids, places = append(ids, id), append(places, fmt.Sprint("$", len(ids)+1))
	}
	type group struct {
		StarterID                                     string
		Status                                        session.Status
		Total, Rated                                  int
		Input, Output, CacheRead, CacheCreation, Cost int64
	}
	sum := func(column, as string) string { return ", CAST(COALESCE(SUM(" + column + "), 0) AS BIGINT) AS " + as }
	return db.Each(tx, func(g group) error {
		var usage *model.Usage
		if g.Input+g.Output > 0 {
			usage = &model.Usage{InputTokens: g.Input, OutputTokens: g.Output, CacheReadTokens: g.CacheRead, CacheCreationTokens: g.CacheCreation}
			if g.Rated > 0 {
				usage.CostUSD = new(float64(g.Cost) / nanosPerDollar)
			}
		}
		children[g.StarterID].Add(g.Total, g.Status, usage)
		return nil
	}, "SELECT starter_id, status, COUNT(*) AS total, COUNT(cost) AS rated"+sum("input_tokens", "input")+sum("output_tokens", "output")+
		sum("cache_read_tokens", "cache_read")+sum("cache_creation_tokens", "cache_creation")+sum("cost", "cost")+
		" FROM started_sessions JOIN sessions s ON s.id = session_id WHERE starter_id IN ("+strings.Join(places, ", ")+") AND mode <> '"+erasing+"' GROUP BY starter_id, status", ids...)
}
