package spend

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/cluster"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/testenv"
	"github.com/archmax/archmax/internal/testenv/testdb"
)

func TestMain(m *testing.M) { testenv.RunAndCheckLeaks(m) }

func call(session string, cost Money) *Call {
	return &Call{EnvironmentID: "main", Workflow: "work", SessionID: session, Model: "small", Cost: cost}
}

type books struct {
	*testdb.DB
	t      *testing.T
	ledger *Ledger
}

func onBoth(t *testing.T, test func(t *testing.T, b books)) {
	testdb.OnBoth(t, func(t *testing.T, d *testdb.DB) { test(t, books{d, t, NewLedger(d.DB, "one")}) }, "main", "staging")
}

func (b books) check(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b books) setCap(period string, amount Money) {
	b.Do(func(tx *db.Tx) { testdb.Check(Cap{Workflow: "work", Period: period, Amount: amount}.Set(tx, "main")) })
}

// fits reserves a call, and wants it to fit or else to be over its cap.
func (b books) fits(want bool, c *Call) {
	b.t.Helper()
	if exceeded, err := b.ledger.Reserve(b.t.Context(), c); err != nil || want != (exceeded == nil) {
		b.t.Fatalf("a call of %d exceeds %+v: %v", c.Cost, exceeded, err)
	}
}

// waiting checks calls against the cap once, and says for each whether it has to wait.
func (b books) waiting(want []bool, calls ...*Call) {
	b.t.Helper()
	var waiters []*waiter
	for _, c := range calls {
		c.ID, c.State = db.NewID(), reserved
		waiters = append(waiters, &waiter{call: c})
	}
	b.Do(func(tx *db.Tx) { testdb.Check(admit(tx, waiters)) })
	for i, w := range waiters {
		if w.waits != want[i] || w.exceeded != nil {
			b.t.Errorf("call %d: waits %t, exceeds %+v", i, w.waits, w.exceeded)
		}
	}
}

func (b books) settle(c *Call, state string, cost Money) {
	b.t.Helper()
	c.State, c.Cost = state, cost
	b.check(b.ledger.Settle(*c))
}

func (b books) spent(want Total) {
	b.t.Helper()
	lines, err := Lines(b.Live(b.t.Context()), "main", "2030-03-14", "2030-03-14")
	if err != nil || want != (Total{}) && !slices.Equal(lines, []Line{{"2030-03-14", "work", "small", want}}) || want == (Total{}) && len(lines) > 0 {
		b.t.Errorf("got %+v, want %+v: %v", lines, want, err)
	}
}

func TestAReservationCountsUntilItIsSettledOrDropped(t *testing.T) {
	onBoth(t, func(_ *testing.T, b books) {
		b.setCap(Day, 100)
		first, second := call("s", 60), call("s", 60)
		b.fits(true, first)
		b.waiting([]bool{true, true}, second, call("s", 1)) // the small call would fit, but must not overtake
		b.settle(first, Measured, 40)
		b.fits(false, call("s", 61))
		b.fits(true, second)
		b.waiting([]bool{true}, call("s", 1))
		b.check(b.ledger.Drop(*second))
		b.fits(true, call("s", 60))
	})
}

func TestCallsOnTwoNodesWaitForEachOtherAndNeverPassACap(t *testing.T) {
	onBoth(t, func(t *testing.T, b books) {
		b.setCap(Month, 100)
		ledgers := []*Ledger{b.ledger, NewLedger(b.DB.DB, "two")}
		var calls sync.WaitGroup
		var refused atomic.Int64
		for i := range 40 {
			calls.Go(func() {
				c := call("s", 30)
				exceeded, err := ledgers[i%2].Reserve(t.Context(), c)
				if c.State, c.Cost = Measured, 7; exceeded != nil {
					refused.Add(1)
				} else if err := errors.Join(err, ledgers[i%2].Settle(*c)); err != nil {
					t.Error(err)
				}
			})
		}
		calls.Wait()
		// After ten calls a reservation of 30 just fits.
		if b.spent(Total{Calls: 11, Cost: 77}); refused.Load() != 29 {
			t.Errorf("%d calls were refused", refused.Load())
		}
	})
}

func TestACallStopsWaitingWhenItIsCancelledOrTheCapGoes(t *testing.T) {
	onBoth(t, func(t *testing.T, b books) {
		b.setCap(Day, 100)
		b.fits(true, call("s", 100))
		results := make(chan error)
		cancelled, cancel := context.WithCancel(t.Context())
		for _, ctx := range []context.Context{cancelled, t.Context()} {
			go func() {
				_, err := b.ledger.Reserve(ctx, call("s", 50))
				results <- err
			}()
		}
		if cancel(); !errors.Is(<-results, context.Canceled) {
			t.Error("a call did not wait")
		}
		b.Do(func(tx *db.Tx) { testdb.Check(RemoveCap(tx, "main", "work", "")) })
		b.check(<-results)
	})
}

func TestACapCoversItsPeriodAndItsWorkflowOnly(t *testing.T) {
	onBoth(t, func(_ *testing.T, b books) {
		b.settle(call("s", 0), Measured, 100)
		b.setCap(Session, 100)
		b.fits(false, call("s", 1))
		b.waiting([]bool{false, true, false}, call("another", 1), call("another", 100), call("third", 100))

		b.setCap(Day, 100)
		otherWorkflow, otherEnvironment := call("s", 500), call("s", 500)
		otherWorkflow.Workflow, otherEnvironment.EnvironmentID = "play", "staging"
		b.fits(true, otherWorkflow)
		b.fits(true, otherEnvironment)
		b.Pass(12*time.Hour - time.Second)
		b.fits(false, call("another", 1))
		b.Pass(time.Second) // midnight in UTC
		b.fits(true, call("another", 100))

		b.setCap(Month, 100)
		b.Pass(16 * 24 * time.Hour) // March 31
		b.fits(false, call("another", 1))
		b.Pass(24 * time.Hour)
		b.fits(true, call("another", 100))

		b.Do(func(tx *db.Tx) { testdb.Check(RemoveCap(tx, "main", "work", "")) })
		b.fits(true, call("another", 500))
		b.Refuses("cap.not_found", func(tx *db.Tx) { testdb.Check(RemoveCap(tx, "main", "work", "")) })
	})
}

func TestATenantThatWaitsForItsOwnCapHoldsUpNoOther(t *testing.T) {
	onBoth(t, func(_ *testing.T, b books) {
		of := func(tenant string, cost Money) *Call {
			c := call("s-"+tenant, cost)
			c.Tenant = tenant
			return c
		}
		b.setCap(Day, 250)
		b.Do(func(tx *db.Tx) {
			testdb.Check(Cap{Workflow: "work", Period: Day, Amount: 100, Per: PerTenant}.Set(tx, "main"))
		})
		b.settle(of("a", 0), Measured, 60)
		b.fits(false, of("a", 41))
		b.waiting([]bool{false, true, false, true}, of("a", 40), of("a", 1), of("b", 100), of("c", 51))
		b.fits(false, of("", 191))
		b.Pass(24 * time.Hour)
		b.fits(true, of("", 150))
		b.fits(true, of("a", 100))
	})
}

func TestACallIsChargedOnceAndSummedByDay(t *testing.T) {
	onBoth(t, func(_ *testing.T, b books) {
		inFlight := call("s", 50)
		b.fits(true, inFlight)
		b.settle(call("s", 0), Unrated, 0)
		b.settle(call("s", 0), Estimated, 5)
		b.Pass(24 * time.Hour) // A call belongs to the day of its reservation.
		inFlight.InputTokens, inFlight.OutputTokens = 30, 4
		b.settle(inFlight, Measured, 20)
		b.settle(inFlight, Estimated, 50)
		b.settle(call("s", 0), Measured, 1000)
		b.spent(Total{Calls: 3, Unrated: 1, Estimated: 1, InputTokens: 30, OutputTokens: 4, Cost: 25})
	})
}

func TestAReservationWhoseLeaseEndedIsChargedInFull(t *testing.T) {
	onBoth(t, func(t *testing.T, b books) {
		node := sessions.NewNode(cluster.NewNode(b.DB.DB, cluster.NewClock(time.Now)), blob.Blobs{DB: b.DB.DB})
		b.check(node.Beat(t.Context()))
		var row sessions.Row
		b.Do(func(tx *db.Tx) {
			row = testdb.Must(sessions.Open(tx, sessions.Row{Place: sessions.Place{OrganizationID: testdb.Organization, AgentID: testdb.Agent, EnvironmentID: "main"}, Name: "s"}, ""))
			testdb.Check(row.Enqueue(tx, sessions.Firing{Kind: sessions.Send}, ""))
		})
		lease, err := node.Claim(t.Context(), row.ID)
		b.check(err)
		c := call(row.ID, 50)
		c.Fence = lease.Fence
		b.fits(true, c)
		b.check(b.ledger.ChargeOrphans(t.Context()))
		b.spent(Total{})
		lease.HandOver()
		for range 2 {
			b.check(b.ledger.ChargeOrphans(t.Context()))
			b.spent(Total{Calls: 1, Estimated: 1, Cost: 50})
		}
	})
}
