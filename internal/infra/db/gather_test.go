package db_test

import (
	"fmt"
	"testing"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/testenv/testdb"
)

func TestGatheredWritesShareStatementsAndKeepEachJobsOrder(t *testing.T) {
	testdb.OnBoth(t, func(t *testing.T, d *testdb.DB) {
		var stored []string
		batch := func(name string) *db.Batch[int] {
			return &db.Batch[int]{Store: func(_ *db.Tx, jobs []int) error {
				stored = append(stored, fmt.Sprint(name, jobs))
				return nil
			}}
		}
		a, b := batch("a"), batch("b")
		steps := [][]*db.Batch[int]{{a, b}, {b, a}, {a, a}, {a, b}}
		d.Do(func(tx *db.Tx) {
			testdb.Check(db.Gather(tx, []int{0, 1, 2, 3}, func(job int) error {
				for _, step := range steps[job] {
					testdb.Check(step.Add(tx, job))
				}
				return nil
			}))
		})
		if got := fmt.Sprint(stored); got != "[a[0 2 3] b[0 1 3] a[1 2]]" {
			t.Error(got)
		}
	})
}

func TestAJobReadsWhatItHasGathered(t *testing.T) {
	insert := db.NewStatement("INSERT INTO notes SELECT v.n, NULLIF(v.at, 0) FROM {values}", "n", "at")
	testdb.OnBoth(t, func(t *testing.T, d *testdb.DB) {
		d.Do(func(tx *db.Tx) {
			testdb.Check(tx.Exec("CREATE TABLE notes (n BIGINT, at BIGINT)"))
			count := func() int { return testdb.Must(db.Get[int](tx, "SELECT COUNT(*) FROM notes WHERE at IS NULL")) }
			testdb.Check(db.Gather(tx, []int{1, 2, 3, 4}, func(n int) error {
				err := insert.Exec(tx, n, db.Time{})
				if n == 2 && count() != 2 {
					t.Error("a read came before the writes")
				}
				return err
			}))
			if testdb.Check(insert.Exec(tx, 5, db.Time{})); count() != 5 {
				t.Errorf("%d rows were stored", count())
			}
		})
	})
}
