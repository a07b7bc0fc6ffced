// Package machines runs sandboxes on this node. A bake builds a snapshot from a sandbox's settings, and machines start
// from that snapshot.
//
// Start with [Service.Boot], which starts every machine. The runner calls it for a session, and manual.go calls it for
// a member who wants to try a sandbox. A request names its sandbox with a [SandboxRef].
package machines

import (
	"context"
	"log/slog"
	"net/http"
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

// A Service bakes snapshots and runs machines. It is safe for concurrent use.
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
	// SandboxRuntime is the path of runc. If it is empty, runc is looked up in PATH.
	SandboxRuntime string
	// AllowPrivateNetwork lets machines that have a network reach private addresses.
	AllowPrivateNetwork bool

	manager *sandboxManager
}

// New returns a copy of s that is ready to use. Fill in the exported fields of s first. New touches no file.
func New(s Service) *Service {
	s.manager = &sandboxManager{manual: map[string]*manualMachine{}}
	return &s
}

// Start removes the machines that an earlier run of this node left behind.
func (s *Service) Start(ctx context.Context) error {
	s.host()
	return s.DB.Write(ctx, func(tx *db.Tx) error { return sandboxes.Succeed(tx, s.NodeURL) })
}

// Close stops the machines that members started. The layers of sessions' machines stay on disk for the next start.
func (s *Service) Close() error { return s.manager.close() }

// RemoveOldLayers deletes from disk the layers that no machine has used for [sandboxes.LayerLifetime].
func (s *Service) RemoveOldLayers(ctx context.Context) error {
	return s.host().Prune(ctx, sandboxes.LayerLifetime)
}
