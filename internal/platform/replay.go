package platform

import (
	"context"
	"errors"
	"math"

	"github.com/archmax/archmax/internal/platform/db"
	"github.com/archmax/archmax/internal/platform/decisions"
	"github.com/archmax/archmax/internal/platform/problem"
	"github.com/archmax/archmax/internal/platform/sessions"
	"github.com/archmax/archmax/internal/value"
)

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

// A replayedChoice is queued before its question is known, so it is judged when its turn comes.
type replayedChoice struct {
	input
	APIKeyID string `json:"apiKeyId,omitempty"`
	ReplayOf string `json:"replayOf,omitempty"`
}

// admitQueued judges a decision that has no receipt yet.
func (r *run) admitQueued(ctx context.Context, row sessions.Row, f sessions.Firing) (refusal *problem.Problem, err error) {
	if f.Kind != sessions.Decide || f.Started() || !attended(row) || row.CancelBefore > f.Number {
		return nil, nil
	}
	if accepted, err := (decisions.Firing{SessionID: row.ID, Number: f.Number}).Accepted(r.p.db.Live(ctx)); err != nil || accepted {
		return nil, err
	}
	var in replayedChoice
	if err := value.Unmarshal(f.Input, &in); err != nil {
		return nil, err
	}
	parked, err := r.lease.Session()
	if err != nil {
		return nil, err
	}
	q := parked.Summary().Decision
	if q == nil {
		return problem.Conflict("session.refused", "The session %s is not waiting for a decision.", row.Name), nil
	}
	err = r.p.db.Write(ctx, func(tx *db.Tx) error {
		if err := r.lease.Check(tx); err != nil {
			return err
		}
		return r.p.onPlace(tx, row.Place, func(s *site) error {
			return s.acceptChoice(row, f.Number, q, Choice{in.To, in.Comment, in.Seq}, decisions.Ruling{Member: f.Actor, APIKeyID: in.APIKeyID, ReplayOf: in.ReplayOf})
		})
	})
	if refusal, refused := errors.AsType[*problem.Problem](err); refused {
		return refusal, nil
	}
	return nil, err
}
