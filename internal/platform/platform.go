// Package platform is what the server does, without HTTP. The packages below it
// each keep one concept in SQL; the use cases here join them in one transaction.
//
// A request narrows its way in: [Platform.Authenticate] gives a [Caller], which
// opens an [AgentScope] for one permission, which names an [EnvironmentScope].
package platform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/archmax/archmax/internal/platform/access"
	"github.com/archmax/archmax/internal/platform/blob"
	"github.com/archmax/archmax/internal/platform/db"
	"github.com/archmax/archmax/internal/platform/egress"
	"github.com/archmax/archmax/internal/platform/vault"
	"github.com/archmax/archmax/internal/workspace"
)

const (
	databaseFile = "archmax.db"
	blobsFolder  = "blobs"

	tidyEvery        = 10 * time.Minute
	cachedWorkspaces = 64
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
	// Log is silent, and Now the real time, if nil.
	Log *slog.Logger
	Now func() time.Time
}

// A Platform is one node. It is safe for concurrent use.
type Platform struct {
	config   Config
	db       *db.DB
	blobs    blob.Blobs
	vault    *vault.Vault
	outbound *http.Transport
	// workspaces saves reading every skill for each publish.
	workspaces *lru.Cache[string, *workspace.Workspace]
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
	if c.Now == nil {
		c.Now = time.Now
	}
	p = &Platform{config: c, outbound: egress.Transport(c.AllowPrivateNetwork)}
	p.workspaces, _ = lru.New[string, *workspace.Workspace](cachedWorkspaces) // it fails only for no size
	if p.blobs.Store, err = c.openBlobs(ctx); err != nil {
		return nil, err
	}
	p.db, err = c.openDatabase(ctx)
	p.blobs.DB = p.db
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
	p.outbound.CloseIdleConnections()
	return p.db.Close()
}

// Ready reports whether the database answers.
func (p *Platform) Ready(ctx context.Context) error { return p.db.Ping(ctx) }

// Outbound makes calls under the address rule.
func (p *Platform) Outbound() http.RoundTripper { return p.outbound }

// Run tidies up now and then, until ctx ends. Every node may.
func (p *Platform) Run(ctx context.Context) {
	ticker := time.NewTicker(tidyEvery)
	defer ticker.Stop()
	for {
		if err := p.Tidy(ctx); err != nil && ctx.Err() == nil {
			p.config.Log.Error("tidying failed", "error", err)
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

// Tidy finishes the environments that a dead node began, and deletes what has run out.
func (p *Platform) Tidy(ctx context.Context) error {
	return errors.Join(p.resumeProvisioning(ctx), p.db.Write(ctx, access.Sweep), p.blobs.Collect(ctx))
}
