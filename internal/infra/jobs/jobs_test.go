package jobs_test

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/jobs"
	"github.com/archmax/archmax/internal/testenv"
	"github.com/archmax/archmax/internal/testenv/testdb"
)

func TestMain(m *testing.M) { testenv.RunAndCheckLeaks(m) }

type chore struct{ N int }

func (chore) Kind() string      { return "chore" }
func (chore) Queue() jobs.Queue { return jobs.Calls }

type node struct {
	*jobs.Worker
	stop func()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start runs a node whose heartbeat never expires.
func start(t *testing.T, d *testdb.DB, id string, do func(context.Context, chore) error) node {
	d.Do(func(tx *db.Tx) {
		testdb.Check(tx.Exec("INSERT INTO nodes (id, expires_at) VALUES ($1, $2)", id, int64(1)<<62))
	})
	w := jobs.NewWorker(d.DB, id, slog.New(slog.DiscardHandler))
	jobs.Handle(w, do)
	ctx, cancel := context.WithCancel(t.Context())
	stopped, err := w.Start(ctx)
	check(t, err)
	n := node{w, func() { cancel(); <-stopped }}
	t.Cleanup(n.stop)
	return n
}

func reporting(done chan<- int) func(context.Context, chore) error {
	return func(_ context.Context, c chore) error {
		done <- c.N
		return nil
	}
}

func add(d *testdb.DB, after time.Duration, n int) {
	d.Do(func(tx *db.Tx) { testdb.Check(jobs.AddAt(tx, tx.Now.Plus(after), chore{n})) })
}

func want(t *testing.T, done <-chan int, n int) {
	t.Helper()
	if got := <-done; got != n {
		t.Fatalf("job %d ran, and not %d", got, n)
	}
}

func TestAJobRunsWhenItIsDueAndOnlyIfItsWriteCommits(t *testing.T) {
	testdb.OnBoth(t, func(t *testing.T, d *testdb.DB) {
		done := make(chan int, 10)
		n := start(t, d, "one", reporting(done))
		undone := errors.New("undone")
		if err := d.Write(t.Context(), func(tx *db.Tx) error { return errors.Join(jobs.Add(tx, chore{-1}), undone) }); !errors.Is(err, undone) {
			t.Fatal(err)
		}
		add(d, time.Hour, 4)
		add(d, time.Second+time.Microsecond, 3)
		add(d, 0, 1)
		want(t, done, 1)
		d.Pass(time.Second)
		add(d, 0, 2)
		want(t, done, 2)
		d.Pass(time.Millisecond)
		want(t, done, 3)
		d.Pass(time.Hour)
		check(t, n.CatchUp(t.Context()))
		want(t, done, 4)
	})
}

func TestAJobThatFailsIsTriedAgain(t *testing.T) {
	testdb.OnBoth(t, func(t *testing.T, d *testdb.DB) {
		tries := make(chan int, 100)
		start(t, d, "one", func(context.Context, chore) error {
			tries <- 1
			return errors.New("not yet")
		})
		add(d, 0, 1)
		for tick := time.Tick(20 * time.Millisecond); len(tries) < 2; <-tick {
			d.Pass(200 * time.Millisecond)
		}
	})
}

func TestAnotherNodeTakesTheJobOfOneThatDiesOrStops(t *testing.T) {
	testdb.OnBoth(t, func(t *testing.T, d *testdb.DB) {
		began, done := make(chan int, 10), make(chan int, 10)
		hang := func(ctx context.Context, c chore) error {
			began <- c.N
			<-ctx.Done()
			return ctx.Err()
		}
		stopping := start(t, d, "stopping", hang)
		add(d, 0, 1)
		want(t, began, 1)
		stopping.stop()
		dying := start(t, d, "dying", hang)
		want(t, began, 1)

		other := start(t, d, "other", reporting(done))
		for range 2 {
			check(t, errors.Join(other.Rescue(t.Context()), dying.Rescue(t.Context())))
		}
		if left, err := db.Get[int](d.Live(t.Context()), "SELECT attempt FROM river_job WHERE state = 'running'"); left != 1 || len(done) > 0 {
			t.Fatalf("the job was taken from a node that is alive: %v", err)
		}
		d.Do(func(tx *db.Tx) { testdb.Check(tx.Exec("UPDATE nodes SET expires_at = 0 WHERE id = 'dying'")) })
		// Both nodes fetch from the queue here, so the dead one may get the job back a few times.
		for tick := time.Tick(20 * time.Millisecond); len(done) == 0; <-tick {
			check(t, other.Rescue(t.Context()))
			for len(began) > 0 {
				<-began
			}
		}
	})
}

func TestALaterJobRunsWhileThereIsNoLeader(t *testing.T) {
	testdb.OnBoth(t, func(t *testing.T, d *testdb.DB) {
		done := make(chan int, 10)
		n := start(t, d, "one", reporting(done))
		add(d, time.Hour, 1)
		d.Pass(time.Hour)
		d.Do(func(tx *db.Tx) { testdb.Check(tx.Exec("UPDATE nodes SET expires_at = 0")) })
		check(t, n.Rescue(t.Context()))
		if waiting, err := d.Live(t.Context()).Has("SELECT 1 FROM river_job WHERE state = 'scheduled'"); waiting || err != nil {
			t.Fatalf("the job still waits for a leader: %v", err)
		}
		want(t, done, 1)
	})
}

func TestAJobWhoseEndWasNotStoredRunsAgain(t *testing.T) {
	testdb.OnBoth(t, func(t *testing.T, d *testdb.DB) {
		done := make(chan int, 10)
		n := start(t, d, "one", reporting(done))
		add(d, 0, 1)
		want(t, done, 1)
		for tick, undone := time.Tick(20*time.Millisecond), false; !undone; <-tick {
			d.Do(func(tx *db.Tx) {
				undone = testdb.Must(tx.Affect("UPDATE river_job SET state = 'running', finalized_at = NULL WHERE state = 'completed'"))
			})
		}
		check(t, errors.Join(n.Rescue(t.Context()), n.Rescue(t.Context())))
		want(t, done, 1)
	})
}

// On SQLite, River and our writer share one connection.
func TestManyWritersAndTwoNodesRunEachJobOnce(t *testing.T) {
	testdb.OnBoth(t, func(t *testing.T, d *testdb.DB) {
		const writers, each = 20, 25
		d.Do(func(tx *db.Tx) { testdb.Check(tx.Exec("CREATE TABLE ran (n BIGINT)")) })
		var ran sync.WaitGroup
		ran.Add(writers * each)
		record := func(ctx context.Context, c chore) error {
			defer ran.Done()
			return d.Write(ctx, func(tx *db.Tx) error { return tx.Exec("INSERT INTO ran VALUES ($1)", c.N) })
		}
		nodes := []node{start(t, d, "one", record), start(t, d, "two", record)}
		for writer := range writers {
			ran.Go(func() {
				for i := range each {
					if err := d.Write(t.Context(), func(tx *db.Tx) error { return jobs.Add(tx, chore{writer*each + i}) }); err != nil {
						t.Error(err)
					}
				}
			})
		}
		ran.Wait()
		nodes[0].stop()
		nodes[1].stop()
		d.Do(func(tx *db.Tx) {
			distinct := testdb.Must(db.Get[int](tx, "SELECT COUNT(DISTINCT n) FROM ran"))
			completed := testdb.Must(db.Get[int](tx, "SELECT COUNT(*) FROM river_job WHERE state = 'completed' AND attempt = 1"))
			if distinct != writers*each || completed != distinct {
				t.Errorf("%d jobs ran, and %d completed at their first attempt", distinct, completed)
			}
		})
	})
}
