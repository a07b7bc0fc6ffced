package decisions

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/egress"
	"github.com/archmax/archmax/internal/infra/vault"
	"github.com/archmax/archmax/internal/service/content"
)

// A Webhook is where an environment announces its decisions.
type Webhook struct {
	URL     string `json:"url,omitempty" doc:"There is none until it is set."`
	Testing bool   `json:"testing" doc:"Testing sessions are announced too."`
	Gone    bool   `json:"gone,omitempty" doc:"The receiver answered 410, so nothing is sent until the webhook is saved again."`
	// AppOrigin is where the person who saved it reached the server.
	AppOrigin     string `json:"-"`
	EnvironmentID string `json:"-"`
	// Sealed is the signing key, encrypted by the vault.
	Sealed []byte `json:"-"`
}

// A WebhookChange is a request to set an environment's webhook.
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

// DecisionWebhook returns the environment's webhook. A child does not inherit its parent's.
func (s *Service) DecisionWebhook(ctx context.Context, ref *content.EnvironmentRef) (Webhook, error) {
	return content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (Webhook, error) { return webhookOf(env.Tx, env.ID) })
}

// SetDecisionWebhook creates or replaces the environment's webhook. appOrigin is the origin at which the caller reaches
// the app. The links in announcements start with it.
func (s *Service) SetDecisionWebhook(ctx context.Context, ref *content.EnvironmentRef, in WebhookChange, appOrigin string) (SavedWebhook, error) {
	origin, err := egress.Origin(in.URL)
	if err != nil {
		return SavedWebhook{}, problem.Invalid("input.invalid", "A webhook's URL starts with https:// or http://, and holds no user or password.")
	}
	return content.Write(ctx, s.Content, ref, func(env *content.EnvironmentTx) (w SavedWebhook, err error) {
		if err := s.Vault.Hold(env.Tx); err != nil {
			return SavedWebhook{}, err
		}
		if w.Webhook, err = webhookOf(env.Tx, env.ID); err != nil {
			return SavedWebhook{}, err
		}
		if w.URL == "" || in.NewSecret {
			w.Secret = w.newSecret(s.Vault)
		}
		w.URL, w.Testing, w.Gone, w.AppOrigin = strings.TrimSpace(in.URL), in.Testing, false, appOrigin
		if err := w.save(env.Tx); err != nil {
			return SavedWebhook{}, err
		}
		// The audit log gets only the origin, because the path may hold a secret.
		return w, env.Audit("webhook.save", origin)
	})
}

// DeleteDecisionWebhook deletes the environment's webhook with its announcements, sent or not.
func (s *Service) DeleteDecisionWebhook(ctx context.Context, ref *content.EnvironmentRef) error {
	w, err := s.DecisionWebhook(ctx, ref)
	if err != nil {
		return err
	}
	// The history may be long, and the webhook works without it.
	if err := s.DB.DeleteInBatches(ctx, "announcements", "environment_id = $1 AND next_at IS NULL", w.EnvironmentID); err != nil {
		return err
	}
	return s.Content.Change(ctx, ref, func(env *content.EnvironmentTx) error {
		err := env.Tx.Change(problem.NotFound("webhook", "for decisions"), "DELETE FROM decision_webhooks WHERE environment_id = $1", env.ID)
		if err != nil {
			return err
		}
		return env.Audit("webhook.delete", "")
	})
}

const selectWebhooks = "SELECT url, testing, gone, app_origin, environment_id, sealed FROM decision_webhooks"

// webhookOf returns an environment's webhook. Its URL is empty if none is set.
func webhookOf(tx *db.Tx, environmentID string) (Webhook, error) {
	w, _, err := db.Maybe[Webhook](tx, selectWebhooks+" WHERE environment_id = $1", environmentID)
	w.EnvironmentID = environmentID
	return w, err
}

// save stores the webhook, and makes its queued announcements due now. The transaction must have called Vault.Hold.
func (w Webhook) save(tx *db.Tx) error {
	err := tx.Exec(`INSERT INTO decision_webhooks (environment_id, url, testing, gone, app_origin, sealed) VALUES ($1, $2, $3, 0, $4, $5)
		ON CONFLICT (environment_id) DO UPDATE SET url = $2, testing = $3, gone = 0, app_origin = $4, sealed = $5`, w.EnvironmentID, w.URL, w.Testing, w.AppOrigin, w.Sealed)
	if err != nil {
		return err
	}
	if err := tx.Exec("UPDATE announcements SET next_at = $2 WHERE environment_id = $1 AND next_at > $2", w.EnvironmentID, tx.Now); err != nil {
		return err
	}
	return sendLater(tx, w.EnvironmentID)
}

// keyBytes is the length of a signing key.
const keyBytes = 32

// label ties a sealed key to its environment, so that it cannot be opened as another one's.
func (w Webhook) label() string { return "decision webhook " + w.EnvironmentID }

// newSecret replaces the signing key, and returns it in the format of Standard Webhooks.
func (w *Webhook) newSecret(v *vault.Vault) string {
	key := make([]byte, keyBytes)
	rand.Read(key)
	w.Sealed = v.Seal(w.label(), key)
	return "whsec_" + base64.StdEncoding.EncodeToString(key)
}

// Reseal re-encrypts every signing key under a new master key.
func Reseal(tx *db.Tx, from, to *vault.Vault) error {
	all, err := db.All[Webhook](tx, selectWebhooks)
	if err != nil {
		return err
	}
	for _, w := range all {
		key, err := from.Open(w.label(), w.Sealed)
		if err != nil {
			return err
		}
		if err := tx.Exec("UPDATE decision_webhooks SET sealed = $2 WHERE environment_id = $1", w.EnvironmentID, to.Seal(w.label(), key)); err != nil {
			return err
		}
	}
	return nil
}
