package runner

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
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
	// maxRecoveries is how often a firing is taken up after a crash without making progress.
	maxRecoveries = 3
	// timerTrigger is what a wait's due time is delivered as.
	timerTrigger = "timer"
)

// A Run is one firing while this node carries it out.
type Run struct {
	service *Service
	Lease   *sessions.Lease
	number  int64
	actor   string
	cancel  context.CancelFunc
	// refusedBy is the spend cap that last had no room for a model call.
	refusedBy atomic.Pointer[spend.Cap]
	// settling is read-locked while a call's cost is on its way to the ledger. Unlike a WaitGroup, it lets a late call begin during a wait.
	settling sync.RWMutex
	machines sessionMachines
	// waitedFor is the service that the firing was postponed for, if it was.
	waitedFor   string
	outageEnded atomic.Bool
	// dryReplay is set if the session is a replay that changes nothing outside.
	dryReplay bool
	// tried is set once the firing goes to the engine.
	tried bool
	slots heldSlots
	// performed is set once the engine has returned.
	performed atomic.Bool
}

// AbandonOnError gives up the lease after a failure of the database, so that the session is recovered.
// It does nothing if the error only comes from the end of ctx.
func (r *Run) AbandonOnError(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		r.Lease.Abandon(err)
	}
}

// runSession claims a session and works through its inbox. After a failure it just stops, and the session stays due.
func (s *Service) runSession(ctx context.Context, sessionID string) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			s.Log.Error("a session panicked", "session", sessionID, "error", fmt.Sprintf("%v\n%s", cause, debug.Stack()))
			err = errors.New("it panicked")
		}
	}()
	lease, err := s.Node.Claim(ctx, sessionID)
	if err != nil {
		return err
	}
	defer lease.Abandon(sessions.ErrLost)
	row, released := lease.Row, false
	if !row.Busy() { // a timer may be due
		released, err = lease.Change(func(tx *db.Tx, current *sessions.Row) (bool, error) { return s.continueOrRelease(tx, current, &row) })
	}
	for err == nil && !released {
		released, err = s.runNextFiring(ctx, lease, &row)
	}
	return err
}

// isFailure is false for an error that only says that the session is not this node's to run.
func (s *Service) isFailure(err error) bool {
	return err != nil && s.runs.life.Err() == nil && !errors.Is(err, session.ErrBusy) && !errors.Is(err, sessions.ErrLost) && !problem.Missing(err)
}

func (s *Service) noteFailure(sessionID string, err error) {
	if s.isFailure(err) {
		s.Log.Warn("a session was left to be recovered", "session", sessionID, "error", err)
	}
}

// continueOrRelease queues a timer that is due, and gives up the lease if the inbox is empty. It copies the row to next.
// The row is locked, so no firing can slip in unseen, and a timer can only meet the park that set it.
func (s *Service) continueOrRelease(tx *db.Tx, current, next *sessions.Row) (released bool, err error) {
	if due := current.TimerAt; !current.Busy() && !due.IsZero() && !due.After(tx.Now.Time) {
		timer := sessions.Firing{Kind: sessions.Deliver, Actor: timerTrigger, Input: value.JSON(sessions.Input{Trigger: timerTrigger})}
		if current.Deferred {
			timer.Kind = sessions.Resume
		}
		if err := current.Enqueue(tx, timer, ""); err != nil {
			return false, err
		}
	}
	*next = *current
	switch {
	case !current.Busy():
		return true, current.Release(tx)
	case s.runs.stopping():
		return true, current.Yield(tx)
	}
	return false, nil
}

// runNextFiring runs the oldest firing that is not settled. It then settles it, or postpones it if a service is down.
func (s *Service) runNextFiring(ctx context.Context, lease *sessions.Lease, row *sessions.Row) (released bool, err error) {
	firing, err := s.Node.Firing(*row, row.Settled+1)
	if err != nil {
		return false, err
	}
	lease.Begin(firing)
	r := &Run{service: s, Lease: lease, number: firing.Number, actor: firing.Actor, waitedFor: row.Outage}
	if refusal, err := r.checkQueuedDecision(ctx, *row, firing); err != nil {
		return false, err
	} else if refusal != nil {
		return r.settle(row, firing, refusal)
	}
	ctx, r.cancel = context.WithCancel(model.WithOutageTracker(ctx, r))
	defer r.cancel()
	ctx, span := r.startSpan(ctx, firing)
	defer span.End()
	leave := s.runs.enter(r)
	failure := r.perform(ctx, *row, firing)
	r.stopMachines()
	r.awaitSettling()
	r.performed.Store(true)
	lease.EndWhispers()
	leave()
	if err := lease.Err(); err != nil {
		return false, err
	}
	// A failure that is in the journal ends the turn. Any other is a refusal: the firing never began.
	// Either can be an obstacle, which is something that may pass if the session waits.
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
	// The session goes on awaiting its decision, so nothing else would show why a question got no answer.
	isMessage := firing.Kind == sessions.Reply || firing.Kind == sessions.Send
	if aborted, ok := errors.AsType[*engine.AbortError](failure); ok && isMessage && sessions.SettledSummary(*row).Decision != nil {
		r.Emit(engine.EventWarning, map[string]any{"level": "warn", "scope": "model", "message": aborted.Err.Error()})
	}
	return r.settle(row, firing, refusal)
}
