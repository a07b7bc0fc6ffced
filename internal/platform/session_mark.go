package platform

import (
	"context"
	"fmt"
	"slices"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/sessions"
)

// A CallMark is a person's word on a call whose effect is unknown.
type CallMark struct {
	CallID  string `json:"callId" minLength:"1" doc:"One of the session's unknownEffects."`
	Done    bool   `json:"done" doc:"Whether the call took effect. If it did not, the agent may make it again."`
	Comment string `json:"comment,omitempty" maxLength:"100000" doc:"The agent reads it."`
}

// Mark is accepted or refused at once, so that of two people who mark one call, the second is told.
func (e *EnvironmentScope) Mark(ctx context.Context, name string, in CallMark, with Envelope) (Receipt, error) {
	return e.onSession(ctx, name, func(s *site, row *sessions.Row) (Receipt, error) {
		key := with.keyIn(*row, sessions.Mark)
		if receipt, repeated, err := repeat(s.tx, key); err != nil || repeated {
			return receipt, err
		}
		mark := session.Mark{CallID: in.CallID, Done: in.Done, By: s.caller.Email, Comment: in.Comment}
		unmarked, err := unmarkedEffects(s.tx, *row)
		if err != nil {
			return Receipt{}, err
		}
		effect, err := engine.CheckMark(unmarked, mark)
		if err != nil {
			return Receipt{}, problem.Conflict("session.refused", "%s", sentence(err))
		}
		if err := s.record("session.mark", fmt.Sprintf("%s: the call %q of %s was %s", row.Name, mark.CallID, effect.Tool, mark.Verdict())); err != nil {
			return Receipt{}, err
		}
		err = row.Enqueue(s.tx, sessions.Firing{Kind: sessions.Mark, Actor: mark.By, Input: value.JSON(mark)}, key)
		return Receipt{SessionID: row.Name, Firing: row.Firings, row: *row}, err
	})
}

// unmarkedEffects leaves out the calls whose marks are accepted but not yet in the journal.
func unmarkedEffects(tx *db.Tx, row sessions.Row) ([]session.ActingCall, error) {
	records, err := row.Records(tx, "")
	if err != nil {
		return nil, err
	}
	s, err := session.Replay(row.Name, records, row.Busy())
	if err != nil {
		return nil, err
	}
	queued, err := queuedMarks(tx, row)
	return slices.DeleteFunc(s.Summary().UnknownEffects, func(effect session.ActingCall) bool {
		return slices.ContainsFunc(queued, func(mark session.Mark) bool { return mark.CallID == effect.CallID })
	}), err
}

func queuedMarks(tx *db.Tx, row sessions.Row) ([]session.Mark, error) {
	firings, err := row.QueuedMarks(tx)
	marks := make([]session.Mark, len(firings))
	for i := 0; i < len(firings) && err == nil; i++ {
		err = value.Unmarshal(firings[i].Input, &marks[i])
	}
	return marks, err
}

// storeMarks puts the queued marks in the journal ahead of their turn, and without loading the workflow.
// The tool server that left a call in doubt is often still down, and the session is then waiting for it.
func (r *run) storeMarks(row sessions.Row, s *session.Session) error {
	if len(s.Summary().UnknownEffects) == 0 {
		return nil
	}
	marks, err := queuedMarks(r.p.db.Live(context.Background()), row)
	if err != nil {
		return err
	}
	for _, mark := range marks {
		effect, err := engine.CheckMark(s.Summary().UnknownEffects, mark)
		if err != nil {
			continue // an earlier run has stored it
		}
		r.tell(engine.EventEffectMarked, map[string]any{"state": effect.State, "tool": effect.Tool, "callId": mark.CallID, "verdict": mark.Verdict(), "reason": mark.Comment})
		if err := r.lease.Mark(mark); err != nil {
			return err
		}
		s.Apply(session.Entry{Mark: &mark})
		r.flag()
	}
	return nil
}

// flag makes the lists show the calls with an unknown effect now, and not only once the turn has ended.
func (r *run) flag() {
	s, err := r.lease.Session()
	if err == nil {
		_, err = r.lease.Change(func(tx *db.Tx, row *sessions.Row) (bool, error) {
			return false, row.Flag(tx, s.Summary().UnknownEffects)
		})
	}
	r.p.noteFailure(r.p.runs.life, r.lease.ID, err)
}
