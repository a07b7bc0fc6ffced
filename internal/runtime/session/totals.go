package session

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/archmax/archmax/internal/base/amount"
)

// A TotalKey names one total that sessions share.
type TotalKey struct {
	Workflow string `json:"workflow"`
	// Limit identifies the limit across versions of the workflow.
	Limit string `json:"limit"`
	// Period is a UTC day such as 2026-01-31, or a month such as 2026-01.
	Period string `json:"period"`
	// By is the value that the limit counts by, if it has one.
	By string `json:"by,omitempty"`
}

// keptAfterPeriod allows for clocks that differ.
const keptAfterPeriod = 48 * time.Hour

// Expiry is when a store may forget the total.
func (k TotalKey) Expiry() time.Time {
	if day, err := time.Parse(time.DateOnly, k.Period); err == nil {
		return day.AddDate(0, 0, 1).Add(keptAfterPeriod)
	}
	month, _ := time.Parse("2006-01", k.Period)
	return month.AddDate(0, 1, 0).Add(keptAfterPeriod)
}

// A Charge is what one call adds to one total. Its numbers are exact decimals, and are not negative.
type Charge struct {
	TotalKey
	Amount json.Number `json:"amount"`
	// Max is the most that the total may be afterwards.
	Max json.Number `json:"max"`
}

// Fits reports whether there is room for the charge in a total that stands at used.
func (c Charge) Fits(used json.Number) bool {
	return amount.Compare(amount.Add(used, c.Amount), c.Max) <= 0
}

// NoRoom is the refusal of the charge by a total that stands at used.
func (c Charge) NoRoom(used json.Number) *NoRoomError {
	return &NoRoomError{Total: c.TotalKey, Used: cmp.Or(used, "0"), Max: c.Max}
}

// TooManyValues is the refusal of the charge by a limit that has totals for so many values of By.
func (c Charge) TooManyValues(most int) *NoRoomError {
	return &NoRoomError{Total: c.TotalKey, Used: "0", Max: c.Max, MaxValues: most}
}

// A Reservation holds the charges of one call, each for a different total.
type Reservation struct {
	// ID is the same when the call is tried again, and is never used for another call.
	ID      string    `json:"id"`
	At      time.Time `json:"at"`
	Charges []Charge  `json:"charges"`
}

// Expiry is when a store may forget the reservation.
func (r Reservation) Expiry() (last time.Time) {
	for _, charge := range r.Charges {
		if expiry := charge.Expiry(); expiry.After(last) {
			last = expiry
		}
	}
	return last
}

// A NoRoomError refuses a reservation.
type NoRoomError struct {
	// Total has no room for its charge. It stands at Used of Max.
	Total     TotalKey
	Used, Max json.Number
	// MaxValues, if set, means that the limit has totals for so many values of By already, and can start no more.
	MaxValues int
}

func (e *NoRoomError) Error() string {
	return fmt.Sprintf("a total of the workflow '%s' for %s has no room", e.Total.Workflow, e.Total.Period)
}

// A TotalsJournal is a Journal whose store also keeps the totals of limits per day and per month. In any
// other store, calls under such a limit are refused. The totals belong to no session, so deleting one does not change them.
type TotalsJournal interface {
	Journal
	// Reserve adds all of the charges, or none if one does not fit, and then fails with a *NoRoomError.
	// It is atomic among all processes, and once it returns the totals survive a power cut.
	// If the store has a reservation with the id, the new one replaces it, so that a call which is tried again counts once.
	Reserve(ctx context.Context, r Reservation) error
	// Unreserve takes a reservation's charges off the totals and forgets it. It does nothing for an unknown id.
	Unreserve(ctx context.Context, id string) error
}

// ErrNoTotals refuses a call under a limit that the store cannot count.
var ErrNoTotals = errors.New("the session store keeps no totals, which a limit per day or month needs; " +
	"use FolderStore or MemoryStore, or have your store's Journal implement TotalsJournal")

// KeepsTotals reports whether the journal's store can count a limit per day or month.
func KeepsTotals(journal Journal) bool {
	_, keeps := journal.(TotalsJournal)
	return keeps
}

// Reserve makes a reservation in the journal's store, or fails with ErrNoTotals. Several charges for one total
// count once, under the lowest Max.
func Reserve(ctx context.Context, journal Journal, r Reservation) error {
	if len(r.Charges) == 0 {
		return nil
	}
	store, keeps := journal.(TotalsJournal)
	if !keeps {
		return ErrNoTotals
	}
	var charges []Charge
	for _, charge := range r.Charges {
		if !amount.Valid(charge.Amount) || !amount.Valid(charge.Max) {
			return fmt.Errorf("cannot count %.40q towards a limit of %.40q", charge.Amount, charge.Max)
		}
		charge.By = Storable(charge.By)
		at := slices.IndexFunc(charges, func(c Charge) bool { return c.TotalKey == charge.TotalKey })
		if at < 0 {
			charges = append(charges, charge)
		} else if amount.Compare(charge.Max, charges[at].Max) < 0 {
			charges[at] = charge
		}
	}
	return store.Reserve(ctx, Reservation{ID: Storable(r.ID), At: r.At, Charges: charges})
}

// Unreserve takes back what [Reserve] reserved under the id.
func Unreserve(ctx context.Context, journal Journal, id string) error {
	if store, keeps := journal.(TotalsJournal); keeps {
		return store.Unreserve(ctx, Storable(id))
	}
	return nil
}

// CheckRoom fails as [Reserve] would for the charge, but never takes room from another call. It reserves
// nothing under a Max that is lower by the amount, which is the same test.
func CheckRoom(ctx context.Context, journal Journal, charge Charge, now time.Time) error {
	if charge.Fits("0") { // a charge that can never fit is tried as it is, to learn where the total stands
		charge.Amount, charge.Max = "0", amount.Sub(charge.Max, charge.Amount)
	}
	trial := Reservation{ID: rand.Text(), At: now, Charges: []Charge{charge}}
	if err := Reserve(ctx, journal, trial); err != nil {
		return err
	}
	return Unreserve(ctx, journal, trial.ID)
}

// maxKeyBytes is the longest id or value of `by` that a store gets unchanged.
const maxKeyBytes = 256

// Storable returns text that a database can use as a key and a terminal can show. Text that is too long, or has control
// characters, becomes its start and a hash.
func Storable(text string) string {
	if len(text) <= maxKeyBytes && utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl) {
		return text
	}
	return fmt.Sprintf("%.40q#%x", text, sha256.Sum256([]byte(text)))
}

// A Total is how much has been counted for one value of a limit's `by`.
type Total struct {
	By   string      `json:"by"`
	Used json.Number `json:"used"`
}

// A TotalsStore is a Store that can show its totals.
type TotalsStore interface {
	Store
	// Totals returns a limit's largest totals in a period, the largest first, and at most so many.
	// If key has By, it returns only that one. It leaves out those that stand at zero.
	Totals(ctx context.Context, key TotalKey, most int) ([]Total, error)
}

// Largest lists totals by value as [TotalsStore] describes.
func Largest(used map[string]json.Number, most int) (totals []Total) {
	for by, sum := range used {
		if sum != "0" {
			totals = append(totals, Total{By: by, Used: sum})
		}
	}
	slices.SortFunc(totals, func(a, b Total) int { return cmp.Or(amount.Compare(b.Used, a.Used), cmp.Compare(a.By, b.By)) })
	return totals[:min(len(totals), most)]
}
