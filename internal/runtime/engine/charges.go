package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A call's amount is counted before the call starts. It is given back only if the call is known to have had no
// effect: it was never sent, or a person says so. A tool can fail after it has acted, so an error gives nothing back.
//
// The root session keeps all charges. A sub-workflow's limit per session therefore covers every run of it under that root.

// chargeID names a call among the root session's charges. A sub-workflow or a script may have acted before an outage
// stopped it, so it has an id that undoRecords does not give back. counted means that it now goes on, and is not charged again.
func (r *run) chargeID(c *call) (id string, counted bool) {
	switch {
	case c.tool.runsChild():
		id = fmt.Sprintf("%s/child/%d", session.DispatchID(r.session.ID), c.dispatch)
	case c.tool.evaluates && c.by.isAgent():
		id = r.effectID(c) + "/script"
	default:
		return r.effectID(c), false
	}
	root := r.root()
	root.mu.Lock()
	defer root.mu.Unlock()
	return id, root.session.Charges.Has(id)
}

// checkRoom turns a ruling into a refusal if a total has no room for the call now, so that nobody is
// asked in vain. It counts nothing. r is the root session, and the caller holds its counting.
func (r *run) checkRoom(ctx context.Context, tool string, ruling policy.Ruling, now time.Time) (policy.Ruling, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, wanted := range ruling.Charges {
		var err error
		if charge := chargeOf(wanted, now); wanted.Rule.Limit.Per != workflow.PerSession {
			err = session.CheckRoom(context.WithoutCancel(ctx), r.journal, charge, now)
		} else if used := r.session.Charges.Used(charge.TotalKey); !charge.Fits(used) {
			err = charge.NoRoom(used)
		}
		switch full, refused := errors.AsType[*session.NoRoomError](err); {
		case refused:
			return policy.Ruling{Verdict: *noRoom(tool, wanted, full)}, nil
		case errors.Is(err, session.ErrNoTotals):
			return policy.Ruling{Verdict: *noTotals(tool, wanted)}, nil
		case err != nil:
			r.storeErr = fmt.Errorf("read a total: %w", err)
			return policy.Ruling{}, r.storeErr
		}
	}
	return ruling, nil
}

// countCharges reserves what an allowed call adds to totals. It returns the entry that the root session must
// store, or else a refusal. r is the root session, and the caller holds its counting.
func (r *run) countCharges(ctx context.Context, tool, callID string, charges []policy.Charge, now time.Time) (*session.ChargedCall, *policy.Verdict, error) {
	charged := &session.ChargedCall{CallID: callID}
	var shared []session.Charge
	for _, wanted := range charges {
		charge := chargeOf(wanted, now)
		if wanted.Rule.Limit.Per != workflow.PerSession {
			if !session.KeepsTotals(r.journal) {
				return nil, noTotals(tool, wanted), nil
			}
			shared = append(shared, charge)
			continue
		}
		r.mu.Lock()
		used := r.session.Charges.Used(charge.TotalKey)
		r.mu.Unlock()
		if !charge.Fits(used) {
			return nil, noRoom(tool, wanted, charge.NoRoom(used)), nil
		}
		// Two rules that differ only in max share a total.
		if !slices.ContainsFunc(charged.Own, func(other session.Charge) bool { return other.TotalKey == charge.TotalKey }) {
			charged.Own = append(charged.Own, charge)
		}
	}
	if shared == nil {
		return charged, nil, nil
	}
	charged.Reservation = rand.Text()
	err := r.reserve(ctx, session.Reservation{ID: charged.Reservation, At: now, Charges: shared})
	full, refused := errors.AsType[*session.NoRoomError](err)
	if !refused {
		return charged, nil, err
	}
	at := slices.IndexFunc(charges, func(c policy.Charge) bool {
		return chargeOf(c, now).TotalKey == full.Total && c.Rule.Limit.Max == full.Max
	})
	return nil, noRoom(tool, charges[max(at, 0)], full), r.commit(ctx, change{entries: []session.Entry{{Released: charged.Reservation}}})
}

func chargeOf(wanted policy.Charge, now time.Time) session.Charge {
	rule := wanted.Rule
	key := session.TotalKey{Workflow: wanted.LastingSlug, Limit: wanted.TotalID, Period: rule.Limit.Period(now), By: session.Storable(wanted.By)}
	return session.Charge{TotalKey: key, Amount: wanted.Amount, Max: rule.Limit.Max}
}

func noRoom(tool string, wanted policy.Charge, full *session.NoRoomError) *policy.Verdict {
	cause := fmt.Sprintf("The total stands at %s, and this call would add %s. Go on without it.", full.Used, wanted.Amount)
	if full.MaxValues > 0 {
		cause = fmt.Sprintf("It already has totals for %d different values in this period, and can keep no more. Go on without it.", full.MaxValues)
	}
	return new(wanted.Refusal(tool, cause))
}

func noTotals(tool string, wanted policy.Charge) *policy.Verdict {
	return new(wanted.Refusal(tool, fmt.Sprintf("It cannot be checked: %v.", session.ErrNoTotals)))
}

// reserve names the reservation in the journal first, so that it is given back if the process dies before the call is recorded.
func (r *run) reserve(ctx context.Context, reservation session.Reservation) error {
	if err := r.commit(ctx, change{entries: []session.Entry{{Reserving: reservation.ID}}}); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	err := session.Reserve(context.WithoutCancel(ctx), r.journal, reservation)
	if _, refused := errors.AsType[*session.NoRoomError](err); err != nil && !refused {
		r.storeErr = fmt.Errorf("store a total: %w", err)
		return r.storeErr
	}
	return err
}

// releaseUnclaimed gives back to the store's totals what calls without an effect have reserved. r is the root session.
func (r *run) releaseUnclaimed(ctx context.Context) error {
	r.counting.Lock()
	defer r.counting.Unlock()
	r.mu.Lock()
	released, err := unreserveUnclaimed(context.WithoutCancel(ctx), r.journal, r.session)
	r.mu.Unlock()
	if err != nil {
		return err
	}
	return r.commit(ctx, change{entries: released})
}

// unreserveUnclaimed returns the entries that say what it has given back.
func unreserveUnclaimed(ctx context.Context, journal session.Journal, s *session.Session) (released []session.Entry, err error) {
	if len(s.Charges.Unclaimed) == 0 {
		return nil, nil
	}
	// What says that a call had no effect must not be lost once its amount is free for others.
	if err := journal.Sync(ctx); err != nil {
		return nil, fmt.Errorf("store the session: %w", err)
	}
	for _, id := range s.Charges.Unclaimed {
		if err := session.Unreserve(ctx, journal, id); err != nil {
			return nil, fmt.Errorf("store a total: %w", err)
		}
		released = append(released, session.Entry{Released: id})
	}
	return released, nil
}
