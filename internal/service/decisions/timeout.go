package decisions

import (
	"cmp"
	"context"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/jobs"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/sessions"
)

// CodeTimedOut is the code with which a choice that comes after the decision's due time is refused.
const CodeTimedOut = "decision.timed_out"

// timeoutActor is the actor of a firing that takes a timeout's route.
const timeoutActor = "timeout"

// A TimeoutJob ends the wait for a decision at its due time, unless people have decided by then.
type TimeoutJob Ref

// Kind implements jobs.Job.
func (TimeoutJob) Kind() string { return "decision_timeout" }

// Queue implements jobs.Job.
func (TimeoutJob) Queue() jobs.Queue { return jobs.Brief }

// scheduleTimeout does nothing for a decision that has no timeout.
func scheduleTimeout(tx *db.Tx, sessionID string, decision *session.Decision) error {
	if decision.DueAt.IsZero() {
		return nil
	}
	return jobs.AddAt(tx, db.At(decision.DueAt.Time), TimeoutJob{SessionID: sessionID, Seq: decision.Seq})
}

// RestoreTimeouts adds a job for each pending decision that has a timeout.
func RestoreTimeouts(tx *db.Tx) error {
	ids, err := db.All[string](tx, "SELECT DISTINCT session_id FROM open_decisions")
	if err != nil {
		return err
	}
	for _, id := range ids {
		row, err := sessions.Row{ID: id}.Current(tx)
		if err != nil {
			return err
		}
		for _, decision := range session.Pending(sessions.SettledSummary(row)) {
			if err := scheduleTimeout(tx, id, decision); err != nil {
				return err
			}
		}
	}
	return nil
}

// RunTimeout does a TimeoutJob.
func (s *Service) RunTimeout(ctx context.Context, job TimeoutJob) error {
	err := s.DB.Write(ctx, func(tx *db.Tx) error {
		row, err := sessions.LockByID(tx, job.SessionID)
		if err != nil {
			return err
		}
		// A timeout that the session could not follow would fail again at once, so only a late choice repeats it.
		if last, err := Ref(job).lastReceipt(tx); err != nil || last.TimedOut {
			return err
		}
		env, err := s.Content.LoadPlace(tx, row.Place)
		if err != nil {
			return err
		}
		return TimeOutIfDue(env, &row, job.Seq)
	})
	if problem.Missing(err) { // The session or its environment has been deleted.
		return nil
	}
	return err
}

// TimeOutIfDue queues the firing that takes the timeout's route, with its receipt, if the decision with that number is overdue.
// The caller must have locked the session. A choice is accepted under the same lock, so only one of the two is ever queued.
func TimeOutIfDue(env *content.EnvironmentTx, row *sessions.Row, seq int) error {
	decision := session.PendingAt(sessions.SettledSummary(*row), seq)
	if decision == nil || !decision.Due(env.Tx.Now.Time) || !NeedsPeople(*row) || row.CancelBefore > row.Settled {
		return nil
	}
	ref := Ref{SessionID: row.ID, Seq: decision.Seq}
	if open, err := ref.inInboxes(env.Tx); !open { // an answer is queued
		return err
	}
	b, err := ref.ballotOn(env.Tx, decision, rosterOf(env.Tx, env.Agent))
	if err != nil {
		return err
	}
	ruling := Ruling{TimedOut: true, To: cmp.Or(decision.TimeoutTo, session.Reject), Votes: b.Votes, Variables: decision.Editable()}
	if err := writeReceipt(env, *row, row.Firings+1, decision, ruling); err != nil {
		return err
	}
	return row.Enqueue(env.Tx, sessions.Firing{Kind: sessions.Decide, Actor: timeoutActor, Input: value.JSON(sessions.Input{Seq: decision.Seq, TimeOut: true})}, "")
}
