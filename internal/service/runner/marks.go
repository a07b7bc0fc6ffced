package runner

import (
	"context"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/sessions"
)

// QueuedMarks lists the marks that are in a session's inbox, and not yet in its journal.
func QueuedMarks(tx *db.Tx, row sessions.Row) ([]session.Mark, error) {
	firings, err := row.QueuedMarks(tx)
	if err != nil {
		return nil, err
	}
	marks := make([]session.Mark, len(firings))
	for i, f := range firings {
		if err := value.Unmarshal(f.Input, &marks[i]); err != nil {
			return nil, err
		}
	}
	return marks, nil
}

// storeMarks puts the queued marks in the journal ahead of their turn, and without loading the workflow.
// The tool server that left a call in doubt is often still down, and the session is then waiting for it.
func (r *Run) storeMarks(row sessions.Row, s *session.Session) error {
	if len(s.Summary().UnknownEffects) == 0 {
		return nil
	}
	marks, err := QueuedMarks(r.service.DB.Live(context.Background()), row)
	if err != nil {
		return err
	}
	for _, mark := range marks {
		effect, err := engine.CheckMark(s.Summary().UnknownEffects, mark)
		if err != nil {
			continue // an earlier run has stored it
		}
		r.Emit(engine.EventEffectMarked, map[string]any{"state": effect.State, "tool": effect.Tool, "callId": mark.CallID, "verdict": mark.Verdict(), "reason": mark.Comment})
		if err := r.Lease.Mark(mark); err != nil {
			return err
		}
		s.Apply(session.Entry{Mark: &mark})
		// The amount of a call that was not done is free at once. The session's next run records that.
		for _, id := range s.Charges.Unclaimed {
			if err := r.Lease.Unreserve(id); err != nil {
				return err
			}
		}
		r.storeUnknownEffects()
	}
	return nil
}

// storeUnknownEffects makes the lists show the calls with an unknown effect now, and not only once the turn has ended.
func (r *Run) storeUnknownEffects() {
	s, err := r.Lease.Session()
	if err == nil {
		_, err = r.Lease.Change(func(tx *db.Tx, row *sessions.Row) (bool, error) {
			return false, r.flagEffects(tx, row, s)
		})
	}
	r.service.noteFailure(r.Lease.ID, err)
}
