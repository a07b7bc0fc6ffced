package spend_test

import (
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/service/spend"
	"github.com/archmax/archmax/internal/testenv"
	"github.com/archmax/archmax/internal/testenv/testdb"
)

func TestMain(m *testing.M) { testenv.RunAndCheckLeaks(m) }

func call(session string, cost spend.Money) *spend.Call {
	return &spend.Call{EnvironmentID: "main", Workflow: "work", SessionID: session, Model: "small", Cost: cost}
}

func setCap(d *testdb.DB, period string, amount spend.Money) {
	d.Do(func(tx *db.Tx) {
		testdb.Check(spend.Cap{Workflow: "work", Period: period, Amount: amount}.Set(tx, "main"))
	})
}

// reserve says whether a call "fits", "waits" for the calls in flight, or is "over" its cap.
func reserve(d *testdb.DB, c *spend.Call) (result string) {
	d.Do(func(tx *db.Tx) {
		switch shortfall := testdb.Must(spend.Reserve(tx, c)); {
		case shortfall == nil:
			result = "fits"
		case shortfall.ForNow:
			result = "waits"
		default:
			result = "over"
		}
	})
	return result
}

func settle(d *testdb.DB, c *spend.Call, state string, cost spend.Money) {
	c.State, c.Cost = state, cost
	d.Do(func(tx *db.Tx) { testdb.Check(c.Settle(tx)) })
}

func want(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAReservationCountsUntilItIsSettledOrDropped(t *testing.T) {
	testdb.OnBoth(t, func(t *testing.T, d *testdb.DB) {
		setCap(d, spend.Day, 100)
		first, second := call("s", 60), call("s", 60)
		want(t, reserve(d, first), "fits")
		want(t, reserve(d, second), "waits")
		settle(d, first, spend.Measured, 40)
		want(t, reserve(d, call("s", 61)), "over")
		want(t, reserve(d, second), "fits")
		want(t, reserve(d, call("s", 1)), "waits")
		d.Do(func(tx *db.Tx) { testdb.Check(second.Drop(tx)) })
		want(t, reserve(d, call("s", 60)), "fits")
	}, "main")
}

func TestConcurrentCallsNeverPassACap(t *testing.T) {
	testdb.OnBoth(t, func(t *testing.T, d *testdb.DB) {
		setCap(d, spend.Month, 100)
		results := make([]bool, 40)
		var calls sync.WaitGroup
		for i := range results {
			calls.Go(func() {
				shortfall, err := db.Writing(t.Context(), d.DB, func(tx *db.Tx) (*spend.Shortfall, error) { return spend.Reserve(tx, call("s", 7)) })
				if results[i] = shortfall == nil; err != nil {
					t.Error(err)
				}
			})
		}
		calls.Wait()
		if fitted := len(slices.DeleteFunc(results, func(fits bool) bool { return !fits })); fitted != 14 {
			t.Errorf("%d calls of 7 fitted a cap of 100", fitted)
		}
	}, "main")
}

func TestACapCoversItsPeriodAndItsWorkflowOnly(t *testing.T) {
	testdb.OnBoth(t, func(t *testing.T, d *testdb.DB) {
		settle(d, call("s", 0), spend.Measured, 100)
		setCap(d, spend.Session, 100)
		want(t, reserve(d, call("s", 1)), "over")
		want(t, reserve(d, call("another", 1)), "fits")

		setCap(d, spend.Day, 100)
		otherWorkflow, otherEnvironment := call("s", 500), call("s", 500)
		otherWorkflow.Workflow, otherEnvironment.EnvironmentID = "play", "staging"
		want(t, reserve(d, otherWorkflow), "fits")
		want(t, reserve(d, otherEnvironment), "fits")
		d.Pass(12*time.Hour - time.Second)
		want(t, reserve(d, call("another", 1)), "over")
		d.Pass(time.Second) // midnight in UTC
		want(t, reserve(d, call("another", 100)), "fits")

		setCap(d, spend.Month, 100)
		d.Pass(16 * 24 * time.Hour) // March 31
		want(t, reserve(d, call("another", 1)), "over")
		d.Pass(24 * time.Hour)
		want(t, reserve(d, call("another", 100)), "fits")

		d.Do(func(tx *db.Tx) { testdb.Check(spend.RemoveCap(tx, "main", "work")) })
		want(t, reserve(d, call("another", 500)), "fits")
		d.Refuses("cap.not_found", func(tx *db.Tx) { testdb.Check(spend.RemoveCap(tx, "main", "work")) })
	}, "main", "staging")
}

func TestACallIsChargedOnceAndSummedByDay(t *testing.T) {
	testdb.OnBoth(t, func(t *testing.T, d *testdb.DB) {
		reserved := call("s", 50)
		want(t, reserve(d, reserved), "fits")
		settle(d, call("s", 0), spend.Unrated, 0)
		settle(d, call("s", 0), spend.Estimated, 5)
		d.Pass(24 * time.Hour) // A call belongs to the day of its reservation.
		reserved.InputTokens, reserved.OutputTokens = 30, 4
		settle(d, reserved, spend.Measured, 20)
		settle(d, reserved, spend.Estimated, 50)
		settle(d, call("s", 0), spend.Measured, 1000)
		d.Do(func(tx *db.Tx) {
			total := spend.Total{Calls: 3, Unrated: 1, Estimated: 1, InputTokens: 30, OutputTokens: 4, Cost: 25}
			if got := testdb.Must(spend.Lines(tx, "main", "2030-03-14", "2030-03-14")); !slices.Equal(got, []spend.Line{{Day: "2030-03-14", Workflow: "work", Model: "small", Total: total}}) {
				t.Errorf("got %+v", got)
			}
		})
	}, "main")
}

func TestAReservationWhoseLeaseEndedIsChargedInFull(t *testing.T) {
	testdb.OnBoth(t, func(t *testing.T, d *testdb.DB) {
		node := sessions.NewNode(blob.Blobs{DB: d.DB})
		if err := node.Beat(t.Context()); err != nil {
			t.Fatal(err)
		}
		var row sessions.Row
		d.Do(func(tx *db.Tx) {
			row = testdb.Must(sessions.Open(tx, sessions.Row{Place: sessions.Place{OrganizationID: testdb.Organization, AgentID: testdb.Agent, EnvironmentID: "main"}, Name: "s"}, ""))
			testdb.Check(row.Enqueue(tx, sessions.Firing{Kind: sessions.Send}, ""))
		})
		lease, err := node.Claim(t.Context(), row.ID)
		if err != nil {
			t.Fatal(err)
		}
		c := call(row.ID, 50)
		c.Fence = lease.Fence
		want(t, reserve(d, c), "fits")
		wantOrphans := func(orphans ...spend.Call) {
			d.Do(func(tx *db.Tx) {
				if got := testdb.Must(spend.Orphans(tx)); !slices.Equal(got, orphans) {
					t.Errorf("got %+v, want %+v", got, orphans)
				}
			})
		}
		wantOrphans()
		lease.HandOver()
		c.State = spend.Estimated
		wantOrphans(*c)
		settle(d, c, c.State, c.Cost)
		wantOrphans()
	}, "main")
}
