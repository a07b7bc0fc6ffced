package platform

import (
	"context"
	"errors"
	"math"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/decisions"
	"github.com/archmax/archmax/internal/service/sessions"
)

// A NewReplay needs nothing.
type NewReplay struct {
	Live bool `json:"live,omitempty" doc:"Run the tools for real, and stop at each human state for a new decision. By default acting calls are answered from the record, and nothing outside changes."`
}

// Replay gives a new testing session the firings that a session took.
func (e *EnvironmentScope) Replay(ctx context.Context, name string, in NewReplay, with Envelope) (_ Receipt, err error) {
	var statuses []session.Status
	if in.Live {
		if statuses, err = e.statusesOf(ctx, name); err != nil {
			return Receipt{}, err
		}
	}
	return e.onSession(ctx, name, func(s *site, original *sessions.Row) (Receipt, error) {
		act := "replay"
		if in.Live {
			act = "live replay"
		}
		key := with.keyIn(*original, act)
		if receipt, repeated, err := repeat(s.tx, key); err != nil || repeated {
			return receipt, err
		}
		row, _, err := s.target(original.Workflow, sessions.Testing)
		if err != nil {
			return Receipt{}, err
		}
		firings, err := original.FiringsAfter(s.tx, 0, math.MaxInt32)
		if err != nil {
			return Receipt{}, err
		}
		firings = keep(firings, func(f sessions.Firing) bool {
			return repeatable(f) && (f.Number == 1 || f.Number > original.Settled || len(f.Refusal) == 0)
		})
		if len(firings) == 0 {
			return Receipt{}, problem.Conflict("session.refused", "The session %s took no firing that can be replayed.", name)
		}
		if row, err = sessions.Open(s.tx, row, ""); err != nil {
			return Receipt{}, err
		}
		if err := row.MakeReplay(s.tx, *original, in.Live); err != nil {
			return Receipt{}, err
		}
		if in.Live {
			if err := s.holdForLiveReplay(row, *original, firings, statuses); err != nil {
				return Receipt{}, err
			}
			firings = firings[:1]
		}
		for i, f := range firings {
			var ownKey string
			if i == len(firings)-1 { // the receipt, and so the key, is the last one's
				ownKey = key
			}
			if err := row.Enqueue(s.tx, sessions.Firing{Kind: f.Kind, Actor: s.caller.Email, Input: f.Input}, ownKey); err != nil {
				return Receipt{}, err
			}
		}
		return Receipt{row.Name, row.Firings, row}, nil
	})
}

// repeatable tells what a session was asked from how its run was managed.
func repeatable(f sessions.Firing) bool {
	return f.Kind == sessions.Send || f.Kind == sessions.Reply || f.Kind == sessions.Deliver || f.Kind == sessions.Decide
}

// admitQueued judges a decision that has no receipt. A replay that is not live repeats its decisions without
// one, since they are nobody's and let nothing happen. Any other was queued by an earlier release.
func (r *run) admitQueued(ctx context.Context, row sessions.Row, f sessions.Firing) (refusal *problem.Problem, err error) {
	if f.Kind != sessions.Decide || f.Started() || !attended(row) || row.CancelBefore > f.Number {
		return nil, nil
	}
	if accepted, err := (decisions.Firing{SessionID: row.ID, Number: f.Number}).Accepted(r.p.db.Live(ctx)); err != nil || accepted {
		return nil, err
	}
	if replay, err := row.Replay(r.p.db.Live(ctx)); err != nil || replay.Dry() {
		return nil, err
	}
	var in struct {
		input
		ReplayOf string `json:"replayOf"`
	}
	if err := value.Unmarshal(f.Input, &in); err != nil {
		return nil, err
	}
	if in.ReplayOf != "" {
		return problem.Conflict("session.refused", "This decision was made in the session %s, and does not count here. Decide anew.", in.ReplayOf), nil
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
			return s.acceptChoice(row, f.Number, q, Choice{To: in.To, Comment: in.Comment, Seq: in.Seq}, decisions.Ruling{Member: f.Actor})
		})
	})
	if refusal, refused := errors.AsType[*problem.Problem](err); refused {
		return refusal, nil
	}
	return nil, err
}
