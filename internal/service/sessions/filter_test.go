package sessions

import (
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/testenv/testdb"
)

func TestEachFilterReadsItsIndexInOrder(t *testing.T) {
	testdb.OnBoth(t, func(t *testing.T, d *testdb.DB) {
		_, postgres := d.JobPool()
		d.Do(func(tx *db.Tx) {
			testdb.Check(tx.Exec(`WITH RECURSIVE k (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM k WHERE i < 2000)
				INSERT INTO sessions (id, organization_id, agent_id, environment_id, name, thread, workflow, mode, commit_id, status, state, summary,
					created_at, updated_at, deferred, node_id, fence, recoveries, firings, settled, cancel_before, events, tenant)
				SELECT 's' || (10000 + i), '', '', 'main', 's' || i, 's' || i, 'w' || i % 2, 'production', '', CASE i % 2 WHEN 0 THEN 'completed' ELSE 'failed' END, '', '',
					0, 0, 0, '', 0, 0, 1, 1, 0, 0, CASE i % 3 WHEN 0 THEN 't' || i ELSE '' END FROM k`))
			testdb.Check(tx.Exec(`INSERT INTO firings (session_id, number, kind, actor, created_at, first_record, last_record, attempts, refusal, input)
				SELECT id, 1, 'send', 'webhook', 0, 0, 0, 0, '', '' FROM sessions`))
			if postgres {
				testdb.Check(tx.Exec("ANALYZE sessions, firings"))
			}
		})
		uses := func(index, query string, args ...any) {
			t.Helper()
			d.Do(func(tx *db.Tx) {
				var lines []string
				if postgres {
					// This is the plan that a connection keeps for all values. It would rightly sort the few rows that match here.
					testdb.Check(tx.Exec("SET LOCAL plan_cache_mode = force_generic_plan; SET LOCAL enable_sort = off; PREPARE listing AS " + query))
					lines = testdb.Must(db.All[string](tx, "EXPLAIN EXECUTE listing (NULL"+strings.Repeat(", NULL", len(args)-1)+")"))
					testdb.Check(tx.Exec("DEALLOCATE listing"))
				} else {
					for _, step := range testdb.Must(db.All[struct {
						ID, Parent, Notused int
						Detail              string
					}](tx, "EXPLAIN QUERY PLAN "+query, args...)) {
						lines = append(lines, step.Detail)
					}
				}
				if plan := strings.Join(lines, "\n"); !strings.Contains(plan, index+" ") || strings.Contains(plan, "Sort") || strings.Contains(plan, "TEMP B-TREE") {
					t.Errorf("%v does not read %s in order:\n%s", args, index, plan)
				}
			})
		}
		for filter, index := range map[Filter]string{
			{Workflow: "rare"}:                                  "sessions_by_workflow",
			{Workflow: "rare", Mode: Production}:                "sessions_by_workflow",
			{Status: "awaiting_input", Mode: Production}:        "sessions_by_status",
			{Workflow: "w0", Status: "running"}:                 "sessions_by_status",
			{Workflow: "w0", Status: "awaiting_input"}:          "sessions_settled",
			{Mode: Testing}:                                     "sessions_testing",
			{Mode: Testing, Workflow: "w0", Status: "failed"}:   "sessions_testing",
			{Tenant: "t3", Workflow: "w0", Status: "completed"}: "sessions_by_tenant",
			{Flagged: true, Workflow: "w0"}:                     "sessions_flagged",
		} {
			query, args := filter.query("main", db.Cursor{Limit: 20})
			uses(index, query, args...)
		}
		uses("firings_by_opener", selectThreads, "main", "~", 21, "ann@example.com", "")
	}, "main")
}
