package decisions

import (
	"cmp"
	"fmt"
	"maps"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/notifications"
	"github.com/archmax/archmax/internal/service/sessions"
)

// maxMailedApprovers limits how many of a decision's approvers get an e-mail about it.
const maxMailedApprovers = 50

// announce tells the environment's channels of a new decision.
func (s *Service) announce(tx *db.Tx, row sessions.Row, decision *session.Decision) error {
	data := notifications.Data{
		Seq: decision.Seq, State: decision.State, Title: cmp.Or(decision.Title, decision.State), Approvers: append([]string{}, decision.Approvers...),
		DueAt: decision.DueAt, Text: decision.Instructions, Values: map[string]any{},
	}
	maps.Copy(data.Values, decision.Frozen)
	maps.Copy(data.Values, decision.Editable())
	if decision.AskedBy != "" {
		data.Text = "For " + decision.AskedBy + "\n\n" + data.Text
	}
	if decision.Call != nil {
		data.Tool = decision.Call.Tool
	}
	if decision.Quorum > 1 {
		data.Quorum = decision.Quorum
	}
	approvers := func() ([]string, error) {
		env, err := s.Content.LoadPlace(tx, row.Place)
		if err != nil {
			return nil, err
		}
		return rosterOf(tx, env.Agent).whoMayDecide(decision, maxMailedApprovers)
	}
	return s.Notifications.NotifyOfSession(tx, row, notifications.Event{
		Type: notifications.DecisionRequested, Topic: fmt.Sprint(row.ID, " ", decision.Seq), Timestamp: decision.CreatedAt, Data: data, Approvers: approvers,
	})
}
