package ledger

import (
	"errors"
	"strconv"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/runtime/session"
)

func oneCall(id string, at time.Time, key session.TotalKey) session.Reservation {
	return session.Reservation{ID: id, At: at, Charges: []session.Charge{{TotalKey: key, Amount: "1", Max: "9"}}}
}

func TestOldTotalsAreForgotten(t *testing.T) {
	var l Ledger
	first := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	for day := range 30 {
		at := first.AddDate(0, 0, day)
		if err := l.Reserve(oneCall(strconv.Itoa(day), at, session.TotalKey{Period: at.Format(time.DateOnly)})); err != nil {
			t.Fatal(err)
		}
	}
	if len(l.Limits) != 3 || len(l.Reservations) != 3 {
		t.Errorf("%d totals and %d reservations are kept, want those of the last three days", len(l.Limits), len(l.Reservations))
	}
}

func TestTheValuesOfALimitAreBounded(t *testing.T) {
	key, at := session.TotalKey{Period: "2026-01"}, time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	var l Ledger
	for i := range maxValues + 1 {
		key.By = strconv.Itoa(i)
		if refusal, refused := errors.AsType[*session.NoRoomError](l.Reserve(oneCall("", at, key))); refused != (i == maxValues) || refused && refusal.MaxValues != maxValues {
			t.Fatalf("value %d got %v", i, refusal)
		}
		l.Reservations = nil
	}
	key.By = "7"
	if err := l.Reserve(oneCall("known", at, key)); err != nil {
		t.Errorf("a value that has a total got %v", err)
	}
}
