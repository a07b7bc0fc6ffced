package intake

import (
	"context"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/sessions"
)

// onSession runs a write with a session's row locked.
func (s *Service) onSession(ctx context.Context, ref *content.EnvironmentRef, name string, work func(*content.EnvironmentTx, *sessions.Row) (sessions.Receipt, error)) (sessions.Receipt, error) {
	return s.AcceptInEnvironment(ctx, ref, func(env *content.EnvironmentTx) (sessions.Receipt, error) {
		row, err := env.Caller.Reaches(sessions.Lock(env.Tx, env.ID, name))
		if err != nil {
			return sessions.Receipt{}, err
		}
		return work(env, &row)
	})
}

// queueOnSession stores a firing for an existing session, if check accepts it. A repeated request gets the first one's receipt.
func (s *Service) queueOnSession(ctx context.Context, ref *content.EnvironmentRef, name, kind string, in *sessions.Input, with Envelope, check func(*content.EnvironmentTx, sessions.Row) error) (sessions.Receipt, error) {
	return s.onSession(ctx, ref, name, func(env *content.EnvironmentTx, row *sessions.Row) (sessions.Receipt, error) {
		key := with.keyIn(*row, kind)
		if receipt, repeated, err := findRepeated(env.Tx, key); err != nil || repeated {
			return receipt, err
		}
		if err := check(env, *row); err != nil {
			return sessions.Receipt{}, err
		}
		return enqueue(env.Tx, row, sessions.Firing{Kind: kind, Actor: env.Caller.Email}, *in, key)
	})
}

func notWaiting(row sessions.Row, what string) error {
	return problem.Conflict("session.refused", "The session %s is not waiting for %s: it is %s.", row.Name, what, strings.ReplaceAll(string(row.Status), "_", " "))
}

// A Remark is a message to a session that awaits a decision.
type Remark struct {
	Message string `json:"message" minLength:"1"`
}

// Reply sends a message to a session that awaits a decision. The agent answers, and the session stays parked.
func (s *Service) Reply(ctx context.Context, ref *content.EnvironmentRef, name string, remark Remark, with Envelope) (sessions.Receipt, error) {
	return s.queueOnSession(ctx, ref, name, sessions.Reply, &sessions.Input{Message: remark.Message}, with, func(env *content.EnvironmentTx, row sessions.Row) error {
		if err := mayTalkIn(env.Caller, row); err != nil {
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
func (s *Service) Deliver(ctx context.Context, ref *content.EnvironmentRef, name string, d Delivery, with Envelope) (sessions.Receipt, error) {
	in := sessions.Input{Trigger: d.Trigger, Message: d.Message, Variables: d.Variables, Files: with.Files}
	if err := checkInput(in); err != nil {
		return sessions.Receipt{}, err
	}
	return s.queueOnSession(ctx, ref, name, sessions.Deliver, &in, with, func(_ *content.EnvironmentTx, row sessions.Row) error {
		if row.Status != session.AwaitingInput && !row.Busy() {
			return notWaiting(row, "input")
		}
		return nil
	})
}

// Cancel fails a running or parked session, and drops the firings that wait for it.
func (s *Service) Cancel(ctx context.Context, ref *content.EnvironmentRef, name string, with Envelope) (sessions.Receipt, error) {
	return s.queueOnSession(ctx, ref, name, sessions.Cancel, &sessions.Input{}, with, func(env *content.EnvironmentTx, row sessions.Row) error {
		if err := mayCancel(row); err != nil {
			return err
		}
		return env.Audit("session.cancel", row.Name)
	})
}

func mayCancel(row sessions.Row) error {
	if !row.Busy() && !row.Status.Parked() {
		return problem.Conflict("session.refused", "The session %s has ended already: it is %s.", row.Name, row.Status)
	}
	return nil
}

// CancelRow is [Service.Cancel] for a session that is locked. It writes no audit entry.
func CancelRow(tx *db.Tx, row *sessions.Row, actor string) error {
	err := mayCancel(*row)
	if err == nil {
		_, err = enqueue(tx, row, sessions.Firing{Kind: sessions.Cancel, Actor: actor}, sessions.Input{}, "")
	}
	return err
}
