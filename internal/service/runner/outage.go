package runner

import (
	"context"
	"errors"
	"fmt"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/decisions"
	"github.com/archmax/archmax/internal/service/sessions"
)

// Down implements model.OutageTracker. If the database cannot tell, the client retries as usual.
func (r *Run) Down(service string) bool {
	known, _ := r.Lease.OutageOf(service).Known(r.service.DB.Live(context.Background()))
	return known
}

// Answered implements model.OutageTracker. It lets the others go on without waiting for this turn to end.
func (r *Run) Answered(service string) {
	if r.waitedFor != "" && r.Lease.OutageOf(service).Service == r.waitedFor {
		r.endOutage()
	}
}

// endOutage wakes all who wait for the service that this run waited for.
func (r *Run) endOutage() {
	if r.waitedFor == "" || r.outageEnded.Swap(true) {
		return
	}
	var first bool
	// A failure costs the lease, which the run's next write reports.
	_, err := r.Lease.Change(func(tx *db.Tx, current *sessions.Row) (released bool, err error) {
		first, err = current.EndOutage(tx)
		return false, err
	})
	if first && err == nil {
		r.service.Log.Info("the sessions that waited for a service go on", "environment", r.Lease.EnvironmentID, "service", r.waitedFor)
	}
}

// obstacleOf says what a firing would have to wait for. It is nil if waiting would not help.
// refusal is set if the firing's workflow could not be started.
func (r *Run) obstacleOf(failure error, refusal *problem.Problem) *sessions.Postponement {
	outage, isOutage := errors.AsType[*model.Outage](failure)
	switch {
	case refusal != nil && refusal.Code != sessions.CodeUnavailable:
		return nil
	case refusal != nil && isOutage:
		return &sessions.Postponement{Service: outage.Service, Reason: refusal.Detail, RetryAfter: outage.RetryAfter}
	case refusal != nil:
		return &sessions.Postponement{Service: fmt.Sprintf("workflow %s at %.7s", r.Lease.Workflow, r.Lease.Commit), Reason: refusal.Detail}
	case isOutage:
		return &sessions.Postponement{Service: outage.Service, Reason: problem.Sentence(outage), RetryAfter: outage.RetryAfter}
	}
	return nil
}

// postpone frees a production session to wait for a service. If it does not, the firing is to be settled.
func (r *Run) postpone(row sessions.Row, f sessions.Firing, obstacle sessions.Postponement, refused bool) (postponed bool, err error) {
	s, err := r.Lease.Session()
	if err != nil {
		return false, err
	}
	if s.Status == session.Running && refused { // it was being recovered, and the calls that were under way are now in doubt
		end := session.End{Status: session.Failed, Code: session.CodeInterrupted, Reason: obstacle.Reason, Resumable: true, Outage: obstacle.Service}
		if err := r.Lease.End(end); err != nil {
			return false, err
		}
		s.Apply(session.Entry{End: &end})
	}
	asks := s.Status == session.AwaitingDecision
	if s.Status.Parked() && !refused && !stillAsks(row, s) {
		return false, nil // only the remark that announces a park is missing, and people must hear of the park now
	}
	// A decision that people have made is kept until it can be taken, or the session is cancelled.
	keptDecision := f.Kind == sessions.Decide && !f.Started() && refused
	if waited := r.service.DB.Now().Sub(row.PostponedAt.Time); !row.PostponedAt.IsZero() && waited >= sessions.LongestPostponement && !keptDecision {
		r.warnOf("a session has stopped waiting for a service", obstacle)
		return false, nil
	}
	news := row.OutageOf(obstacle.Service).Service != row.Outage
	if news {
		r.Emit(engine.EventWarning, map[string]any{"level": "warn", "scope": "server", "message": obstacle.Reason + " It will be tried again."})
	}
	postponed, err = r.Lease.Change(func(tx *db.Tx, current *sessions.Row) (bool, error) {
		if current.CancelBefore > f.Number {
			return true, current.Yield(tx)
		}
		decided, err := current.DecisionQueued(tx)
		if err != nil || asks && decided && !refused { // the answer to a message must not hold up the decision
			return false, err
		}
		if !refused { // a decision has been taken, although what follows from it has to wait
			if err := decisions.Conclude(tx, *current, f, nil); err != nil {
				return false, err
			}
		}
		if err := r.flagEffects(tx, current, s); err != nil {
			return false, err
		}
		obstacle.Decidable = stillAsks(row, s) && !decided
		return true, current.Postpone(tx, obstacle)
	})
	if postponed && news && err == nil {
		r.warnOf("a session waits for a service", obstacle)
	}
	return postponed, err
}

func (r *Run) warnOf(message string, obstacle sessions.Postponement) {
	r.service.Log.Warn(message, "environment", r.Lease.EnvironmentID, "session", r.Lease.Name, "workflow", r.Lease.Workflow,
		"service", obstacle.Service, "error", obstacle.Reason)
}

// stillAsks reports whether the session awaits the same decision as when its last firing was settled.
func stillAsks(row sessions.Row, s *session.Session) bool {
	asked := sessions.SettledSummary(row).Decision
	return asked != nil && s.Park != nil && s.Park.Decision != nil && s.Park.Decision.Seq == asked.Seq
}

// cutOffByOutage reports whether a firing that has started has more to do once its service is back.
func cutOffByOutage(row sessions.Row, f sessions.Firing, s *session.Session) bool {
	if row.Mode != sessions.Production {
		return false
	}
	unanswered := f.Attempts > 0 && row.Status == session.AwaitingDecision && stillAsks(row, s)
	return unanswered || s.End != nil && s.End.Outage != ""
}
