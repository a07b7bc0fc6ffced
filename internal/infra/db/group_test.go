package db_test

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/testenv"
)

func insertNumbers(tx *db.Tx, numbers []int64) error {
	values := db.NewValues("n")
	for _, n := range numbers {
		values.Add(n)
	}
	return tx.ExecOver(values, "INSERT INTO numbers (n) SELECT * FROM {values}")
}

func TestAGroupsWritesShareCommitsAndFailAlone(t *testing.T) {
	testenv.OnEveryDatabase(t, func(t *testing.T, url string) {
		d := open(t, url)
		var largest, failed atomic.Int64
		var joining, writers sync.WaitGroup
		group := db.NewGroup(d, func(tx *db.Tx, numbers []int64) error {
			joining.Wait()
			if size := int64(len(numbers)); size > 1 {
				largest.Store(size)
			}
			return insertNumbers(tx, numbers)
		})
		joining.Add(101)
		for n := range int64(101) {
			writers.Go(func() {
				if joining.Done(); group.Do(n%100) != nil { // zero comes twice
					failed.Add(1)
				}
			})
		}
		writers.Wait()
		if stored, err := db.Get[int](d.Live(t.Context()), "SELECT COUNT(*) FROM numbers"); stored != 100 || failed.Load() != 1 || largest.Load() == 0 {
			t.Errorf("%d are stored and %d failed, in groups of %d: %v", stored, failed.Load(), largest.Load(), err)
		}
	})
}

func TestALockedRowHoldsUpOnlyTheWriteThatNeedsIt(t *testing.T) {
	for name, database := range map[string]func(testing.TB) string{"postgres": testenv.Postgres, "pgbouncer": testenv.PgBouncer} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := open(t, database(t))
			began, blocked := make(chan struct{}, 3), make(chan error)
			group := db.NewGroup(d, func(tx *db.Tx, numbers []int64) error {
				began <- struct{}{}
				return insertNumbers(tx, numbers)
			})
			err := d.Write(t.Context(), func(tx *db.Tx) error {
				if err := insertNumbers(tx, []int64{1}); err != nil {
					return err
				}
				go func() { blocked <- group.Do(1) }()
				<-began
				return group.Do(2)
			})
			if err != nil {
				t.Error(err)
			}
			if <-blocked == nil {
				t.Error("a number was stored twice")
			}
		})
	}
}

func TestANoticeIsSentOnlyIfItsWriteCommits(t *testing.T) {
	testenv.OnBothDatabases(t, func(t *testing.T, url string) {
		d := open(t, url)
		var heard []int
		d.Listen("stored", func(db.Notice) {
			count, _ := db.Get[int](d.Live(t.Context()), "SELECT COUNT(*) FROM numbers")
			heard = append(heard, count)
		})
		for range 2 {
			_ = d.Write(t.Context(), func(tx *db.Tx) error { // the second one fails
				tx.Notify("stored", "")
				return insertNumbers(tx, []int64{1})
			})
		}
		if len(heard) != 1 || heard[0] != 1 {
			t.Errorf("the listener saw %v", heard)
		}
	})
}
