package jobs

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"

	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/archmax/archmax/internal/infra/db"
)

// A driver is River's own, except for how a worker learns of a new job. River would use NOTIFY in the transaction that adds it,
// which makes PostgreSQL commit those one at a time and cannot pass a pooler. On SQLite it would poll a table.
type driver struct {
	riverdriver.Driver[*sql.Tx]
	listener listener
}

func newDriver(pool *sql.DB, postgres bool, l listener) riverdriver.Driver[*sql.Tx] {
	if postgres {
		return driver{riverdatabasesql.New(pool), l}
	}
	return driver{riversqlite.New(pool), l}
}

func (driver) SupportsListenNotify() bool { return false }
func (driver) SupportsListener() bool     { return true }

func (d driver) GetListener(*riverdriver.GetListenenerParams) riverdriver.Listener { return d.listener }

// A listener carries the names of the queues that this node has added jobs to. It has no connection to look after.
type listener chan string

// hear never blocks. If the channel is full, River is about to fetch anyway.
func (l listener) hear(notice db.Notice) {
	select {
	case l <- notice.Text:
	default:
	}
}

func (l listener) WaitForNotification(ctx context.Context) (*riverdriver.Notification, error) {
	select {
	case queue := <-l:
		return &riverdriver.Notification{Topic: "river_insert", Payload: fmt.Sprintf(`{"queue": %q}`, queue)}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (listener) Connect(context.Context) error          { return nil }
func (listener) Close(context.Context) error            { return nil }
func (listener) Ping(context.Context) error             { return nil }
func (listener) Listen(context.Context, string) error   { return nil }
func (listener) Unlisten(context.Context, string) error { return nil }
func (listener) Schema() string                         { return "" }
func (listener) SetAfterConnectExec(string)             {}

// Migrate brings River's tables up to date, once however many nodes start together.
func Migrate(ctx context.Context, d *db.DB) error {
	_, postgres := d.JobPool()
	migrator, err := rivermigrate.New(newDriver(nil, postgres, nil), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	// Some of the steps cannot share a transaction.
	for more := true; more && err == nil; {
		err = d.Write(ctx, func(tx *db.Tx) error {
			if _, err := tx.LockSchema(); err != nil {
				return err
			}
			ctx, raw, _ := tx.Unwrap()
			//nolint:staticcheck // Migrate would not run under the lock.
			done, err := migrator.MigrateTx(ctx, raw, rivermigrate.DirectionUp, &rivermigrate.MigrateOpts{MaxSteps: 1})
			more = err == nil && len(done.Versions) > 0
			return err
		})
	}
	if err != nil {
		return fmt.Errorf("the job queue's tables: %w", err)
	}
	return nil
}
