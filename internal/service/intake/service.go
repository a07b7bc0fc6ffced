// Package intake accepts firings: webhooks, schedules, chats, and the API's messages and decisions.
// It checks a firing, and stores it in its session's inbox together with the job that wakes the session.
// So a sender that was told "accepted" can rely on it, whatever crashes afterwards.
// It also manages the deployed triggers, and deletes sessions.
//
// A firing is one request to a session, such as a message. Start reading at webhook.go or
// start.go, which make a firingPlan, and then accept.go, which stores it.
package intake

import (
	"log/slog"
	"net/http"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/time/rate"

	"github.com/archmax/archmax/internal/base/together"
	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/vault"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/runner"
)

const (
	cachedPerWebhook = 4096
	cachedBacklogs   = 16384
)

// A Service is safe for concurrent use.
type Service struct {
	DB       *db.DB
	Blobs    blob.Blobs
	Vault    *vault.Vault
	Outbound http.RoundTripper
	Log      *slog.Logger
	Now      func() time.Time
	Content  *content.Service
	Runner   *runner.Service

	// hookRates has a limiter for each webhook, and issuers the OIDC providers that guard some.
	hookRates  *lru.Cache[string, *rate.Limiter]
	issuers    *lru.Cache[string, *oidc.Provider]
	backlogs   *backlogs
	deliveries *deliveryLog
	openings   *db.Group[*opening]
	targets    *together.Reads[targetKey, target]
}

// New takes the exported fields, and adds the caches.
func New(s Service) *Service {
	// A cache fails only if it has no size.
	s.hookRates, _ = lru.New[string, *rate.Limiter](cachedPerWebhook)
	s.issuers, _ = lru.New[string, *oidc.Provider](cachedPerWebhook)
	s.backlogs, s.targets = &backlogs{}, &together.Reads[targetKey, target]{}
	s.backlogs.counted, _ = simplelru.NewLRU[backlog, allowance](cachedBacklogs, nil)
	s.deliveries = &deliveryLog{}
	s.openings = db.NewGroup(s.DB, s.storeOpenings)
	return &s
}
