// Package platform is what the server does, without HTTP. The packages below it
// each keep one concept in SQL; the use cases here join them in one transaction.
//
// A request narrows its way in: [Platform.Authenticate] gives a [Caller], which
// opens an [AgentScope] for one permission, which names an [EnvironmentScope].
package platform

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	lru "github.com/hashicorp/golang-lru/v2"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"
	"golang.org/x/time/rate"

	"github.com/archmax/archmax/internal/analysis/release"
	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/egress"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/infra/vault"
	"github.com/archmax/archmax/internal/platform/gates"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/spec/workflow"
)

const (
	databaseFile = "archmax.db"
	blobsFolder  = "blobs"

	tidyEvery         = 10 * time.Minute
	cachedWorkspaces  = 64
	cachedStages      = 128
	cachedSmallThings = 4096
)

// Config says where the data is.
type Config struct {
	// Data is the folder for what the next three leave out.
	Data string
	// Database is a postgres:// URL, and Blobs an s3:// one.
	Database, Blobs string
	MasterKey       string
	// AllowPrivateNetwork lets outbound calls reach private and loopback addresses.
	AllowPrivateNetwork bool
	// SandboxRuntime is runc's binary, by default from PATH.
	SandboxRuntime string
	// NodeURL is where the other nodes reach this one.
	NodeURL string
	// Demo, if set, adds the example agent to the first organization.
	Demo *Demo
	// Log is silent, and Now the real time, if nil.
	Log *slog.Logger
	Now func() time.Time
	// Tracing gets the sessions' spans, unless it is nil.
	Tracing trace.TracerProvider
}

// A Platform is one node. It is safe for concurrent use.
type Platform struct {
	config   Config
	db       *db.DB
	blobs    blob.Blobs
	vault    *vault.Vault
	outbound *http.Transport
	// These four are keyed by the hashes of what they were made from, so they never go stale.
	workspaces  *lru.Cache[string, *workspace.Workspace]
	workflows   *lru.Cache[string, *workflow.Workflow]
	connections *lru.Cache[git.Hash, []Connection]
	permissions *lru.Cache[string, release.PermissionDiff]
	staging     sync.Mutex
	stages      *lru.Cache[[sha256.Size]byte, *stage]
	hookRates   *lru.Cache[string, *rate.Limiter]
	issuers     *lru.Cache[string, *oidc.Provider]

	node       *sessions.Node
	runs       runs
	yard       yard
	background sync.WaitGroup
}

// Open migrates the database, and checks the master key and the bucket.
func Open(ctx context.Context, c Config) (*Platform, error) {
	p, err := connectTo(ctx, c)
	if err != nil {
		return nil, err
	}
	if err = p.db.Migrate(ctx); err == nil {
		err = p.db.Write(ctx, p.unlock)
	}
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

func connectTo(ctx context.Context, c Config) (p *Platform, err error) {
	c.Log = cmp.Or(c.Log, slog.New(slog.DiscardHandler))
	c.Tracing = cmp.Or[trace.TracerProvider](c.Tracing, noop.NewTracerProvider())
	if c.Now == nil {
		c.Now = time.Now
	}
	p = &Platform{config: c, outbound: egress.Transport(c.AllowPrivateNetwork)}
	// A cache fails only for no size.
	p.workspaces, _ = lru.New[string, *workspace.Workspace](cachedWorkspaces)
	p.workflows, _ = lru.New[string, *workflow.Workflow](2 * cachedStages)
	p.connections, _ = lru.New[git.Hash, []Connection](2 * cachedStages)
	p.permissions, _ = lru.New[string, release.PermissionDiff](cachedStages)
	p.stages, _ = lru.NewWithEvict(cachedStages, func(_ [sha256.Size]byte, st *stage) { st.leave() })
	p.hookRates, _ = lru.New[string, *rate.Limiter](cachedSmallThings)
	p.issuers, _ = lru.New[string, *oidc.Provider](cachedSmallThings)
	p.runs.attended, p.runs.perAgent, p.runs.byName = map[string]bool{}, map[string]int{}, map[[2]string]*run{}
	p.yard.life, p.yard.byHand = context.Background(), map[string]*handMachine{}
	if p.blobs.Store, err = c.openBlobs(ctx); err != nil {
		return nil, err
	}
	p.db, err = c.openDatabase(ctx)
	p.blobs.DB = p.db
	p.node = sessions.NewNode(p.blobs)
	return p, err
}

func (c Config) openBlobs(ctx context.Context) (blob.Store, error) {
	if c.Blobs == "" {
		return blob.Folder(filepath.Join(c.Data, blobsFolder)), nil
	}
	address, err := blob.ParseBucket(c.Blobs)
	if err != nil {
		return nil, err
	}
	bucket, err := blob.OpenBucket(address)
	if err != nil {
		return nil, err
	}
	return bucket, bucket.Check(ctx)
}

func (c Config) openDatabase(ctx context.Context) (*db.DB, error) {
	if c.Database == "" {
		if err := c.makeDataFolder(); err != nil {
			return nil, err
		}
		return db.OpenSQLite(filepath.Join(c.Data, databaseFile), c.Now)
	}
	if !strings.HasPrefix(c.Database, "postgres://") && !strings.HasPrefix(c.Database, "postgresql://") {
		return nil, errors.New("the database's URL starts with postgres://; leave it out for SQLite in the data folder")
	}
	return db.OpenPostgres(ctx, c.Database, c.Now)
}

func (c Config) makeDataFolder() error {
	if _, err := os.Stat(c.Data); err == nil {
		return nil
	}
	if err := os.MkdirAll(c.Data, 0o700); err != nil {
		return fmt.Errorf("data folder: %w", err)
	}
	// It will hold a key, and may well lie in someone's checkout.
	return os.WriteFile(filepath.Join(c.Data, ".gitignore"), []byte("*\n"), 0o600)
}

// CheckExists keeps a command that needs data from making an empty folder of a mistyped name.
func (c Config) CheckExists() error {
	if _, err := os.Stat(filepath.Join(c.Data, databaseFile)); c.Database == "" && err != nil {
		return fmt.Errorf("%s holds no archmax database; name the server's data with --data or --database", c.Data)
	}
	return nil
}

// Close waits for the work that requests left running.
func (p *Platform) Close() error {
	p.background.Wait()
	p.stages.Purge()
	p.outbound.CloseIdleConnections()
	return errors.Join(p.yard.close(), p.db.Close())
}

// Ready reports whether the database answers.
func (p *Platform) Ready(ctx context.Context) error { return p.db.Ping(ctx) }

// Outbound makes calls under the address rule.
func (p *Platform) Outbound() http.RoundTripper { return p.outbound }

// Run tidies up now and then, until ctx ends. Every node may.
func (p *Platform) Run(ctx context.Context) { p.every(ctx, tidyEvery, "tidying", p.Tidy) }

// Tidy finishes the environments that a dead node began, and deletes what has run out.
func (p *Platform) Tidy(ctx context.Context) error {
	return errors.Join(p.resumeProvisioning(ctx), p.db.Write(ctx, access.Sweep), p.db.Write(ctx, sandboxes.Sweep), p.db.Write(ctx, gates.Sweep),
		p.db.Write(ctx, sessions.SweepChecks), p.host().Prune(ctx, sandboxes.LayerLifetime), p.blobs.Collect(ctx))
}
