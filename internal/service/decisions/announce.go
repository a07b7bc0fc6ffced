package decisions

import (
	"cmp"
	"context"
	"net/url"
	"strings"
	"sync"

	"github.com/archmax/archmax/internal/base/periodic"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/egress"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/sessions"
)

// A WebhookChange replaces an environment's webhook for decisions.
type WebhookChange struct {
	URL       string `json:"url" maxLength:"2000"`
	Testing   bool   `json:"testing,omitempty" doc:"Announce the decisions of testing sessions too."`
	NewSecret bool   `json:"newSecret,omitempty" doc:"The old one ends at once."`
}

// A SavedWebhook has the secret only when that is new.
type SavedWebhook struct {
	Webhook
	Secret string `json:"secret,omitempty" doc:"It is shown only once."`
}

// DecisionWebhook gives the environment's own. A child does not inherit it.
func (s *Service) DecisionWebhook(ctx context.Context, ref *content.EnvironmentRef) (Webhook, error) {
	return content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (Webhook, error) { return WebhookOf(env.Tx, env.ID) })
}

// SetDecisionWebhook takes the origin at which the caller reaches the app, for the links in announcements.
func (s *Service) SetDecisionWebhook(ctx context.Context, ref *content.EnvironmentRef, in WebhookChange, appOrigin string) (SavedWebhook, error) {
	origin, err := egress.Origin(in.URL)
	if err != nil {
		return SavedWebhook{}, problem.Invalid("input.invalid", "A webhook's URL starts with https:// or http://, and holds no user or password.")
	}
	return content.Write(ctx, s.Content, ref, func(env *content.EnvironmentTx) (w SavedWebhook, err error) {
		vault := s.Vault
		if err = vault.Hold(env.Tx); err == nil {
			w.Webhook, err = WebhookOf(env.Tx, env.ID)
		}
		if err != nil {
			return w, err
		}
		if w.URL == "" || in.NewSecret {
			w.Secret = w.NewSecret(vault)
		}
		w.URL, w.Testing, w.Gone, w.AppOrigin = strings.TrimSpace(in.URL), in.Testing, false, appOrigin
		return w, cmp.Or(w.Save(env.Tx), env.Audit("webhook.save", origin)) // the path may be a secret
	})
}

// DeleteDecisionWebhook also drops what has not been sent.
func (s *Service) DeleteDecisionWebhook(ctx context.Context, ref *content.EnvironmentRef) error {
	return s.Content.Change(ctx, ref, func(env *content.EnvironmentTx) error {
		return cmp.Or(DeleteWebhook(env.Tx, env.ID), env.Audit("webhook.delete", ""))
	})
}

// Announcements lists the newest first, each with its last result.
func (s *Service) Announcements(ctx context.Context, ref *content.EnvironmentRef, at db.Cursor) (db.Page[Announcement], error) {
	return content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (db.Page[Announcement], error) {
		return Announcements(env.Tx, env.ID, at)
	})
}

// announce tells only what the author wrote and where to look: nothing of the conversation leaves the server.
func (s *Service) announce(tx *db.Tx, row sessions.Row, q *session.Decision) error {
	hook, err := WebhookOf(tx, row.EnvironmentID)
	if err != nil || hook.URL == "" || hook.Gone || row.Mode != sessions.Production && !hook.Testing {
		return err
	}
	return s.Content.AtPlace(tx, row.Place, func(env *content.EnvironmentTx) error {
		data := map[string]any{
			"agent": env.Agent.Slug, "environment": env.Name, "workflow": row.Workflow, "mode": row.Mode, "sessionId": row.Name,
			"seq": q.Seq, "state": q.State, "title": cmp.Or(q.Title, q.State), "approvers": append([]string{}, q.Approvers...),
			"url": hook.AppOrigin + "/agents/" + env.Agent.Slug + "/" + url.PathEscape(env.Name) + "/sessions/" + url.PathEscape(row.Name),
		}
		body := value.JSON(map[string]any{"type": "decision.requested", "timestamp": q.CreatedAt, "data": data})
		return hook.Announce(tx, Ref{SessionID: row.ID, Seq: q.Seq}, row.Name, body)
	})
}

// SendAnnouncements works until ctx ends. Each environment has a goroutine of its own, so a slow receiver delays no other.
func (s *Service) SendAnnouncements(ctx context.Context) {
	var sending sync.Map
	var senders sync.WaitGroup
	defer senders.Wait()
	periodic.Every(ctx, s.Log, announceEvery, "announcing decisions", func(ctx context.Context) error {
		due, err := Due(s.DB.Live(ctx))
		for _, environmentID := range due {
			if _, busy := sending.LoadOrStore(environmentID, true); !busy {
				senders.Go(func() {
					defer sending.Delete(environmentID)
					s.sendAll(ctx, environmentID)
				})
			}
		}
		return err
	})
}

func (s *Service) sendAll(ctx context.Context, environmentID string) {
	sender := Sender{DB: s.DB, Vault: s.Vault, Transport: s.Outbound}
	tried, err := true, error(nil)
	for tried && err == nil {
		tried, err = sender.SendNext(ctx, environmentID)
	}
	if err != nil && ctx.Err() == nil {
		s.Log.Warn("a decision could not be announced, and is tried again", "environment", environmentID, "error", err)
	}
}
