package runner

import (
	"fmt"
	"slices"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/notifications"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/service/spend"
)

// hasJustFailed reports whether this firing made the session fail. row is from before the firing. A session whose state
// fails without on_error ends as rejected, so that counts too. A cancel does not.
func hasJustFailed(row sessions.Row, s *session.Session, f sessions.Firing, refused bool) bool {
	if s.Status != session.Failed && s.Status != session.Rejected || s.End.Code == session.CodeCancelled {
		return false
	}
	ranATurn := !refused && f.Kind != sessions.Mark && f.Kind != sessions.Cancel
	return ranATurn || sessions.SettledSummary(row).Status != s.Status
}

func (r *Run) notifyOfFailure(tx *db.Tx, row sessions.Row, s *session.Session) error {
	return r.service.Notifications.NotifyOfSession(tx, row, notifications.Event{
		Type: notifications.SessionFailed, Topic: fmt.Sprint(row.ID, " ", r.number),
		Data: notifications.Data{State: s.Position, Status: string(s.Status), Code: s.End.Code, Text: s.End.Reason},
	})
}

// notifyOfEffects tells of each call with an unknown effect that the row does not list yet.
func (r *Run) notifyOfEffects(tx *db.Tx, row sessions.Row, s *session.Session) error {
	for _, call := range s.Effects.Unknown {
		if slices.ContainsFunc(sessions.SettledSummary(row).UnknownEffects, func(listed session.ActingCall) bool { return listed.CallID == call.CallID }) {
			continue
		}
		err := r.service.Notifications.NotifyOfSession(tx, row, notifications.Event{
			Type: notifications.EffectUnknown, Topic: fmt.Sprintf("%s %d %q", row.ID, r.number, call.CallID),
			Data: notifications.Data{State: call.State, Tool: call.Tool, CallID: call.CallID, Values: call.Args},
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// flagEffects makes the row list the session's calls with an unknown effect, and tells of the new ones.
func (r *Run) flagEffects(tx *db.Tx, row *sessions.Row, s *session.Session) error {
	if err := r.notifyOfEffects(tx, *row, s); err != nil {
		return err
	}
	return row.Flag(tx, s.Summary().UnknownEffects)
}

// notifyOfCap tells of a cap once in its day or month, however many sessions it holds.
func (r *Run) notifyOfCap(tx *db.Tx, row sessions.Row, limit spend.Cap) error {
	_, end := limit.Span(tx.Now.Time)
	scope := fmt.Sprint(row.Mode, " ", end.Unix())
	if limit.Period == spend.Session {
		scope = row.ID
	} else if limit.Per == spend.PerTenant {
		scope += " " + row.Tenant
	}
	words := limit.String()
	return r.service.Notifications.NotifyOfSession(tx, row, notifications.Event{
		Type: notifications.CapReached, Topic: limit.Workflow + " " + words + " " + scope,
		Data: notifications.Data{Cap: words, ResumeAt: session.Instant{Time: end}},
	})
}
