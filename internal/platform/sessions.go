package platform

import (
	"context"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/sessions"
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
	return e.resume(ctx, name, sessions.Reply, &input{Message: remark.Message}, with, func(s *site, row sessions.Row) error {
		if err := s.caller.mayTalkIn(row); err != nil {
			return err
		}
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

// DeleteSession removes it with its children and files, even while it runs. Its replays and theirs go too, since they hold what it was sent.
func (e *EnvironmentScope) DeleteSession(ctx context.Context, name string) error {
	_, err := e.onSession(ctx, name, func(s *site, row *sessions.Row) (Receipt, error) {
		return Receipt{}, s.deleteWithReplays(*row, row.Name)
	})
	return err
}

// deleteWithReplays takes a locked row, of which no new replay can be made meanwhile.
func (s *site) deleteWithReplays(row sessions.Row, detail string) error {
	replays, err := row.Replays(s.tx)
	if err != nil {
		return err
	}
	for _, replay := range replays {
		if err := s.deleteWithReplays(replay, replay.Name+", a replay of "+row.Name); err != nil {
			return err
		}
	}
	if err := eraseSession(s.tx, row); err != nil {
		return err
	}
	return s.record("session.delete", detail)
}
