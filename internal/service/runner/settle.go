package runner

import (
	"cmp"
	"context"
	"errors"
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

func refusalOf(ctx context.Context, err error) *problem.Problem {
	_, unloadable := errors.AsType[*engine.LoadError](err)
	switch {
	case ctx.Err() != nil || errors.Is(err, context.Canceled):
		return problem.Conflict("session.cancelled", "The session was cancelled before this began.")
	case errors.Is(err, engine.ErrInvalid):
		return problem.Invalid("input.invalid", "%s.", problem.Capitalized(err))
	case unloadable:
		return problem.Conflict("workflow.invalid", "The %v", err)
	case errors.Is(err, engine.ErrRefused) || errors.Is(err, session.ErrNotFound):
		return problem.Conflict("session.refused", "%s.", problem.Capitalized(err))
	}
	return problem.Conflict(sessions.CodeUnavailable, "The workflow could not be started: %s.", strings.TrimSuffix(err.Error(), "."))
}

func (r *Run) settle(row *sessions.Row, f sessions.Firing, refusal *problem.Problem) (released bool, err error) {
	wasTimer := f.Actor == timerTrigger
	s, err := r.Lease.Session()
	if err != nil {
		return false, err
	}
	settled, how := map[string]any{"firing": r.number}, sessions.Settlement{WasTimer: wasTimer}
	if refusal != nil {
		f.Refusal = value.JSON(refusal)
		settled["refusal"], how.Refusal, how.Repeatable = refusal.Detail, f.Refusal, sessions.NeverBegan(f)
	}
	askedBefore := stillAsks(*row, s)
	// A session whose first firing could not start must still show what became of it.
	if s.Status == "" || s.Status == session.Running {
		end := session.End{Status: session.Failed, Code: session.CodeError, Reason: cmp.Or(refusal, problem.Conflict("", "The turn could not go on.")).Detail}
		if refusal != nil && refusal.Code == "session.cancelled" {
			end.Code = session.CodeCancelled
		}
		end.Resumable = s.Status == session.Running && refusal != nil && refusal.Code == sessions.CodeUnavailable
		if err := r.Lease.End(end); err != nil {
			return false, err
		}
		s.Apply(session.Entry{End: &end})
	}
	evidence, err := r.freezeEvidence(s, false)
	if err != nil {
		return false, err
	}
	settled["status"] = s.Status
	r.emit(EventSettled, settled)
	return r.Lease.Change(func(tx *db.Tx, current *sessions.Row) (bool, error) {
		if err := r.Lease.Settle(tx, current, s, how); err != nil {
			return false, err
		}
		err := decisions.Conclude(tx, *current, f, refusal)
		// A question that people answered while this firing was postponed must not come back to their inboxes.
		answered := false
		if err == nil && askedBefore && current.Busy() {
			answered, err = current.DecisionQueued(tx)
		}
		if err == nil && !answered {
			err = r.service.Decisions.Present(tx, *current, s, evidence)
		}
		if err != nil {
			return false, err
		}
		if current.Deferred && (refusal == nil || !wasTimer) {
			// A cap that was raised since it refused the call has found nothing to wake.
			limit, err := spend.LockCap(tx, current.EnvironmentID, current.Workflow)
			if err != nil {
				return false, err
			}
			if refusedBy := r.refusedBy.Load(); refusedBy == nil || *refusedBy != limit {
				current.TimerAt = tx.Now
			}
		}
		if err := continueReplay(tx, current, s, f); err != nil {
			return false, err
		}
		return r.service.continueOrRelease(tx, current, row)
	})
}
