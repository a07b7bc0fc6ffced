package runner

import (
	"context"
	"errors"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/decisions"
	"github.com/archmax/archmax/internal/service/sessions"
)

// checkQueuedDecision checks a decision that is in the inbox with no record of who made it, which an older database can hold.
// A replay that is not live needs no such record, since its decisions are nobody's and let nothing happen.
func (r *Run) checkQueuedDecision(ctx context.Context, row sessions.Row, f sessions.Firing) (refusal *problem.Problem, err error) {
	if f.Kind != sessions.Decide || f.Started() || !decisions.NeedsPeople(row) || row.CancelBefore > f.Number {
		return nil, nil
	}
	if accepted, err := (decisions.Firing{SessionID: row.ID, Number: f.Number}).Accepted(r.service.DB.Live(ctx)); err != nil || accepted {
		return nil, err
	}
	if replay, err := row.Replay(r.service.DB.Live(ctx)); err != nil || replay.Dry() {
		return nil, err
	}
	var in struct {
		sessions.Input
		ReplayOf string `json:"replayOf"`
	}
	if err := value.Unmarshal(f.Input, &in); err != nil {
		return nil, err
	}
	if in.ReplayOf != "" {
		return problem.Conflict("session.refused", "This decision was made in the session %s, and does not count here. Decide anew.", in.ReplayOf), nil
	}
	parked, err := r.Lease.Session()
	if err != nil {
		return nil, err
	}
	q := parked.Summary().Decision
	if q == nil {
		return problem.Conflict("session.refused", "The session %s is not waiting for a decision.", row.Name), nil
	}
	err = r.service.DB.Write(ctx, func(tx *db.Tx) error {
		if err := r.Lease.Check(tx); err != nil {
			return err
		}
		env, err := r.service.Content.LoadPlace(tx, row.Place)
		if err != nil {
			return err
		}
		kind, _, err := decisions.AcceptChoice(env, row, f.Number, q, decisions.Choice{To: in.To, Comment: in.Comment, Seq: in.Seq}, decisions.Vote{Member: f.Actor})
		if err == nil && kind != sessions.Decide {
			return problem.Conflict("session.refused", "This decision needs several people. Decide anew.")
		}
		return err
	})
	if refusal, refused := errors.AsType[*problem.Problem](err); refused {
		return refusal, nil
	}
	return nil, err
}
