package platform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"sync/atomic"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/service/spend"
)

const (
	maxRecoveries = 3
	// timerTrigger is what a wait's due time is delivered as.
	timerTrigger = "timer"
)

// A run is one firing being carried out.
type run struct {
	p      *Platform
	lease  *sessions.Lease
	number int64
	cancel context.CancelFunc
	// refusedBy is the cap that last had no room for a call.
	refusedBy atomic.Pointer[spend.Cap]
	machines  sessionMachines
	// waitedFor is the service that the firing was postponed for, if it was.
	waitedFor   string
	outageEnded atomic.Bool
	// tried is set once the firing goes to the engine.
	tried bool
}

type runKey struct{}

func runIn(ctx context.Context) *run { return ctx.Value(runKey{}).(*run) }

func leaseIn(ctx context.Context) *sessions.Lease { return runIn(ctx).lease }

// abandonUnless leaves the session to be recovered after a failure of the database, unless ctx caused it.
func (r *run) abandonUnless(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		r.lease.Abandon(err)
	}
}

// attend works through a session's inbox. After a failure it just stops: the session stays due.
func (p *Platform) attend(ctx context.Context, sessionID string) {
	defer func() {
		if cause := recover(); cause != nil {
			p.config.Log.Error("a session panicked", "session", sessionID, "error", fmt.Sprintf("%v\n%s", cause, debug.Stack()))
		}
	}()
	lease, err := p.node.Claim(ctx, sessionID)
	if err != nil {
		p.noteFailure(ctx, sessionID, err)
		return
	}
	defer lease.Abandon(sessions.ErrLost)
	row, released := lease.Row, false
	if row.Status == session.AwaitingDecision {
		err = (&run{p: p, lease: lease}).presentEarlier()
	}
	if err == nil && !row.Busy() {
		released, err = lease.Change(func(tx *db.Tx, current *sessions.Row) (bool, error) { return p.goOn(tx, current, &row) })
	}
	for err == nil && !released {
		released, err = p.carryOut(ctx, lease, &row)
	}
	p.noteFailure(ctx, sessionID, err)
}

func (p *Platform) noteFailure(ctx context.Context, sessionID string, err error) {
	if err != nil && ctx.Err() == nil && !errors.Is(err, session.ErrBusy) && !errors.Is(err, sessions.ErrLost) && !problem.Missing(err) {
		p.config.Log.Warn("a session was left to be recovered", "session", sessionID, "error", err)
	}
}

// goOn decides, with the row locked, whether the holder has more to do. So no
// firing can slip in unseen, and a timer can only meet the park that set it.
func (p *Platform) goOn(tx *db.Tx, current, next *sessions.Row) (released bool, err error) {
	if due := current.TimerAt; !current.Busy() && !due.IsZero() && !due.After(tx.Now.Time) {
		timer := sessions.Firing{Kind: sessions.Deliver, Actor: timerTrigger, Input: value.JSON(input{Trigger: timerTrigger})}
		if current.Deferred {
			timer.Kind = sessions.Resume
		}
		err = current.Enqueue(tx, timer, "")
	}
	switch *next = *current; {
	case err != nil || current.Busy() && !p.runs.stopping():
		return false, err
	case current.Busy():
		return true, current.Yield(tx)
	}
	return true, current.Release(tx)
}

// carryOut runs the next firing, and settles it.
func (p *Platform) carryOut(ctx context.Context, lease *sessions.Lease, row *sessions.Row) (released bool, err error) {
	firing, err := row.Firing(p.db.Live(ctx), row.Settled+1)
	if err != nil {
		return false, err
	}
	lease.Begin(firing)
	r := &run{p: p, lease: lease, number: firing.Number, waitedFor: row.Outage}
	if refusal, err := r.admitQueued(ctx, *row, firing); err != nil {
		return false, err
	} else if refusal != nil {
		return r.settle(row, firing, refusal)
	}
	ctx, r.cancel = context.WithCancel(model.WithOutageTracker(context.WithValue(ctx, runKey{}, r), r))
	defer r.cancel()
	ctx, span := r.startSpan(ctx, firing)
	defer span.End()
	leave := p.runs.enter(r)
	failure := r.perform(ctx, *row, firing)
	r.stopMachines()
	leave()
	if err := lease.Err(); err != nil {
		return false, err
	}
	var refusal *problem.Problem
	if _, aborted := errors.AsType[*engine.AbortError](failure); failure != nil && !aborted {
		refusal = refusalOf(ctx, failure)
	}
	obstacle := r.obstacleOf(failure, refusal)
	if r.tried && ctx.Err() == nil && (obstacle == nil || row.OutageOf(obstacle.Service).Service != r.waitedFor) {
		r.endOutage() // what it waited for is no longer in its way, perhaps because a connection was changed
	}
	if obstacle != nil && lease.Mode == sessions.Production {
		if postponed, err := r.postpone(*row, firing, *obstacle, refusal != nil); postponed || err != nil {
			return postponed, err
		}
	}
	return r.settle(row, firing, refusal)
}

const codeUnavailable = "session.unavailable"

func refusalOf(ctx context.Context, err error) *problem.Problem {
	_, unloadable := errors.AsType[*engine.LoadError](err)
	switch {
	case ctx.Err() != nil || errors.Is(err, context.Canceled):
		return problem.Conflict("session.cancelled", "The session was cancelled before this began.")
	case errors.Is(err, engine.ErrInvalid):
		return problem.Invalid("input.invalid", "%s.", capitalized(err))
	case unloadable:
		return problem.Conflict("workflow.invalid", "The %v", err)
	case errors.Is(err, engine.ErrRefused) || errors.Is(err, session.ErrNotFound):
		return problem.Conflict("session.refused", "%s.", capitalized(err))
	}
	return problem.Conflict(codeUnavailable, "The workflow could not be started: %s.", strings.TrimSuffix(err.Error(), "."))
}

func capitalized(err error) string {
	text := err.Error()
	return strings.ToUpper(text[:1]) + text[1:]
}

// sentence gives an error's text as one.
func sentence(err error) string { return strings.TrimSuffix(capitalized(err), ".") + "." }

func (r *run) settle(row *sessions.Row, f sessions.Firing, refusal *problem.Problem) (released bool, err error) {
	wasTimer := f.Actor == timerTrigger
	s, err := r.lease.Session()
	if err != nil {
		return false, err
	}
	settled, how := map[string]any{"firing": r.number}, sessions.Settlement{WasTimer: wasTimer}
	if refusal != nil {
		f.Refusal = value.JSON(refusal)
		settled["refusal"], how.Refusal, how.Repeatable = refusal.Detail, f.Refusal, neverBegan(f)
	}
	askedBefore := stillAsks(*row, s)
	// A session whose first firing could not start must still show what became of it.
	if s.Status == "" || s.Status == session.Running {
		end := session.End{Status: session.Failed, Code: session.CodeError, Reason: cmp.Or(refusal, problem.Conflict("", "The turn could not go on.")).Detail}
		if refusal != nil && refusal.Code == "session.cancelled" {
			end.Code = session.CodeCancelled
		}
		end.Resumable = s.Status == session.Running && refusal != nil && refusal.Code == codeUnavailable
		if err := r.lease.End(end); err != nil {
			return false, err
		}
		s.Apply(session.Entry{End: &end})
	}
	evidence, err := r.freeze(s, false)
	if err != nil {
		return false, err
	}
	settled["status"] = s.Status
	r.tell(EventSettled, settled)
	return r.lease.Change(func(tx *db.Tx, current *sessions.Row) (bool, error) {
		if err := r.lease.Settle(tx, current, s, how); err != nil {
			return false, err
		}
		err := conclude(tx, *current, f, refusal)
		// A question that people answered while this firing was postponed must not come back to their inboxes.
		answered := false
		if err == nil && askedBefore && current.Busy() {
			answered, err = current.DecisionQueued(tx)
		}
		if err == nil && !answered {
			err = r.p.present(tx, *current, s, evidence)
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
		return r.p.goOn(tx, current, row)
	})
}
