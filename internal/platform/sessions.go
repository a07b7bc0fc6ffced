package platform

import (
	"cmp"
	"context"
	"math"
	"strings"

	"github.com/archmax/archmax/internal/platform/problem"
	"github.com/archmax/archmax/internal/platform/sessions"
	"github.com/archmax/archmax/internal/session"
	"github.com/archmax/archmax/internal/value"
)

// onSession runs a write with a session's row locked.
func (e *EnvironmentScope) onSession(ctx context.Context, name string, work func(*site, *sessions.Row) (Receipt, error)) (Receipt, error) {
	return e.accept(ctx, func(s *site) (Receipt, error) {
		row, err := s.caller.reaches(sessions.Lock(s.tx, s.ID, name))
		if err != nil {
			return Receipt{}, err
		}
		return work(s, &row)
	})
}

// resume queues a firing that admit has accepted, or finds the one that has its key.
func (e *EnvironmentScope) resume(ctx context.Context, name, kind string, in *input, with Envelope, admit func(*site, sessions.Row) error) (Receipt, error) {
	return e.onSession(ctx, name, func(s *site, row *sessions.Row) (Receipt, error) {
		key := with.keyIn(*row, kind)
		if receipt, repeated, err := repeat(s.tx, key); err != nil || repeated {
			return receipt, err
		}
		if err := admit(s, *row); err != nil {
			return Receipt{}, err
		}
		return enqueue(s.tx, row, sessions.Firing{Kind: kind, Actor: s.caller.Email}, *in, key)
	})
}

func notWaiting(row sessions.Row, what string) error {
	return problem.Conflict("session.refused", "The session %s is not waiting for %s: it is %s.", row.Name, what, strings.ReplaceAll(string(row.Status), "_", " "))
}

// A Remark is a message to a session that awaits a decision.
type Remark struct {
	Message string `json:"message" minLength:"1"`
}

// Reply has the session answer and stay parked.
func (e *EnvironmentScope) Reply(ctx context.Context, name string, remark Remark, with Envelope) (Receipt, error) {
	return e.resume(ctx, name, sessions.Reply, &input{Message: remark.Message}, with, func(_ *site, row sessions.Row) error {
		if row.Status != session.AwaitingDecision && !row.Busy() {
			return notWaiting(row, "a decision")
		}
		return nil
	})
}

// A Delivery is the event that a waiting session gets.
type Delivery struct {
	Trigger   string         `json:"trigger" doc:"The workflow need not declare it."`
	Message   string         `json:"message,omitempty"`
	Variables map[string]any `json:"variables,omitempty"`
}

// Deliver wakes a session that waits for input.
func (e *EnvironmentScope) Deliver(ctx context.Context, name string, d Delivery, with Envelope) (Receipt, error) {
	in := input{Trigger: d.Trigger, Message: d.Message, Variables: d.Variables, Files: with.Files}
	if err := in.check(); err != nil {
		return Receipt{}, err
	}
	return e.resume(ctx, name, sessions.Deliver, &in, with, func(_ *site, row sessions.Row) error {
		if row.Status != session.AwaitingInput && !row.Busy() {
			return notWaiting(row, "input")
		}
		return nil
	})
}

// Cancel fails a running or parked session, and drops the firings that wait for it.
func (e *EnvironmentScope) Cancel(ctx context.Context, name string, with Envelope) (Receipt, error) {
	receipt, err := e.resume(ctx, name, sessions.Cancel, &input{}, with, func(s *site, row sessions.Row) error {
		if !row.Busy() && !row.Status.Parked() {
			return problem.Conflict("session.refused", "The session %s has ended already: it is %s.", row.Name, row.Status)
		}
		return s.record("session.cancel", row.Name)
	})
	if r := e.platform().runs.named(receipt.row.EnvironmentID, name); err == nil && r != nil && r.number < receipt.Firing {
		r.cancel() // another node's sweep does the same
	}
	return receipt, err
}

// DeleteSession removes it with its children and files, even while it runs.
func (e *EnvironmentScope) DeleteSession(ctx context.Context, name string) error {
	_, err := e.onSession(ctx, name, func(s *site, row *sessions.Row) (Receipt, error) {
		return Receipt{}, cmp.Or(row.Delete(s.tx), s.record("session.delete", row.Name))
	})
	return err
}

// Replay gives a new testing session the firings that a session took. Its decisions are the caller's own.
func (e *EnvironmentScope) Replay(ctx context.Context, name string, with Envelope) (Receipt, error) {
	return e.onSession(ctx, name, func(s *site, original *sessions.Row) (receipt Receipt, err error) {
		key := with.keyIn(*original, "replay")
		if receipt, repeated, err := repeat(s.tx, key); err != nil || repeated {
			return receipt, err
		}
		row, _, err := s.target(original.Workflow, sessions.Testing)
		if err == nil {
			row, err = sessions.Open(s.tx, row, "")
		}
		if err != nil {
			return receipt, err
		}
		firings, err := original.FiringsAfter(s.tx, 0, math.MaxInt32)
		firings = keep(firings, func(f sessions.Firing) bool {
			return f.Kind != sessions.Cancel && f.Kind != sessions.Resume && (f.Number == 1 || f.Number > original.Settled || len(f.Refusal) == 0)
		})
		for i := 0; i < len(firings) && err == nil; i++ {
			// The receipt, and so the key, is the last one's.
			receipt, err = s.enqueueAgain(&row, firings[i], original.Name, map[bool]string{true: key}[i == len(firings)-1])
		}
		if err == nil && receipt.Firing == 0 {
			err = problem.Conflict("session.refused", "The session %s took no firing that can be replayed.", name)
		}
		return receipt, err
	})
}

func (s *site) enqueueAgain(row *sessions.Row, f sessions.Firing, original, key string) (Receipt, error) {
	var in input
	if err := value.Unmarshal(f.Input, &in); err != nil {
		return Receipt{}, err
	}
	again := sessions.Firing{Kind: f.Kind, Actor: s.caller.Email}
	if f.Kind != sessions.Decide {
		return enqueue(s.tx, row, again, in, key)
	}
	again.Input = value.JSON(replayedChoice{in, s.caller.keyID, original})
	err := row.Enqueue(s.tx, again, key)
	return Receipt{row.Name, row.Firings, *row}, err
}
