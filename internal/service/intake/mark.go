package intake

import (
	"context"
	"fmt"
	"slices"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/runner"
	"github.com/archmax/archmax/internal/service/sessions"
)

// A CallMark says whether a call with an unknown effect was done.
type CallMark struct {
	CallID  string `json:"callId" minLength:"1" doc:"One of the session's unknownEffects."`
	Done    bool   `json:"done" doc:"Whether the call took effect. If it did not, the agent may make it again."`
	Comment string `json:"comment,omitempty" maxLength:"100000" doc:"The agent reads it."`
}

// Mark stores whether a call with an unknown effect was done. Of two people who mark one call, the second is refused.
func (s *Service) Mark(ctx context.Context, ref *content.EnvironmentRef, name string, in CallMark, with Envelope) (sessions.Receipt, error) {
	return s.onSession(ctx, ref, name, func(env *content.EnvironmentTx, row *sessions.Row) (sessions.Receipt, error) {
		key := with.keyIn(*row, sessions.Mark)
		if receipt, repeated, err := findRepeated(env.Tx, key); err != nil || repeated {
			return receipt, err
		}
		mark := session.Mark{CallID: in.CallID, Done: in.Done, By: env.Caller.Email, Comment: in.Comment}
		unmarked, err := s.unmarkedEffects(env.Tx, *row)
		if err != nil {
			return sessions.Receipt{}, err
		}
		effect, err := engine.CheckMark(unmarked, mark)
		if err != nil {
			return sessions.Receipt{}, problem.Conflict("session.refused", "%s", problem.Sentence(err))
		}
		if err := env.Audit("session.mark", fmt.Sprintf("%s: the call %q of %s was %s", row.Name, mark.CallID, effect.Tool, mark.Verdict())); err != nil {
			return sessions.Receipt{}, err
		}
		err = row.Enqueue(env.Tx, sessions.Firing{Kind: sessions.Mark, Actor: mark.By, Input: value.JSON(mark)}, key)
		return row.LatestReceipt(), err
	})
}

// unmarkedEffects lists the calls whose effect is unknown, without those whose marks are still in the inbox.
func (s *Service) unmarkedEffects(tx *db.Tx, row sessions.Row) ([]session.ActingCall, error) {
	current, err := s.Runner.Node.Session(tx, row)
	if err != nil {
		return nil, err
	}
	queued, err := runner.QueuedMarks(tx, row)
	return slices.DeleteFunc(current.Summary().UnknownEffects, func(effect session.ActingCall) bool {
		return slices.ContainsFunc(queued, func(mark session.Mark) bool { return mark.CallID == effect.CallID })
	}), err
}
