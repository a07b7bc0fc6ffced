package notifications

import (
	"context"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
)

// decisionWebhook names the channel that has routes of its own. It starts with decisions alone, and without their values.
const decisionWebhook = "decision-webhook"

// A Webhook is where an environment announces its decisions.
type Webhook struct {
	URL     string `json:"url,omitempty" doc:"There is none until it is set."`
	Testing bool   `json:"testing" doc:"Testing sessions are announced too."`
	Gone    bool   `json:"gone,omitempty" doc:"The receiver answered 410, so nothing is sent until the webhook is saved again."`
}

// A WebhookChange is a request to set the Webhook.
type WebhookChange struct {
	URL       string `json:"url" maxLength:"2000"`
	Testing   bool   `json:"testing,omitempty" doc:"Announce the decisions of testing sessions too."`
	NewSecret bool   `json:"newSecret,omitempty" doc:"The old one ends at once."`
}

// A SavedWebhook is the answer to a WebhookChange. It has the signing secret only when that is new.
type SavedWebhook struct {
	Webhook
	Secret string `json:"secret,omitempty" doc:"It is shown only once."`
}

// DecisionWebhook describes the webhook. Its URL is empty if there is none.
func (s *Service) DecisionWebhook(ctx context.Context, ref *content.EnvironmentRef) (Webhook, error) {
	c, err := s.decisionChannel(ctx, ref)
	return Webhook{c.URL, c.Testing, c.Gone}, err
}

// decisionChannel returns the stored channel, or the settings that a new one gets.
func (s *Service) decisionChannel(ctx context.Context, ref *content.EnvironmentRef) (Channel, error) {
	return content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (Channel, error) {
		c, err := findChannel(env, decisionWebhook)
		if problem.Missing(err) {
			return Channel{Events: textList{DecisionRequested}, HideValues: true}, nil
		}
		return c, err
	})
}

// SetDecisionWebhook creates or replaces the webhook, as [Service.SaveChannel] does.
func (s *Service) SetDecisionWebhook(ctx context.Context, ref *content.EnvironmentRef, in WebhookChange, appOrigin string) (SavedWebhook, error) {
	if in.URL == "" {
		return SavedWebhook{}, errBadURL
	}
	c, err := s.decisionChannel(ctx, ref)
	if err != nil {
		return SavedWebhook{}, err
	}
	change := ChannelChange{Kind: KindWebhook, URL: in.URL, Events: c.Events, HideValues: c.HideValues, Testing: in.Testing, NewSecret: in.NewSecret}
	saved, err := s.SaveChannel(ctx, ref, decisionWebhook, change, appOrigin)
	return SavedWebhook{Webhook{URL: saved.URL, Testing: saved.Testing}, saved.Secret}, err
}

// DeleteDecisionWebhook deletes the webhook with its announcements, sent or not.
func (s *Service) DeleteDecisionWebhook(ctx context.Context, ref *content.EnvironmentRef) error {
	if c, err := s.decisionChannel(ctx, ref); err != nil {
		return err
	} else if c.ID == "" {
		return problem.NotFound("webhook", "for decisions")
	}
	return s.DeleteChannel(ctx, ref, decisionWebhook)
}

// An Announcement is a notification of the Webhook.
type Announcement Notification

// Announcements lists what the webhook was sent, newest first.
func (s *Service) Announcements(ctx context.Context, ref *content.EnvironmentRef, at db.Cursor) (db.Page[Announcement], error) {
	c, err := s.decisionChannel(ctx, ref)
	if err != nil {
		return db.Page[Announcement]{}, err
	}
	return db.Newest(s.DB.Live(ctx), at, func(a Announcement) string { return a.ID }, selectNotifications, c.ID)
}
