package intake

import (
	"context"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/sessions"
)

// Resume goes on with a session that was cut off, or has a postponed one try at once.
func (s *Service) Resume(ctx context.Context, ref *content.EnvironmentRef, name string, with Envelope) (sessions.Receipt, error) {
	return s.onSession(ctx, ref, name, func(env *content.EnvironmentTx, row *sessions.Row) (sessions.Receipt, error) {
		key := with.keyIn(*row, sessions.Resume)
		if receipt, repeated, err := findRepeated(env.Tx, key); err != nil || repeated {
			return receipt, err
		}
		receipt, err := ResumeRow(env.Tx, row, env.Caller.Email, key)
		if err != nil {
			return receipt, err
		}
		return receipt, env.Audit("session.resume", row.Name)
	})
}

// ResumeRow is [Service.Resume] for a session that is locked. It writes no audit entry.
func ResumeRow(tx *db.Tx, row *sessions.Row, actor, key string) (sessions.Receipt, error) {
	if row.Postponed() {
		err := row.TryNow(tx)
		return sessions.Receipt{SessionID: row.Name, Firing: row.Settled + 1, Row: *row, Repeated: true}, err
	}
	if !row.Deferred && (row.Busy() || !sessions.Resumable(*row)) {
		return sessions.Receipt{}, problem.Conflict("session.refused", "The session %s has nothing to resume: it is %s.", row.Name, sessions.StatusText(*row))
	}
	last, err := row.Firing(tx, row.Firings)
	if err != nil {
		return sessions.Receipt{}, err
	}
	next, in := sessions.Firing{Kind: sessions.Resume, Actor: actor}, sessions.Input{}
	if sessions.NeverBegan(last) {
		next.Kind, next.Actor = last.Kind, last.Actor
		if err := value.Unmarshal(last.Input, &in); err != nil {
			return sessions.Receipt{}, err
		}
	}
	return enqueue(tx, row, next, in, key)
}
