package intake

import (
	"cmp"
	"context"
	"errors"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/decisions"
	"github.com/archmax/archmax/internal/service/sessions"
)

// Decide stores a person's answer to a pending decision. It is checked now, so the person learns at once if it is refused.
// Until the decision's quorum is reached, the answer is only a vote, and the session stays parked.
func (s *Service) Decide(ctx context.Context, ref *content.EnvironmentRef, name string, choice decisions.Choice, with Envelope) (sessions.Receipt, error) {
	receipt, err := s.onSession(ctx, ref, name, func(env *content.EnvironmentTx, row *sessions.Row) (sessions.Receipt, error) {
		key := with.keyIn(*row, sessions.Decide)
		if receipt, repeated, err := findRepeated(env.Tx, key); err != nil || repeated {
			return receipt, err
		}
		decision, err := decisions.Awaited(env.Tx, *row, choice.Seq)
		if err != nil {
			return sessions.Receipt{}, err
		}
		if decision == nil || choice.Seq != 0 && choice.Seq != decision.Seq {
			if err := decisions.RefuseIfDecided(env.Tx, *row, choice.Seq, decision); err != nil {
				return sessions.Receipt{}, err
			}
		}
		if decision == nil {
			return sessions.Receipt{}, notWaiting(*row, "a decision")
		}
		voter := decisions.Vote{Member: env.Caller.Email, APIKeyID: env.Caller.KeyID}
		kind, in, err := decisions.AcceptChoice(env, *row, row.Firings+1, decision, choice, voter)
		if err != nil {
			return sessions.Receipt{}, err
		}
		if err := env.Audit("session."+kind, row.Name+" to "+choice.To); err != nil {
			return sessions.Receipt{}, err
		}
		return enqueue(env.Tx, row, sessions.Firing{Kind: kind, Actor: voter.Member}, in, key)
	})
	if refusal, refused := errors.AsType[*problem.Problem](err); refused && refusal.Code == decisions.CodeTimedOut {
		// The refusal stored nothing, and the timeout's own job may be behind or may have failed.
		_, err := s.onSession(ctx, ref, name, func(env *content.EnvironmentTx, row *sessions.Row) (sessions.Receipt, error) {
			return sessions.Receipt{}, decisions.TimeOutIfDue(env, row, choice.Seq)
		})
		return receipt, cmp.Or[error](err, refusal)
	}
	return receipt, err
}
