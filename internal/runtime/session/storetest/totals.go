package storetest

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/archmax/archmax/internal/runtime/session"
)

var (
	today     = session.TotalKey{Workflow: "refunds", Limit: "sum", Period: "2026-01-31"}
	thisMonth = session.TotalKey{Workflow: "refunds", Limit: "count", Period: "2026-01"}
)

func charge(key session.TotalKey, by string, amount, most json.Number) session.Charge {
	key.By = by
	return session.Charge{TotalKey: key, Amount: amount, Max: most}
}

func reservation(id string, charges ...session.Charge) session.Reservation {
	return session.Reservation{ID: id, At: time.Date(2026, 1, 31, 12, 0, 0, 0, time.UTC), Charges: charges}
}

func (s suite) holdTotals(id string) session.TotalsJournal {
	s.Helper()
	journal, ok := s.hold(id).(session.TotalsJournal)
	if !ok {
		s.Fatal("the store keeps no totals")
	}
	return journal
}

func (s suite) wantTotals(key session.TotalKey, most int, want string) {
	s.Helper()
	totals, err := s.connect().(session.TotalsStore).Totals(s.Context(), key, most)
	s.must(err)
	if got := fmt.Sprint(totals); got != want {
		s.Fatalf("%v stands at %s, want %s", key, got, want)
	}
}

func (s suite) aReservationIsExactAndWhole() {
	j := s.holdTotals("s")
	s.must(j.Reserve(s.Context(), reservation("1", charge(thisMonth, "", "1", "9"), charge(today, "", "0.1", "0.3"))))
	s.must(j.Reserve(s.Context(), reservation("2", charge(thisMonth, "", "1", "9"), charge(today, "", "0.2", "0.3"))))
	err := j.Reserve(s.Context(), reservation("3", charge(thisMonth, "", "1", "9"), charge(today, "", "0.000000000000000001", "0.3")))
	if refusal, ok := errors.AsType[*session.NoRoomError](err); !ok || *refusal != (session.NoRoomError{Total: today, Used: "0.3", Max: "0.3"}) {
		s.Fatalf("a charge above the limit got %#v", err)
	}
	s.must(j.Unreserve(s.Context(), "3"))
	s.wantTotals(thisMonth, 9, "[{ 2}]")
	s.must(j.Release())
}

func (s suite) aReservationCountsAndReturnsOnce() {
	j := s.holdTotals("s")
	for _, id := range []string{"1", "2", "2"} {
		s.must(j.Reserve(s.Context(), reservation(id, charge(today, "", "40", "100"))))
	}
	s.wantTotals(today, 9, "[{ 80}]")
	s.must(j.Reserve(s.Context(), reservation("2", charge(today, "", "60", "100"))))
	if err := j.Reserve(s.Context(), reservation("2", charge(today, "", "61", "100"))); err == nil {
		s.Fatal("a known id let a larger amount pass the limit")
	}
	s.wantTotals(today, 9, "[{ 100}]")
	for _, id := range []string{"2", "2", "unknown"} {
		s.must(j.Unreserve(s.Context(), id))
	}
	s.must(j.Append(s.Context(), []byte("1")))
	s.must(j.Release())
	s.must(s.connect().Delete(s.Context(), "s"))
	s.wantTotals(today, 9, "[{ 40}]")
	s.wantIDs()
}

func (s suite) totalsAreKeptApart() {
	tomorrow, otherWorkflow, otherLimit, ofAnn := today, today, today, today
	tomorrow.Period, otherWorkflow.Workflow, otherLimit.Limit, ofAnn.By = "2026-02-01", "orders", "other", "ann"
	j := s.holdTotals("s")
	for i, c := range []session.Charge{
		charge(today, "ann", "9", "10"), charge(today, "bob", "10", "10"), charge(today, "cy", "2.5", "10"), charge(today, "di", "0", "10"),
		charge(tomorrow, "ann", "8", "10"), charge(otherWorkflow, "ann", "7", "10"), charge(otherLimit, "ann", "6", "10"),
	} {
		s.must(j.Reserve(s.Context(), reservation(fmt.Sprint(i), c)))
	}
	s.must(j.Release())
	s.wantTotals(today, 9, "[{bob 10} {ann 9} {cy 2.5}]")
	s.wantTotals(today, 1, "[{bob 10}]")
	s.wantTotals(ofAnn, 9, "[{ann 9}]")
	s.wantTotals(tomorrow, 9, "[{ann 8}]")
}

func (s suite) anyTextCanBeCountedBy() {
	j := s.holdTotals("s")
	long := strings.Repeat("𝄞", 5000)
	for i, by := range []string{long + "a", long + "b", "nul\x00", "\xff", "\xfe", ""} {
		c, id := charge(today, by, "1", "1"), fmt.Sprint(i, by)
		s.must(session.Reserve(s.Context(), j, reservation(id, c, charge(today, by, "1", "5"))))
		err := session.Reserve(s.Context(), j, reservation("again", charge(today, by, "1", "5"), c))
		if _, refused := errors.AsType[*session.NoRoomError](err); !refused {
			s.Fatalf("a second call for %.20q got %v", by, err)
		}
		s.must(session.Unreserve(s.Context(), j, id))
		s.must(session.Reserve(s.Context(), j, reservation(id, c)))
	}
	for _, bad := range []json.Number{"-1", "", "many"} {
		if session.Reserve(s.Context(), j, reservation("bad", charge(thisMonth, "", bad, "5"))) == nil {
			s.Fatalf("the amount %q was counted", bad)
		}
	}
	s.must(j.Release())
}

func (s suite) racingSessionsNeverPassATotal() {
	var granted atomic.Int64
	var racers sync.WaitGroup
	for racer := range 6 {
		j := s.holdTotals(fmt.Sprint("s", racer))
		racers.Go(func() {
			for i := range 4 {
				err := j.Reserve(s.Context(), reservation(fmt.Sprint(racer, "-", i), charge(today, "", "0.7", "7.5")))
				if err == nil {
					granted.Add(1)
				} else if _, refused := errors.AsType[*session.NoRoomError](err); !refused {
					s.Error(err)
				}
			}
			if err := j.Release(); err != nil {
				s.Error(err)
			}
		})
	}
	if racers.Wait(); granted.Load() != 10 {
		s.Errorf("%d reservations were granted, want 10", granted.Load())
	}
	s.wantTotals(today, 9, "[{ 7}]")
}
