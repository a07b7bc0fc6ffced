package decisions

import (
	"log/slog"
	"net/http"
	"time"

	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/vault"
	"github.com/archmax/archmax/internal/service/content"
)

// announceEvery is how often a node looks for announcements to send.
const announceEvery = 500 * time.Millisecond

// A Service is safe for concurrent use.
type Service struct {
	DB       *db.DB
	Blobs    blob.Blobs
	Vault    *vault.Vault
	Outbound http.RoundTripper
	Log      *slog.Logger
	Content  *content.Service
}
