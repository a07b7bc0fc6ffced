package intake

import (
	"context"
	"math"

	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/runner"
	"github.com/archmax/archmax/internal/service/sessions"
)

// A NewReplay says how to replay a session.
type NewReplay struct {
	Live bool `json:"live,omitempty" doc:"Run the tools for real, and stop at each human state for a new decision. By default acting calls are answered from the record, and nothing outside changes."`
}

// Replay starts a testing session, and sends it the firings that another session got.
func (s *Service) Replay(ctx context.Context, ref *content.EnvironmentRef, name string, in NewReplay, with Envelope) (_ sessions.Receipt, err error) {
	var statuses []session.Status
	if in.Live {
		if statuses, err = s.statusesOf(ctx, ref, name); err != nil {
			return sessions.Receipt{}, err
		}
	}
	return s.onSession(ctx, ref, name, func(env *content.EnvironmentTx, original *sessions.Row) (sessions.Receipt, error) {
		act := "replay"
		if in.Live {
			act = "live replay"
		}
		key := with.keyIn(*original, act)
		if receipt, repeated, err := findRepeated(env.Tx, key); err != nil || repeated {
			return receipt, err
		}
		row, _, err := env.NewSessionRow(original.Workflow, sessions.Testing)
		if err != nil {
			return sessions.Receipt{}, err
		}
		firings, err := original.FiringsAfter(env.Tx, 0, math.MaxInt32)
		if err != nil {
			return sessions.Receipt{}, err
		}
		// A firing that was refused changed nothing, so it is left out. The first one is kept, since it opens the session.
		firings = lists.Filter(firings, func(f sessions.Firing) bool {
			return sessions.Repeatable(f) && (f.Number == 1 || f.Number > original.Settled || len(f.Refusal) == 0)
		})
		if len(firings) == 0 {
			return sessions.Receipt{}, problem.Conflict("session.refused", "The session %s took no firing that can be replayed.", name)
		}
		if row, err = sessions.Open(env.Tx, row, ""); err != nil {
			return sessions.Receipt{}, err
		}
		if err := row.MakeReplay(env.Tx, *original, in.Live); err != nil {
			return sessions.Receipt{}, err
		}
		if in.Live {
			if err := holdForLiveReplay(env, row, *original, firings, statuses); err != nil {
				return sessions.Receipt{}, err
			}
			firings = firings[:1]
		}
		for i, f := range firings {
			var ownKey string
			if i == len(firings)-1 { // the receipt, and so the key, is the last one's
				ownKey = key
			}
			if err := row.Enqueue(env.Tx, sessions.Firing{Kind: f.Kind, Actor: env.Caller.Email, Input: f.Input}, ownKey); err != nil {
				return sessions.Receipt{}, err
			}
		}
		return row.LatestReceipt(), nil
	})
}

// statusesOf gives the status in which each of a session's firings left it, in order.
func (s *Service) statusesOf(ctx context.Context, ref *content.EnvironmentRef, name string) (statuses []session.Status, err error) {
	row, err := content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (sessions.Row, error) {
		return env.FindSession(name)
	})
	if err != nil {
		return nil, err
	}
	err = s.Runner.ReadEvents(ctx, row, 0, func(event engine.Event) {
		if event.Type == runner.EventSettled {
			statuses = append(statuses, session.Status(event.Status))
		}
	})
	return statuses, err
}

// holdForLiveReplay sets aside all firings but the first. The runner sends each one when the replay has got that far.
func holdForLiveReplay(env *content.EnvironmentTx, row, original sessions.Row, firings []sessions.Firing, statuses []session.Status) error {
	for _, f := range firings[1:] {
		previous := int(f.Number) - 2 // the index of the firing before it, since firings count from 1
		asked := previous < len(statuses) && statuses[previous] == session.AwaitingDecision
		atDecision := f.Kind == sessions.Reply || f.Kind == sessions.Send && asked
		if err := row.Hold(env.Tx, sessions.HeldFiring{Number: f.Number, Kind: f.Kind, Actor: env.Caller.Email, AtDecision: atDecision, Input: f.Input}); err != nil {
			return err
		}
	}
	return env.Audit("session.replay", original.Name+" as "+row.Name+", live")
}
