// Package runner carries out the firings in a session's inbox, one at a time and under the session's lease.
//
// A firing is one request to a session, such as a message, and the inbox is the queue of them. To settle
// a firing is to store how it ended. The lease lets one node at a time write to the session. The
// package sessions stores all of these.
//
// [Service.Wake] is the job that starts on a session (wake.go). run.go claims its lease and takes the next
// firing, perform.go hands that to an engine, and settle.go stores how it ended. The engine is
// built from a [SharedSetup], which sessions share while their environment stays the same.
package runner

import (
	"context"
	"crypto/sha256"
	"log/slog"
	"net/http"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"go.opentelemetry.io/otel/trace"

	"github.com/archmax/archmax/internal/base/together"
	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/meters"
	"github.com/archmax/archmax/internal/infra/vault"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/decisions"
	"github.com/archmax/archmax/internal/service/gate"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/machines"
	"github.com/archmax/archmax/internal/service/notifications"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/service/spend"
)

const cachedSetups = 128

// An Evaluator carries out the firing of an evaluation, which runs cases or a rehearsal and not a workflow's turn.
type Evaluator interface {
	Run(ctx context.Context, r *Run, f sessions.Firing) error
}

// A Designer gives the design agent, whose tools call services that are built on top of this one.
type Designer interface {
	LoadDesignAgent(ctx context.Context, r *Run, shared *SharedSetup, row sessions.Row, f sessions.Firing) (*engine.Executor, error)
}

// A Service is safe for concurrent use.
type Service struct {
	DB            *db.DB
	Blobs         blob.Blobs
	Vault         *vault.Vault
	Outbound      http.RoundTripper
	Log           *slog.Logger
	Now           func() time.Time
	Tracing       trace.TracerProvider
	Meters        *meters.Meters
	Node          *sessions.Node
	Content       *content.Service
	Kits          *kits.Service
	Gate          *gate.Service
	Decisions     *decisions.Service
	Notifications *notifications.Service
	Machines      *machines.Service
	Ledger        *spend.Ledger
	Evaluator     Evaluator
	Designer      Designer

	runs       *activeRuns
	shares     *shares
	setupReads *together.Reads[setupKey, *SharedSetup]
	setupsMu   *sync.Mutex
	setups     *lru.Cache[[sha256.Size]byte, *SharedSetup]
}

// New takes the exported fields. No session runs before Start.
func New(s Service) *Service {
	s.runs, s.shares = &activeRuns{byID: map[string]*activeSession{}}, newShares()
	s.setupReads = &together.Reads[setupKey, *SharedSetup]{}
	s.setupsMu = &sync.Mutex{}
	s.setups, _ = lru.NewWithEvict(cachedSetups, func(_ [sha256.Size]byte, shared *SharedSetup) { shared.Release() }) // it fails only if it has no size
	s.listen()
	return &s
}

// Close ends the connections to tool servers.
func (s *Service) Close() { s.setups.Purge() }
