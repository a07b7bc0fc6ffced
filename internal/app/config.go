package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/egress"
	"github.com/archmax/archmax/internal/infra/mail"
)

const (
	databaseFile  = "archmax.db"
	blobsFolder   = "blobs"
	sandboxFolder = "sandboxes"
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
	// Proxy carries outbound calls. Its zero value is none.
	Proxy egress.Proxy
	// Mail sends notifications and invitations, unless it is nil.
	Mail *mail.Server
	// SandboxRuntime is runc's binary, by default from PATH.
	SandboxRuntime string
	// NodeURL is where the other nodes reach this one.
	NodeURL string
	// Demo, if set, adds the example agent to the first organization.
	Demo *Demo
	// Log is silent if nil.
	Log *slog.Logger
	// Now is the time that the node goes by. If it is nil, that is MachineClock set to the database's time.
	Now func() time.Time
	// MachineClock is time.Now if nil.
	MachineClock func() time.Time
	// Tracing gets the sessions' spans, unless it is nil.
	Tracing trace.TracerProvider
	// Metering gets the metrics of sessions and models, unless it is nil.
	Metering metric.MeterProvider
}

// mailServer returns the mail server, reached under the address rule. An HTTP proxy does not carry mail.
func (c Config) mailServer() *mail.Server {
	if c.Mail == nil {
		return nil
	}
	server := *c.Mail
	server.Dial = egress.Transport(c.AllowPrivateNetwork, egress.Proxy{}).DialContext
	return &server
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

func (c Config) makeSandboxFolder() error {
	if err := c.makeDataFolder(); err != nil {
		return err
	}
	return os.MkdirAll(c.file(sandboxFolder), 0o700)
}
