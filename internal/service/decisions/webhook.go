package decisions

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/vault"
)

const keyBytes = 32

// A Webhook is where an environment announces its decisions.
type Webhook struct {
	URL     string `json:"url,omitempty" doc:"There is none until it is set."`
	Testing bool   `json:"testing" doc:"Testing sessions are announced too."`
	Gone    bool   `json:"gone,omitempty" doc:"The receiver answered 410, so nothing is sent until the webhook is saved again."`
	// AppOrigin is where the person who saved it reached the server.
	AppOrigin     string `json:"-"`
	EnvironmentID string `json:"-"`
	Sealed        []byte `json:"-"`
}

const selectWebhooks = "SELECT url, testing, gone, app_origin, environment_id, sealed FROM decision_webhooks"

func (w Webhook) label() string { return "decision webhook " + w.EnvironmentID }

// WebhookOf returns an environment's webhook. Its URL is empty if none is set.
func WebhookOf(tx *db.Tx, environmentID string) (Webhook, error) {
	w, _, err := db.Maybe[Webhook](tx, selectWebhooks+" WHERE environment_id = $1", environmentID)
	w.EnvironmentID = environmentID
	return w, err
}

// NewSecret replaces the signing key, and returns it in the format of Standard Webhooks.
func (w *Webhook) NewSecret(v *vault.Vault) string {
	key := make([]byte, keyBytes)
	rand.Read(key)
	w.Sealed = v.Seal(w.label(), key)
	return "whsec_" + base64.StdEncoding.EncodeToString(key)
}

// Save stores the webhook, and makes its queued announcements due now. The transaction must have called Vault.Hold.
func (w Webhook) Save(tx *db.Tx) error {
	err := tx.Exec(`INSERT INTO decision_webhooks (environment_id, url, testing, gone, app_origin, sealed) VALUES ($1, $2, $3, 0, $4, $5)
		ON CONFLICT (environment_id) DO UPDATE SET url = $2, testing = $3, gone = 0, app_origin = $4, sealed = $5`, w.EnvironmentID, w.URL, w.Testing, w.AppOrigin, w.Sealed)
	if err != nil {
		return err
	}
	return tx.Exec("UPDATE announcements SET next_at = $2 WHERE environment_id = $1 AND next_at > $2", w.EnvironmentID, tx.Now)
}

// DeleteWebhook deletes an environment's webhook and its announcements.
func DeleteWebhook(tx *db.Tx, environmentID string) error {
	return tx.Change(problem.NotFound("webhook", "for decisions"), "DELETE FROM decision_webhooks WHERE environment_id = $1", environmentID)
}

// Reseal re-encrypts every signing key under a new master key.
func Reseal(tx *db.Tx, from, to *vault.Vault) error {
	all, err := db.All[Webhook](tx, selectWebhooks)
	for i := 0; i < len(all) && err == nil; i++ {
		w := all[i]
		var key []byte
		if key, err = from.Open(w.label(), w.Sealed); err == nil {
			err = tx.Exec("UPDATE decision_webhooks SET sealed = $2 WHERE environment_id = $1", w.EnvironmentID, to.Seal(w.label(), key))
		}
	}
	return err
}

// signature computes the symmetric signature of Standard Webhooks 1.0.
func signature(key []byte, id, timestamp string, body []byte) string {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(id + "." + timestamp + "."))
	mac.Write(body)
	return "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}
