package decisions

import (
	"cmp"
	"context"
	"net/url"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/jobs"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/sessions"
)

// An Announcement is a message that tells a webhook of one decision.
type Announcement struct {
	ID        string  `json:"id" doc:"The header webhook-id of every attempt."`
	SessionID string  `json:"sessionId" db:"session_name"`
	Seq       int     `json:"seq"`
	Status    string  `json:"status" enum:"pending,delivered,failed"`
	Attempts  int     `json:"attempts"`
	Result    string  `json:"result,omitempty" doc:"Of the last attempt."`
	TriedAt   db.Time `json:"triedAt,omitzero"`
	NextAt    db.Time `json:"nextAt,omitzero"`
	Body      []byte  `json:"-"`
}

const announcementColumns = "id, session_name, seq, status, attempts, result, tried_at, next_at"

// Announcements lists the environment's announcements, newest first, each with the result of its last attempt.
func (s *Service) Announcements(ctx context.Context, ref *content.EnvironmentRef, at db.Cursor) (db.Page[Announcement], error) {
	return content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (db.Page[Announcement], error) {
		return db.Newest(env.Tx, at, func(a Announcement) string { return a.ID }, "SELECT "+announcementColumns+" FROM announcements WHERE environment_id = $1", env.ID)
	})
}

// announce queues a message about a new decision, if the environment has a webhook that wants it. The message has only
// what the workflow's author wrote, and a link. Nothing of the conversation leaves the server.
func (s *Service) announce(tx *db.Tx, row sessions.Row, decision *session.Decision) error {
	hook, err := webhookOf(tx, row.EnvironmentID)
	if err != nil || hook.URL == "" || hook.Gone || row.Mode != sessions.Production && !hook.Testing {
		return err
	}
	env, err := s.Content.LoadPlace(tx, row.Place)
	if err != nil {
		return err
	}
	data := map[string]any{
		"agent": env.Agent.Slug, "environment": env.Name, "workflow": row.Workflow, "mode": row.Mode, "sessionId": row.Name,
		"seq": decision.Seq, "state": decision.State, "title": cmp.Or(decision.Title, decision.State), "approvers": append([]string{}, decision.Approvers...),
		"url": hook.AppOrigin + "/agents/" + env.Agent.Slug + "/" + url.PathEscape(env.Name) + "/sessions/" + url.PathEscape(row.Name),
	}
	if decision.Call != nil {
		data["tool"] = decision.Call.Tool
	}
	if decision.Quorum > 1 {
		data["quorum"] = decision.Quorum
	}
	if !decision.DueAt.IsZero() {
		data["dueAt"] = decision.DueAt
	}
	body := value.JSON(map[string]any{"type": "decision.requested", "timestamp": decision.CreatedAt, "data": data})
	return hook.enqueue(tx, Ref{SessionID: row.ID, Seq: decision.Seq}, row.Name, body)
}

// enqueue stores a message about a decision, for any node to send. Each decision is announced only once.
func (w Webhook) enqueue(tx *db.Tx, r Ref, sessionName string, body []byte) error {
	added, err := tx.Affect(`INSERT INTO announcements (id, environment_id, session_id, session_name, seq, status, attempts, result, next_at, body)
		VALUES ($1, $2, $3, $4, $5, 'pending', 0, '', $6, $7) ON CONFLICT DO NOTHING`, "msg_"+db.NewID(), w.EnvironmentID, r.SessionID, sessionName, r.Seq, tx.Now, body)
	if !added {
		return err
	}
	return jobs.Add(tx, SendJob{db.NewID(), w.EnvironmentID})
}
