// Package machines runs sandboxes on this node. It bakes a sandbox's settings into a snapshot,
// and starts machines from that, for a session or for a member who wants to try it.
package machines

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/vault"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/gate"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
	"github.com/archmax/archmax/internal/service/sessions"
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
	Kits     *kits.Service
	Gate     *gate.Service
	// Node is this node, and NodeURL is where the other nodes reach it.
	Node    *sessions.Node
	NodeURL string
	// Folder is where machines keep their files. MakeFolder creates it.
	Folder     string
	MakeFolder func() error
	// SandboxRuntime is runc's binary, by default from PATH.
	SandboxRuntime string
	// AllowPrivateNetwork lets machines that have a network reach private addresses.
	AllowPrivateNetwork bool
	// Background has the bakes, which the node waits for when it closes.
	Background *sync.WaitGroup

	manager *sandboxManager
}

// New takes the exported fields. It touches no file before a machine is needed.
func New(s Service) *Service {
	s.manager = &sandboxManager{life: context.Background(), manual: map[string]*manualMachine{}}
	return &s
}

// Close stops the machines that members started. It leaves the layers of sessions' machines, for the next start.
func (s *Service) Close() error { return s.manager.close() }

// RemoveOldLayers frees the disk of layers that no machine has used for long.
func (s *Service) RemoveOldLayers(ctx context.Context) error {
	return s.host().Prune(ctx, sandboxes.LayerLifetime)
}
