package platform

import (
	"cmp"
	"context"
	"net/url"
	"strings"
	"sync"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/egress"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/decisions"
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
	decisions.Webhook
	Secret string `json:"secret,omitempty" doc:"It is shown only once."`
}

// DecisionWebhook gives the environment's own. A child does not inherit it.
func (e *EnvironmentScope) DecisionWebhook(ctx context.Context) (decisions.Webhook, error) {
	return reading(ctx, e, func(s *site) (decisions.Webhook, error) { return decisions.WebhookOf(s.tx, s.ID) })
}

// SetDecisionWebhook takes the origin at which the caller reaches the app, for the links in announcements.
func (e *EnvironmentScope) SetDecisionWebhook(ctx context.Context, in WebhookChange, appOrigin string) (SavedWebhook, error) {
	origin, err := egress.Origin(in.URL)
	if err != nil {
		return SavedWebhook{}, problem.Invalid("input.invalid", "A webhook's URL starts with https:// or http://, and holds no user or password.")
	}
	return writing(ctx, e, func(s *site) (w SavedWebhook, err error) {
		vault := e.platform().vault
		if err = vault.Hold(s.tx); err == nil {
			w.Webhook, err = decisions.WebhookOf(s.tx, s.ID)
		}
		if err != nil {
			return w, err
		}
		if w.URL == "" || in.NewSecret {
			w.Secret = w.NewSecret(vault)
		}
		w.URL, w.Testing, w.Gone, w.AppOrigin = strings.TrimSpace(in.URL), in.Testing, false, appOrigin
		return w, cmp.Or(w.Save(s.tx), s.record("webhook.save", origin)) // the path may be a secret
	})
}

// DeleteDecisionWebhook also drops what has not been sent.
func (e *EnvironmentScope) DeleteDecisionWebhook(ctx context.Context) error {
	return e.write(ctx, func(s *site) error {
		return cmp.Or(decisions.DeleteWebhook(s.tx, s.ID), s.record("webhook.delete", ""))
	})
}

// Announcements lists the newest first, each with its last result.
func (e *EnvironmentScope) Announcements(ctx context.Context, at db.Cursor) (db.Page[decisions.Announcement], error) {
	return reading(ctx, e, func(s *site) (db.Page[decisions.Announcement], error) { return decisions.Announcements(s.tx, s.ID, at) })
}

// announce tells only what the author wrote and where to look: nothing of the conversation leaves the server.
func (p *Platform) announce(tx *db.Tx, row sessions.Row, q *session.Decision) error {
	hook, err := decisions.WebhookOf(tx, row.EnvironmentID)
	if err != nil || hook.URL == "" || hook.Gone || row.Mode != sessions.Production && !hook.Testing {
		return err
	}
	return p.onPlace(tx, row.Place, func(s *site) error {
		data := map[string]any{
			"agent": s.agent.Slug, "environment": s.Name, "workflow": row.Workflow, "mode": row.Mode, "sessionId": row.Name,
			"seq": q.Seq, "state": q.State, "title": cmp.Or(q.Title, q.State), "approvers": append([]string{}, q.Approvers...),
			"url": hook.AppOrigin + "/agents/" + s.agent.Slug + "/" + url.PathEscape(s.Name) + "/sessions/" + url.PathEscape(row.Name),
		}
		body := value.JSON(map[string]any{"type": "decision.requested", "timestamp": q.CreatedAt, "data": data})
		return hook.Announce(tx, decisions.Ref{SessionID: row.ID, Seq: q.Seq}, row.Name, body)
	})
}

// sendAnnouncements works until ctx ends. Each environment has a goroutine of its own, so a slow receiver delays no other.
func (p *Platform) sendAnnouncements(ctx context.Context) {
	var sending sync.Map
	var senders sync.WaitGroup
	defer senders.Wait()
	p.every(ctx, sweepEvery, "announcing decisions", func(ctx context.Context) error {
		due, err := decisions.Due(p.db.Live(ctx))
		for _, environmentID := range due {
			if _, busy := sending.LoadOrStore(environmentID, true); !busy {
				senders.Go(func() {
					defer sending.Delete(environmentID)
					p.sendAll(ctx, environmentID)
				})
			}
		}
		return err
	})
}

func (p *Platform) sendAll(ctx context.Context, environmentID string) {
	sender := decisions.Sender{DB: p.db, Vault: p.vault, Transport: p.outbound}
	tried, err := true, error(nil)
	for tried && err == nil {
		tried, err = sender.SendNext(ctx, environmentID)
	}
	if err != nil && ctx.Err() == nil {
		p.config.Log.Warn("a decision could not be announced, and is tried again", "environment", environmentID, "error", err)
	}
}
