package intake

import (
	"context"

	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/decisions"
	"github.com/archmax/archmax/internal/service/sessions"
)

// Decide stores a person's choice at a human state. It is checked now, so the person learns at once if it is refused.
func (s *Service) Decide(ctx context.Context, ref *content.EnvironmentRef, name string, choice decisions.Choice, with Envelope) (sessions.Receipt, error) {
	in := sessions.Input{To: choice.To, Comment: choice.Comment}
	return s.queueOnSession(ctx, ref, name, sessions.Decide, &in, with, func(env *content.EnvironmentTx, row sessions.Row) error {
		if row.Status != session.AwaitingDecision {
			return notWaiting(row, "a decision")
		}
		q := sessions.SettledSummary(row).Decision
		in.Seq = q.Seq
		if err := decisions.AcceptChoice(env, row, row.Firings+1, q, choice, decisions.Ruling{Member: env.Caller.Email, APIKeyID: env.Caller.KeyID}); err != nil {
			return err
		}
		return env.Audit("session.decide", row.Name+" to "+choice.To)
	})
}
