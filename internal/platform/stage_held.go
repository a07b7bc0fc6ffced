package platform

import (
	"context"
	"fmt"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/platform/gates"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/decisions"
	"github.com/archmax/archmax/internal/service/sessions"
)

// holdsOfEveryGate gives a hold for the environment's own gate and each ancestor's that is enforced,
// whatever they have approved. The reason is a format that takes the gated environment's name.
func (s *site) holdsOfEveryGate(reason string) (holds []hold, err error) {
	for _, e := range append([]agents.Environment{s.Environment}, s.family.Ancestors(s.Environment)...) {
		gate, err := gates.Of(s.tx, e.ID)
		if err != nil {
			return nil, err
		}
		if gate.Enforced() {
			at, err := s.site(e)
			if err != nil {
				return nil, err
			}
			holds = append(holds, hold{at: at, reason: fmt.Sprintf(reason, e.Name)})
		}
	}
	return holds, nil
}

// openSessionStage gives the stage for a session's firing, to leave after use. A testing session follows the draft,
// so a held draft could choose its approvers and then be discarded. Such a session is marked, and stays held once it has a decision.
func (p *Platform) openSessionStage(ctx context.Context, row sessions.Row) (st *stage, err error) {
	if !row.Commit.IsZero() {
		return p.openStage(ctx, row.Place, row.Commit)
	}
	var marked bool
	err = p.db.Read(ctx, func(tx *db.Tx) (err error) {
		if marked, err = row.WasHeld(tx); err != nil {
			return err
		}
		return p.onPlace(tx, row.Place, func(s *site) (err error) {
			var holds []hold
			if marked {
				if holds, err = s.holdsOnDecisions(row); err != nil {
					return err
				}
			}
			st, err = s.stage(row.Commit, holds...)
			return err
		})
	})
	if err != nil || marked || st.setting.restraint.isEmpty() {
		return st, err
	}
	if err := p.db.Write(ctx, row.MarkHeld); err != nil {
		st.leave()
		return nil, err
	}
	return st, nil
}

func (s *site) holdsOnDecisions(row sessions.Row) ([]hold, error) {
	if receipts, err := decisions.ReceiptsOf(s.tx, row.ID); err != nil || len(receipts) == 0 {
		return nil, err
	}
	return s.holdsOfEveryGate("this session has run a draft that was not approved, so its decisions do not count at the gate of %s. Start a new session")
}
