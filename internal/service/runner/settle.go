package runner

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/decisions"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/service/spend"
)

// settle stores how a firing ended, with all that follows from it, in one transaction. refusal is set if the firing
// never began. It gives up the lease if the inbox is empty, and otherwise puts the session's new row in row.
func (r *Run) settle(row *sessions.Row, f sessions.Firing, refusal *problem.Problem) (released bool, err error) {
	s, err := r.Lease.Session()
	if err != nil {
		return false, err
	}
	event, how := map[string]any{"firing": r.number}, sessions.Settlement{WasTimer: f.Actor == timerTrigger}
	if refusal != nil {
		f.Refusal = value.JSON(refusal)
		event["refusal"], how.Refusal, how.Repeatable = refusal.Detail, f.Refusal, sessions.NeverBegan(f)
	}
	askedBefore := stillAsks(*row, s)
	if err := r.endIfUnfinished(s, refusal); err != nil {
		return false, err
	}
	evidence, err := r.freezeEvidence(s, false)
	if err != nil {
		return false, err
	}
	event["status"] = s.Status
	r.Emit(EventSettled, event)
	failed := hasJustFailed(*row, s, f, refusal != nil)
	changedOutcome := r.tried && refusal == nil && f.Kind != sessions.Reply || failed || s.Status != sessions.SettledSummary(*row).Status
	endedWell := s.Park == nil && !failed && len(s.Effects.Unknown) == 0
	change := r.Lease.Change
	if endedWell && f.Kind == sessions.Send && !r.slots.taken { // the others need statements of their own, which would hold up a group
		change = r.Lease.ChangeTogether
	}
	defer func() {
		if err == nil && changedOutcome && r.Lease.Mode != sessions.Evaluating {
			r.service.Meters.SessionReached(r.Lease.Mode, string(sessions.OutcomeOf(s.Summary())))
		}
	}()
	return change(func(tx *db.Tx, current *sessions.Row) (bool, error) {
		before := *current
		if err := r.Lease.Settle(tx, current, s, how); err != nil {
			return false, err
		}
		if err := decisions.Conclude(tx, *current, f, refusal); err != nil {
			return false, err
		}
		if err := r.listForApprovers(tx, *current, s, evidence, askedBefore); err != nil {
			return false, err
		}
		if current.Deferred && (refusal == nil || !how.WasTimer) {
			if err := r.holdForCap(tx, current); err != nil {
				return false, err
			}
		}
		if err := r.notifyOfEffects(tx, before, s); err != nil {
			return false, err
		}
		if failed {
			if err := r.notifyOfFailure(tx, *current, s); err != nil {
				return false, err
			}
		}
		if err := continueReplay(tx, current, s, f); err != nil {
			return false, err
		}
		return r.service.continueOrRelease(tx, current, row)
	})
}

// endIfUnfinished fails a session that the engine left without an end. Even one whose first firing could not start must show what became of it.
func (r *Run) endIfUnfinished(s *session.Session, refusal *problem.Problem) error {
	if s.Status != "" && s.Status != session.Running {
		return nil
	}
	end := session.End{Status: session.Failed, Code: session.CodeError, Reason: "The turn could not go on."}
	if refusal != nil {
		end.Reason, end.Resumable = refusal.Detail, s.Status == session.Running && refusal.Code == sessions.CodeUnavailable
		if refusal.Code == codeCancelled {
			end.Code = session.CodeCancelled
		}
	}
	if err := r.Lease.End(end); err != nil {
		return err
	}
	s.Apply(session.Entry{End: &end})
	return nil
}

// listForApprovers lists the session's pending decision for its approvers, or takes it off their lists.
func (r *Run) listForApprovers(tx *db.Tx, row sessions.Row, s *session.Session, evidence map[int][]decisions.Evidence, askedBefore bool) error {
	if askedBefore && row.Busy() {
		// A question that people answered while this firing was postponed must not come back to their inboxes.
		if answered, err := row.DecisionQueued(tx); err != nil || answered {
			return err
		}
	}
	return r.service.Decisions.Present(tx, row, s, evidence)
}

// holdForCap tells people that a spend cap holds the session. If the cap was raised after it refused the call but
// before now, that found no waiting session to wake, so the session tries again instead.
func (r *Run) holdForCap(tx *db.Tx, row *sessions.Row) error {
	refusedBy, workflow := r.refusedBy.Load(), row.Workflow
	if refusedBy != nil {
		workflow = refusedBy.Workflow // it may be a starter's
	}
	caps, err := spend.LockCaps(tx, row.EnvironmentID, workflow)
	if err != nil {
		return err
	}
	if refusedBy == nil || !slices.Contains(caps, *refusedBy) {
		row.TimerAt = tx.Now
		return nil
	}
	return r.notifyOfCap(tx, *row, *refusedBy)
}

const codeCancelled = "session.cancelled"

// refusalOf words the reason why a firing never began.
func refusalOf(ctx context.Context, err error) *problem.Problem {
	_, unloadable := errors.AsType[*engine.LoadError](err)
	switch {
	case ctx.Err() != nil || errors.Is(err, context.Canceled):
		return problem.Conflict(codeCancelled, "The session was cancelled before this began.")
	case errors.Is(err, engine.ErrInvalid):
		return problem.Invalid("input.invalid", "%s.", problem.Capitalized(err))
	case unloadable:
		return problem.Conflict("workflow.invalid", "The %v", err)
	case errors.Is(err, engine.ErrRefused) || errors.Is(err, session.ErrNotFound):
		return problem.Conflict("session.refused", "%s.", problem.Capitalized(err))
	}
	return problem.Conflict(sessions.CodeUnavailable, "The workflow could not be started: %s.", strings.TrimSuffix(err.Error(), "."))
}
