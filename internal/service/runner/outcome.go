package runner

import (
	"context"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/decisions"
	"github.com/archmax/archmax/internal/service/sessions"
)

// OutcomeFields is the engine's Outcome without its way of writing JSON, which OpenAPI could not see.
type OutcomeFields engine.Outcome

// An Outcome is where a firing left its session.
type Outcome struct {
	OutcomeFields
	ParkedChannel string            `json:"parkedChannel,omitempty" enum:"decision,input"`
	Pending       any               `json:"pending,omitempty" doc:"The decision or the wait."`
	Voting        *decisions.Voting `json:"voting,omitempty" doc:"Where a pending decision with a quorum or a notBy stands now. A tenant sees none."`
}

// Await waits for a firing on whichever node it runs, and gives its outcome, or its refusal as the error.
// It gives neither if the session is postponed, or if this node stops first.
func (s *Service) Await(ctx context.Context, r sessions.Receipt) (*Outcome, error) {
	watcher := s.Node.Watch(r.Row)
	defer watcher.Close()
	for changed := true; !s.runs.stopping(); {
		// While this node is at work on it, the database has nothing to add.
		if here, _ := s.runs.find(r.Row.ID); changed && (here == nil || here.number > r.Firing) {
			row, err := watcher.Row()
			if err == nil && row.Settled >= r.Firing {
				return s.outcomeOf(ctx, row, r.Firing)
			}
			if problem.Missing(err) || err == nil && row.Asleep(s.DB.Now()) {
				return nil, err
			}
		}
		var err error
		if changed, err = watcher.Wait(ctx, s.runs.stop); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// WhyPostponed says why a firing has no outcome yet. It is empty unless the session waits for a service.
func (s *Service) WhyPostponed(ctx context.Context, r sessions.Receipt) string {
	row, _ := r.Row.Current(s.DB.Live(ctx)) // the firing is stored, whatever this read does
	return row.OutageReason
}

// outcomeOf describes the session as it was when a settled firing ended.
func (s *Service) outcomeOf(ctx context.Context, row sessions.Row, number int64) (*Outcome, error) {
	f, err := s.Node.Firing(row, number)
	if err != nil {
		return nil, err
	}
	if len(f.Refusal) > 0 {
		refusal := &problem.Problem{}
		if err := value.Unmarshal(f.Refusal, refusal); err != nil {
			return nil, err
		}
		return nil, refusal
	}
	if !f.Started() {
		f.FirstRecord = f.LastRecord
	}
	fold, err := s.Node.FoldUpTo(ctx, row, f.LastRecord)
	if err != nil {
		return nil, err
	}
	before := fold.Before(f.FirstRecord)
	o := &Outcome{OutcomeFields: OutcomeFields(*engine.OutcomeOf(fold.Session(true), invocationOf(f, before.Status), before.Messages))}
	if o.Decision != nil {
		o.ParkedChannel, o.Pending = "decision", o.Decision
	} else if o.Wait != nil {
		o.ParkedChannel, o.Pending = "input", o.Wait
	}
	o.Voting, err = s.votingAfter(ctx, row, f, o.Decision)
	return o, err
}

// votingAfter says where the decision that a firing left pending stands, to the firing's sender. It is nil if any one
// approver can decide, and if the sender may be a tenant.
func (s *Service) votingAfter(ctx context.Context, row sessions.Row, f sessions.Firing, q *session.Decision) (*decisions.Voting, error) {
	if q == nil || q.Quorum < 2 && len(q.Barred) == 0 || row.Tenant != "" && f.Kind != sessions.Vote {
		return nil, nil
	}
	return db.Reading(ctx, s.DB, func(tx *db.Tx) (*decisions.Voting, error) {
		env, err := s.Content.LoadPlace(tx, row.Place)
		if err != nil {
			return nil, err
		}
		voting, err := decisions.VotingOn(env, row.ID, q, f.Actor)
		return &voting, err
	})
}

// AwaitSettled is Await for a caller that does not need the outcome.
func (s *Service) AwaitSettled(ctx context.Context, r sessions.Receipt) error {
	_, err := s.Await(ctx, r)
	return err
}

// invocationOf says what the engine took a firing as. For a message, that depends on what the session was waiting for.
func invocationOf(f sessions.Firing, before session.Status) string {
	switch {
	case f.Kind == sessions.Vote:
		return sessions.Decide
	case f.Kind != sessions.Send:
		return f.Kind
	case before == session.AwaitingInput:
		return sessions.Deliver
	case before == session.AwaitingDecision:
		return sessions.Reply
	}
	return "turn"
}
