// Package notifications tells people and programs that something needs them: in Slack, by e-mail or with a signed webhook.
//
// An environment has any number of [Channel]s. [Service.Notify] stores a [Notification] for each channel that wants an
// [Event], in the transaction in which the event happens. A [SendJob] then sends it, and tries again if that fails.
// Start reading at notify.go.
package notifications

import (
	"net/http"
	"sync"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/mail"
	"github.com/archmax/archmax/internal/infra/vault"
	"github.com/archmax/archmax/internal/service/content"
)

// A Service keeps channels and sends their notifications. It is safe for concurrent use.
type Service struct {
	DB       *db.DB
	Vault    *vault.Vault
	Outbound http.RoundTripper
	// Mail is nil if the server sends none.
	Mail    *mail.Server
	Content *content.Service

	// testRates has a *rate.Limiter for each organization's test messages.
	testRates sync.Map
}
