package httpapi

import (
	"testing"
	"time"

	"github.com/archmax/archmax/internal/infra/db"
)

// untilNone waits for jobs to leave no such rows.
func (w *world) untilNone(rows string, args ...any) {
	w.t.Helper()
	d := w.database()
	defer d.Close()
	for tick, end := time.Tick(10*time.Millisecond), time.Now().Add(30*time.Second); ; <-tick {
		left, err := d.Live(w.t.Context()).Has("SELECT 1 FROM "+rows, args...)
		if check(w.t, err); !left {
			return
		} else if time.Now().After(end) {
			w.t.Fatalf("there are still rows of %s", rows)
		}
	}
}

// restartWithoutJobs changes the data of a stopped server, and starts it as after a restore or an upgrade.
func (w *world) restartWithoutJobs(statements ...string) {
	w.stop()
	for _, statement := range append(statements, "DELETE FROM river_job") {
		w.sql(statement)
	}
	w.start()
}

func TestTheSchedulesOfOlderDataAndOfABackupFire(t *testing.T) {
	t.Parallel()
	upgraded := newWorld(t, "", withMasterKey, unpackedFrom("testdata/data-v3-approvals.zip"))
	backup := upgraded.backUp()
	for _, w := range []*world{upgraded, newWorld(t, "", withMasterKey, restoredFrom(backup))} {
		d := w.database()
		next, err := db.Get[db.Time](d.Live(t.Context()), "SELECT MAX(next_at) FROM deployments")
		check(t, err)
		check(t, d.Close())
		const ticks = "firings WHERE actor = 'schedule'"
		w.passAndFire(0)
		before := w.count(ticks)
		w.passAndFire(max(time.Until(next.Time), 0) + 366*24*time.Hour)
		if got, want := w.count(ticks)-before, w.count("deployments WHERE next_at IS NOT NULL"); got != want || want == 0 {
			t.Errorf("%d ticks fired, want %d", got, want)
		}
	}
}
