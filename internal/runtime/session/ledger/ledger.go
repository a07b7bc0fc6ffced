// Package ledger keeps shared totals in one value, for the stores that have no database.
package ledger

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/archmax/archmax/internal/base/amount"
	"github.com/archmax/archmax/internal/runtime/session"
)

const (
	// maxValues bounds the values of `by` that one limit has totals for in one period.
	maxValues = 10_000
	// maxReservations is how many of the latest reservations can be taken back. An older one keeps its amount.
	maxReservations = 2000
)

// A Ledger is empty when zero. It is not safe for concurrent use. Its JSON is a stored format.
type Ledger struct {
	Limits       []*Limit              `json:"limits"`
	Reservations []session.Reservation `json:"reservations"`
}

// A Limit has one limit's totals in one period, by the value of `by`.
type Limit struct {
	session.TotalKey
	Used map[string]json.Number `json:"used"`
}

// totalsOf returns nil if nothing has been counted for the key's limit and period.
func (l *Ledger) totalsOf(key session.TotalKey) map[string]json.Number {
	key.By = ""
	for _, limit := range l.Limits {
		if limit.TotalKey == key {
			return limit.Used
		}
	}
	return nil
}

func (l *Ledger) indexOf(id string) int {
	return slices.IndexFunc(l.Reservations, func(r session.Reservation) bool { return r.ID == id })
}

// Reserve does what [session.TotalsJournal] describes. It also forgets what has expired.
func (l *Ledger) Reserve(r session.Reservation) error {
	replaced := map[session.TotalKey]json.Number{}
	if at := l.indexOf(r.ID); at >= 0 {
		for _, charge := range l.Reservations[at].Charges {
			replaced[charge.TotalKey] = charge.Amount
		}
	}
	for _, charge := range r.Charges {
		totals := l.totalsOf(charge.TotalKey)
		used, started := totals[charge.By]
		if used = amount.Sub(used, replaced[charge.TotalKey]); !charge.Fits(used) {
			return charge.NoRoom(used)
		}
		if !started && len(totals) >= maxValues {
			return charge.TooManyValues(maxValues)
		}
	}
	l.Unreserve(r.ID)
	l.Limits = slices.DeleteFunc(l.Limits, func(limit *Limit) bool { return limit.Expiry().Before(r.At) })
	l.Reservations = slices.DeleteFunc(l.Reservations, func(old session.Reservation) bool { return old.Expiry().Before(r.At) })
	for _, charge := range r.Charges {
		totals := l.totalsOf(charge.TotalKey)
		if totals == nil {
			totals = map[string]json.Number{}
			limit := &Limit{TotalKey: charge.TotalKey, Used: totals}
			limit.By, l.Limits = "", append(l.Limits, limit)
		}
		totals[charge.By] = amount.Add(totals[charge.By], charge.Amount)
	}
	l.Reservations = append(l.Reservations[max(0, len(l.Reservations)+1-maxReservations):], r)
	return nil
}

// Unreserve does what [session.TotalsJournal] describes, and reports whether it knew the id.
func (l *Ledger) Unreserve(id string) bool {
	at := l.indexOf(id)
	if at < 0 {
		return false
	}
	for _, charge := range l.Reservations[at].Charges {
		totals := l.totalsOf(charge.TotalKey)
		if left := amount.Sub(totals[charge.By], charge.Amount); left == "0" {
			delete(totals, charge.By)
		} else {
			totals[charge.By] = left
		}
	}
	l.Reservations = slices.Delete(l.Reservations, at, at+1)
	return true
}

// Totals does what [session.TotalsStore] describes.
func (l *Ledger) Totals(key session.TotalKey, most int) []session.Total {
	totals := maps.Clone(l.totalsOf(key))
	maps.DeleteFunc(totals, func(by string, _ json.Number) bool { return key.By != "" && by != key.By })
	return session.Largest(totals, most)
}
