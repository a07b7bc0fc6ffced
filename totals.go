package archmax

import (
	"context"
	"time"

	"github.com/archmax/archmax/internal/analysis/totals"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
)

// What [Totals] returns.
type (
	// A LimitReport is an invariant that has a limit, with its totals in the current day or month.
	LimitReport = totals.LimitReport
	// A LimitTotal is how much of a limit is used and how much is left.
	LimitTotal = totals.LimitTotal
)

// What a [Store] of your own needs in order to count limits per day and per month.
type (
	// A TotalsJournal is a Journal that can reserve amounts. Without it, calls under such a limit are refused.
	TotalsJournal = session.TotalsJournal
	// A TotalsStore is a Store that [Totals] can read.
	TotalsStore = session.TotalsStore
	// A Reservation holds the charges of one call.
	Reservation = session.Reservation
	// A Charge is what one call adds to one total.
	Charge = session.Charge
	// A TotalKey names one total.
	TotalKey = session.TotalKey
	// A Total is what a store has counted for one value of a limit's `by`.
	Total = session.Total
	// A NoRoomError refuses a Reservation.
	NoRoomError = session.NoRoomError
)

// ErrNoTotals is a Store that cannot count limits per day or per month.
var ErrNoTotals = session.ErrNoTotals

// TotalsOptions narrow what [Totals] returns. The zero value lists the limits of all workflows.
type TotalsOptions struct {
	// SessionID lists the limits of that session's workflow, with the totals of its limits per session.
	SessionID string
	// By lists that value's total for each limit that has `by`, in place of the 20 largest.
	By string
}

// Totals lists the limits of c.Workflow or, if that is empty, of all workflows. Each comes with what the store's sessions
// have used of it today or this month. It needs no model settings.
func Totals(ctx context.Context, c Config, options TotalsOptions) ([]LimitReport, error) {
	store := c.store()
	query := totals.Query{Now: time.Now(), By: options.By, Shared: func(key TotalKey, most int) ([]Total, error) {
		if store, keeps := store.(TotalsStore); keeps {
			return store.Totals(ctx, key, most)
		}
		return nil, ErrNoTotals
	}}
	if c.Now != nil {
		query.Now = c.Now()
	}
	slugs, err := Workflows(c)
	if err != nil {
		return nil, err
	}
	if options.SessionID != "" {
		root, err := (&Archive{store}).load(ctx, session.RootID(options.SessionID))
		if err != nil {
			return nil, err
		}
		query.Own, slugs = root.Charges.Totals, root.Charges.WorkflowsWith(root.Workflow)
	}
	if c.Workflow != "" {
		slugs = []string{c.Workflow}
	}
	all := []LimitReport{}
	for _, slug := range slugs {
		loaded, err := engine.LoadWorkflow(c.authored(), slug)
		if err != nil {
			return nil, err
		}
		limits, err := query.Of(slug, loaded.LastingSlug(), loaded.Invariants)
		if err != nil {
			return nil, err
		}
		all = append(all, limits...)
	}
	return all, nil
}
