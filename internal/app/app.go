// Package app is one node of the server. It opens the data, builds the services
// and starts their background work. It has no rules of its own, and knows no HTTP.
package app

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"go.opentelemetry.io/otel/metric"
	nometrics "go.opentelemetry.io/otel/metric/noop"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/cluster"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/egress"
	"github.com/archmax/archmax/internal/infra/jobs"
	"github.com/archmax/archmax/internal/infra/meters"
	"github.com/archmax/archmax/internal/infra/vault"
	"github.com/archmax/archmax/internal/service/bulk"
	"github.com/archmax/archmax/internal/service/connections"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/decisions"
	"github.com/archmax/archmax/internal/service/editor"
	"github.com/archmax/archmax/internal/service/environments"
	"github.com/archmax/archmax/internal/service/evaluations"
	"github.com/archmax/archmax/internal/service/gate"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/insights"
	"github.com/archmax/archmax/internal/service/intake"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/machines"
	"github.com/archmax/archmax/internal/service/notifications"
	"github.com/archmax/archmax/internal/service/publishing"
	"github.com/archmax/archmax/internal/service/runner"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/service/spend"
	"github.com/archmax/archmax/internal/service/tenants"
)

// An App is safe for concurrent use. Each service imports only those that are listed before it.
type App struct {
	Identity      *identity.Service
	Content       *content.Service
	Spend         *spend.Service
	Kits          *kits.Service
	Notifications *notifications.Service
	Decisions     *decisions.Service
	Gate          *gate.Service
	Publishing    *publishing.Service
	Environments  *environments.Service
	Machines      *machines.Service
	Runner        *runner.Service
	Intake        *intake.Service
	Evaluations   *evaluations.Service
	Bulk          *bulk.Service
	Insights      *insights.Service
	Tenants       *tenants.Service
	Connections   *connections.Service
	Editor        *editor.Service

	Meters *meters.Meters

	config   Config
	db       *db.DB
	blobs    blob.Blobs
	vault    *vault.Vault
	outbound *http.Transport
	node     *sessions.Node
	jobs     *jobs.Worker
	ledger   *spend.Ledger
}

// Open migrates the database, and checks the master key and the bucket.
func Open(ctx context.Context, c Config) (*App, error) {
	a, err := connectTo(ctx, c)
	if err != nil {
		return nil, err
	}
	if err = a.db.Migrate(ctx); err == nil {
		err = jobs.Migrate(ctx, a.db)
	}
	if err == nil {
		err = a.db.Write(ctx, a.unlock)
	}
	if err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

// connectTo opens the data as it is, and leaves the vault locked.
func connectTo(ctx context.Context, c Config) (*App, error) {
	c.Log = cmp.Or(c.Log, slog.New(slog.DiscardHandler))
	c.Tracing = cmp.Or[trace.TracerProvider](c.Tracing, noop.NewTracerProvider())
	if c.MachineClock == nil {
		c.MachineClock = time.Now
	}
	clock := cluster.NewClock(c.MachineClock)
	if c.Now == nil {
		c.Now = clock.Now
	}
	store, err := c.openBlobs(ctx)
	if err != nil {
		return nil, err
	}
	database, err := c.openDatabase(ctx)
	if err != nil {
		return nil, err
	}
	a := &App{config: c, db: database, blobs: blob.Blobs{Store: store, DB: database}, vault: &vault.Vault{}, outbound: egress.Transport(c.AllowPrivateNetwork, c.Proxy)}
	a.node = sessions.NewNode(cluster.NewNode(database, clock), a.blobs)
	a.node.Share(db.Changed)
	a.jobs = jobs.NewWorker(database, a.node.ID, c.Log)
	if a.Meters, err = meters.New(cmp.Or[metric.MeterProvider](c.Metering, nometrics.NewMeterProvider()), a.measureWaits); err != nil {
		return nil, errors.Join(err, database.Close())
	}
	a.buildServices()
	a.handleJobs()
	return a, nil
}

// Close stops the machines that members started, and closes the data.
func (a *App) Close() error {
	a.Runner.Close()
	a.outbound.CloseIdleConnections()
	return errors.Join(a.Machines.Close(), a.db.Close())
}

// Ready reports whether the database answers, and the disks have room.
func (a *App) Ready(ctx context.Context) error {
	if err := a.db.Ping(ctx); err != nil {
		return err
	}
	return a.blobs.CheckRoom(ctx)
}

// Outbound makes calls under the rule about private addresses.
func (a *App) Outbound() http.RoundTripper { return a.outbound }
