package sessions

import "github.com/archmax/archmax/internal/runtime/session"

// An Outcome says in one word how a session stands. Unlike a status, it tells a cancel from a failure.
type Outcome string

// The outcomes.
const (
	OutcomeRunning   Outcome = "running"
	OutcomeWaiting   Outcome = "waiting"
	OutcomeCompleted Outcome = "completed"
	OutcomeRejected  Outcome = "rejected"
	OutcomeFailed    Outcome = "failed"
	OutcomeCancelled Outcome = "cancelled"
)

// OutcomeOf gives the outcome of a session with this summary.
func OutcomeOf(summary session.Summary) Outcome {
	switch {
	case summary.Status.Parked():
		return OutcomeWaiting
	case cancelled(summary):
		return OutcomeCancelled
	case summary.Status == "":
		return OutcomeRunning
	}
	return Outcome(summary.Status)
}

// Open reports whether the session has not ended.
func (o Outcome) Open() bool { return o == OutcomeRunning || o == OutcomeWaiting }

// Working reports whether the session has a firing to carry out, other than votes on its decision.
func (r Row) Working() bool { return r.Busy() && r.Status != session.AwaitingDecision }
