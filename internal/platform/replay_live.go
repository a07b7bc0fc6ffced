package platform

import (
	"context"
	"errors"
	"math"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/sessions"
)

// statusesOf gives the status in which each of a session's firings left it, in order.
func (e *EnvironmentScope) statusesOf(ctx context.Context, name string) (statuses []session.Status, err error) {
	row, err := reading(ctx, e, func(s *site) (sessions.Row, error) { return s.caller.reaches(sessions.Find(s.tx, s.ID, name)) })
	if err != nil {
		return nil, err
	}
	err = e.platform().readEvents(ctx, row, 0, func(event engine.Event) {
		if event.Type == EventSettled {
			statuses = append(statuses, session.Status(event.Status))
		}
	})
	return statuses, err
}

// holdForLiveReplay keeps all firings but the first until the replay has got as far as each.
func (s *site) holdForLiveReplay(row, original sessions.Row, firings []sessions.Firing, statuses []session.Status) error {
	for _, f := range firings[1:] {
		previous := int(f.Number) - 2
		asked := previous < len(statuses) && statuses[previous] == session.AwaitingDecision
		atDecision := f.Kind == sessions.Reply || f.Kind == sessions.Send && asked
		if err := row.Hold(s.tx, sessions.HeldFiring{Number: f.Number, Kind: f.Kind, Actor: s.caller.Email, AtDecision: atDecision, Input: f.Input}); err != nil {
			return err
		}
	}
	return s.record("session.replay", original.Name+" as "+row.Name+", live")
}

// continueReplay gives a live replay its next firing, in the write that settles one. A recorded
// decision only marks a place: a person's new one stands for it, and what follows waits for that.
func continueReplay(tx *db.Tx, row *sessions.Row, s *session.Session, settled sessions.Firing) error {
	if row.Mode != sessions.Testing {
		return nil
	}
	next, found, err := row.NextHeld(tx)
	if !found {
		return err
	}
	if row.CancelBefore > 0 {
		return row.DropHeld(tx, math.MaxInt64)
	}
	asking, decided := s.Status == session.AwaitingDecision, settled.Kind == sessions.Decide
	if s.Park != nil && s.Park.Wait != nil && s.Park.Wait.Deferred {
		return nil // a cap holds the turn, which goes on by itself
	}
	for found && next.Kind == sessions.Decide && (decided || !asking && !row.Busy()) {
		if err := row.DropHeld(tx, next.Number); err != nil {
			return err
		}
		decided = false
		if next, found, err = row.NextHeld(tx); err != nil {
			return err
		}
	}
	if !found || row.Busy() || asking && !next.AtDecision {
		return nil
	}
	return errors.Join(row.DropHeld(tx, next.Number), row.Enqueue(tx, sessions.Firing{Kind: next.Kind, Actor: next.Actor, Input: next.Input}, ""))
}

// AwaitReplay waits until a live replay has ended or needs a person, and gives the receipt of its last firing so far.
func (p *Platform) AwaitReplay(ctx context.Context, r Receipt) (Receipt, error) {
	for {
		outcome, err := p.Await(ctx, r)
		if _, refused := errors.AsType[*problem.Problem](err); outcome == nil && !refused {
			return r, err
		}
		row, err := r.row.Current(p.db.Live(ctx))
		if err != nil || row.Firings == r.Firing {
			return r, err
		}
		r.Firing = row.Firings
	}
}
