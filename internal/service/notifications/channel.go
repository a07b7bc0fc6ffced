package notifications

import (
	"context"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/egress"
	"github.com/archmax/archmax/internal/infra/vault"
	"github.com/archmax/archmax/internal/service/content"
)

// The kinds of channels.
const (
	KindSlack   = "slack"
	KindEmail   = "email"
	KindWebhook = "webhook"
)

const maxChannels = 20

// A Channel is a place where an environment sends notifications. A child environment does not inherit it.
type Channel struct {
	Name       string   `json:"name"`
	Kind       string   `json:"kind" enum:"slack,email,webhook"`
	URL        string   `json:"url,omitempty" doc:"A webhook's. Slack's URL is a secret, and is never shown."`
	To         textList `json:"to,omitempty" db:"recipients"`
	Approvers  bool     `json:"approvers,omitempty"`
	Events     textList `json:"events" nullable:"false"`
	HideValues bool     `json:"hideValues"`
	Testing    bool     `json:"testing"`
	Gone       bool     `json:"gone,omitempty" doc:"The receiver answered 410, so nothing is sent until the channel is saved again."`

	ID string `json:"-"`
	// AppOrigin is where the person who saved it reached the server. Links start with it.
	AppOrigin string `json:"-"`
	// Sealed is a webhook's signing key or Slack's URL, encrypted by the vault. It is empty for e-mail.
	Sealed []byte `json:"-"`
}

// A textList is stored as JSON.
type textList []string

// Scan implements sql.Scanner.
func (l *textList) Scan(stored any) error {
	var list db.JSON[[]string]
	err := list.Scan(stored)
	*l = list.V
	return err
}

// A ChannelChange is a request to create or replace a channel.
type ChannelChange struct {
	Kind       string   `json:"kind" enum:"slack,email,webhook"`
	URL        string   `json:"url,omitempty" maxLength:"2000" writeOnly:"true" doc:"Of the webhook, or of Slack's incoming webhook. Without it, the channel keeps its URL."`
	To         []string `json:"to,omitempty" maxItems:"20" doc:"The addresses that get e-mail."`
	Approvers  bool     `json:"approvers,omitempty" doc:"Also mail each decision to the members who may make it."`
	Events     []string `json:"events,omitempty" maxItems:"20" doc:"Any of decision.requested, release.requested, session.failed, effect.unknown, cap.reached and rollout.rolled_back. The default is all."`
	HideValues bool     `json:"hideValues,omitempty" doc:"Leave out the values, the instructions and the reason for a failure."`
	Testing    bool     `json:"testing,omitempty" doc:"Tell of testing sessions too."`
	NewSecret  bool     `json:"newSecret,omitempty" doc:"Replace a webhook's signing secret. The old one ends at once."`
}

// A SavedChannel is the answer to a ChannelChange.
type SavedChannel struct {
	Channel
	Secret string `json:"secret,omitempty" doc:"A webhook's new signing secret. It is shown only once."`
}

const selectChannels = "SELECT id, name, kind, url, recipients, approvers, events, hide_values, testing, gone, app_origin, sealed FROM channels"

func findChannel(env *content.EnvironmentTx, name string) (Channel, error) {
	return db.Find[Channel](env.Tx, problem.NotFound("channel", name), selectChannels+" WHERE environment_id = $1 AND name = $2", env.ID, name)
}

func (c Channel) wants(eventType string) bool { return !c.Gone && slices.Contains(c.Events, eventType) }

// Channels lists the environment's channels by name.
func (s *Service) Channels(ctx context.Context, ref *content.EnvironmentRef, at db.Cursor) (db.Page[Channel], error) {
	return content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (db.Page[Channel], error) {
		all, err := db.All[Channel](env.Tx, selectChannels+" WHERE environment_id = $1 ORDER BY name", env.ID)
		return db.PageIn(at, all, func(c Channel) string { return c.Name }), err
	})
}

// Channel returns one channel.
func (s *Service) Channel(ctx context.Context, ref *content.EnvironmentRef, name string) (Channel, error) {
	return content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (Channel, error) { return findChannel(env, name) })
}

// SaveChannel creates or replaces a channel. appOrigin is the origin at which the caller reaches the app.
func (s *Service) SaveChannel(ctx context.Context, ref *content.EnvironmentRef, name string, in ChannelChange, appOrigin string) (SavedChannel, error) {
	if err := s.checkChange(name, &in); err != nil {
		return SavedChannel{}, err
	}
	return content.Write(ctx, s.Content, ref, func(env *content.EnvironmentTx) (c SavedChannel, err error) {
		if err := s.Vault.Hold(env.Tx); err != nil {
			return c, err
		}
		if c.Channel, err = findChannel(env, name); problem.Missing(err) {
			c.Channel, err = newChannel(env, name, in)
		}
		if err != nil {
			return c, err
		}
		if c.Kind != in.Kind {
			return c, problem.Conflict("channel.kind", "The channel %s is of the kind %s. Delete it first, or choose another name.", name, c.Kind)
		}
		switch {
		case in.URL != "" && c.Kind == KindSlack:
			c.Sealed = s.Vault.Seal(c.label(), []byte(in.URL))
		case in.URL != "":
			c.URL = in.URL
		}
		if c.Kind == KindWebhook && (len(c.Sealed) == 0 || in.NewSecret) {
			c.Secret = c.newSigningKey(s.Vault)
		}
		c.To, c.Approvers, c.Events, c.HideValues, c.Testing = in.To, in.Approvers, in.Events, in.HideValues, in.Testing
		c.Gone, c.AppOrigin = false, appOrigin
		if err := c.save(env); err != nil {
			return c, err
		}
		// The audit log gets only a URL's origin, because its path may be a secret.
		origin, _ := egress.Origin(in.URL)
		return c, env.Audit(c.auditAction("save"), strings.TrimSpace(name+" "+origin+strings.Join(c.To, ", ")))
	})
}

func newChannel(env *content.EnvironmentTx, name string, in ChannelChange) (Channel, error) {
	if in.Kind != KindEmail && in.URL == "" {
		return Channel{}, errBadURL
	}
	count, err := db.Get[int](env.Tx, "SELECT COUNT(*) FROM channels WHERE environment_id = $1", env.ID)
	if err == nil && count >= maxChannels {
		err = problem.Conflict("channel.too_many", "An environment has at most %d channels. Delete one first.", maxChannels)
	}
	return Channel{ID: db.NewID(), Name: name, Kind: in.Kind}, err
}

// save stores the channel, and makes the notifications that wait for another attempt due now.
func (c Channel) save(env *content.EnvironmentTx) error {
	err := env.Tx.Exec(`INSERT INTO channels (id, environment_id, name, kind, url, recipients, approvers, events, hide_values, testing, gone, app_origin, sealed)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, 0, $11, $12)
		ON CONFLICT (id) DO UPDATE SET url = $5, recipients = $6, approvers = $7, events = $8, hide_values = $9, testing = $10, gone = 0, app_origin = $11, sealed = $12`,
		c.ID, env.ID, c.Name, c.Kind, c.URL, value.JSON(c.To), c.Approvers, value.JSON(c.Events), c.HideValues, c.Testing, c.AppOrigin, c.Sealed)
	if err != nil {
		return err
	}
	if err := env.Tx.Exec("UPDATE notifications SET next_at = $2 WHERE channel_id = $1 AND next_at > $2 AND attempts > 0", c.ID, env.Tx.Now); err != nil {
		return err
	}
	return sendLater(env.Tx, c.ID)
}

// DeleteChannel deletes a channel with its notifications, sent or not.
func (s *Service) DeleteChannel(ctx context.Context, ref *content.EnvironmentRef, name string) error {
	c, err := s.Channel(ctx, ref, name)
	if err != nil {
		return err
	}
	// The history may be long, and the channel works without it.
	if err := s.DB.DeleteInBatches(ctx, "notifications", "channel_id = $1 AND next_at IS NULL", c.ID); err != nil {
		return err
	}
	return s.Content.Change(ctx, ref, func(env *content.EnvironmentTx) error {
		if err := env.Tx.Change(problem.NotFound("channel", name), "DELETE FROM channels WHERE id = $1", c.ID); err != nil {
			return err
		}
		return env.Audit(c.auditAction("delete"), name)
	})
}

// auditAction is webhook.save or slack.delete, for example.
func (c Channel) auditAction(verb string) string { return c.Kind + "." + verb }

// label ties a sealed secret to its channel, so that it cannot be opened as another one's. Stored secrets depend on its wording.
func (c Channel) label() string { return "decision webhook " + c.ID }

// secret returns the signing key or Slack's URL, and nothing for e-mail.
func (c Channel) secret(v *vault.Vault) ([]byte, error) {
	if c.Kind == KindEmail {
		return nil, nil
	}
	return v.Open(c.label(), c.Sealed)
}

// Reseal re-encrypts every channel's secret under a new master key.
func Reseal(tx *db.Tx, from, to *vault.Vault) error {
	all, err := db.All[Channel](tx, selectChannels+" WHERE kind <> $1 ORDER BY id", KindEmail)
	if err != nil {
		return err
	}
	for _, c := range all {
		secret, err := c.secret(from)
		if err != nil {
			return err
		}
		if err := tx.Exec("UPDATE channels SET sealed = $2 WHERE id = $1", c.ID, to.Seal(c.label(), secret)); err != nil {
			return err
		}
	}
	return nil
}
