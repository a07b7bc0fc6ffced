package platform

import (
	"context"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/sessions"
)

// Resume goes on with a session that was cut off, or has a postponed one try at once.
func (e *EnvironmentScope) Resume(ctx context.Context, name string, with Envelope) (Receipt, error) {
	return e.onSession(ctx, name, func(s *site, row *sessions.Row) (Receipt, error) {
		key := with.keyIn(*row, sessions.Resume)
		if receipt, repeated, err := repeat(s.tx, key); err != nil || repeated {
			return receipt, err
		}
		if !row.Postponed() && !row.Deferred && (row.Busy() || !resumable(*row)) {
			return Receipt{}, problem.Conflict("session.refused", "The session %s has nothing to resume: it is %s.", row.Name, standingOf(*row))
		}
		if err := s.record("session.resume", row.Name); err != nil {
			return Receipt{}, err
		}
		if row.Postponed() {
			err := row.TryNow(s.tx)
			return Receipt{SessionID: row.Name, Firing: row.Settled + 1, row: *row}, err
		}
		last, err := row.Firing(s.tx, row.Firings)
		if err != nil {
			return Receipt{}, err
		}
		next, in := sessions.Firing{Kind: sessions.Resume, Actor: s.caller.Email}, input{}
		if neverBegan(last) {
			next.Kind, next.Actor = last.Kind, last.Actor
			if err := value.Unmarshal(last.Input, &in); err != nil {
				return Receipt{}, err
			}
		}
		return enqueue(s.tx, row, next, in, key)
	})
}

// resumable is for a session that is not busy. A cancel is final, although the engine could go on.
func resumable(row sessions.Row) bool {
	summary := settledSummary(row)
	return summary.Resumable && row.CancelBefore < row.Firings && !cancelled(summary) && row.Workflow != DesignWorkflow
}

func cancelled(summary session.Summary) bool {
	return summary.Exit != nil && summary.Exit.Code == session.CodeCancelled
}

func standingOf(row sessions.Row) string {
	if !row.Busy() && cancelled(settledSummary(row)) {
		return "cancelled"
	}
	return strings.ReplaceAll(string(row.Status), "_", " ")
}

// neverBegan reports whether a settled message or delivery was dropped only because its workflow could not be started.
func neverBegan(f sessions.Firing) bool {
	var refusal problem.Problem
	_ = value.Unmarshal(f.Refusal, &refusal) // it is empty if there was none
	// The only record of a session whose first firing was refused is its end.
	begun := f.Started() && f.LastRecord != 1
	return refusal.Code == codeUnavailable && !begun && (f.Kind == sessions.Send || f.Kind == sessions.Reply || f.Kind == sessions.Deliver)
}
