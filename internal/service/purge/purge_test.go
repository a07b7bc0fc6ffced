package purge

import (
	"slices"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/testenv"
	"github.com/archmax/archmax/internal/testenv/testdb"
)

func TestMain(m *testing.M) { testenv.RunAndCheckLeaks(m) }

func TestEachTransactionDeletesLittleAndOnlyTheRowsOwn(t *testing.T) {
	testdb.OnBoth(t, func(t *testing.T, d *testdb.DB) {
		const numbers = "WITH RECURSIVE k (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM k WHERE i < $1) "
		const rows = "SELECT (SELECT COUNT(*) FROM sessions) + (SELECT COUNT(*) FROM session_records)"
		d.Do(func(tx *db.Tx) {
			testdb.Check(tx.Exec(numbers+`INSERT INTO sessions (id, organization_id, agent_id, environment_id, name, workflow, mode, commit_id, status, state, summary,
				created_at, updated_at, deferred, node_id, fence, recoveries, firings, settled, cancel_before, events)
				SELECT e.id || i, '', '', e.id, 's' || i, '', '', '', 'completed', '', '', 0, 0, 0, '', 0, 0, 0, 0, 0, 0 FROM k, environments e`, 250))
			testdb.Check(tx.Exec(numbers+"INSERT INTO session_records SELECT id, '', i, '' FROM k, sessions WHERE name = 's7'", 1200))
		})
		left := 2 * (250 + 1200)
		for _, p := range parts[Environments] {
			for done := false; !done; {
				d.Do(func(tx *db.Tx) {
					done = testdb.Must(p.delete(tx, theRow, "staging", time.Time{}))
					now := testdb.Must(db.Get[int](tx, rows))
					if left-now > 500 {
						t.Errorf("one transaction deleted %d rows", left-now)
					}
					left = now
				})
			}
		}
		d.Do(func(tx *db.Tx) {
			if left != 250+1200 || testdb.Must(tx.Has("SELECT 1 FROM sessions WHERE environment_id = 'staging'")) {
				t.Errorf("%d rows are left, and they are not just those of main", left)
			}
		})
	}, "main", "staging")
}

// Without an index, deleting a parent would scan all of its child's table.
func TestEveryForeignKeyHasAnIndex(t *testing.T) {
	tx := testdb.Open(t, "", time.Now).Live(t.Context())
	keys, err := db.All[struct{ Child, Columns string }](tx, `SELECT m.name AS child, group_concat(k."from", ',' ORDER BY k.seq) || ',' AS columns
		FROM sqlite_master m, pragma_foreign_key_list(m.name) k WHERE m.type = 'table' AND k."table" <> 'users' GROUP BY m.name, k.id`) // no user is ever deleted
	if err != nil || len(keys) == 0 {
		t.Fatal(keys, err)
	}
	for _, key := range keys {
		indexed, err := db.All[bool](tx, `SELECT instr(group_concat(c.name, ',' ORDER BY c.seqno) || ',', $2) = 1
			FROM pragma_index_list($1) i, pragma_index_info(i.name) c GROUP BY i.name`, key.Child, key.Columns)
		if err != nil || !slices.Contains(indexed, true) {
			t.Errorf("no index of %s starts with %s (%v)", key.Child, key.Columns, err)
		}
	}
}
