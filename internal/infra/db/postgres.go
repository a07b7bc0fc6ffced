package db

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// Reads have their own connections, so that they go on while writes wait for a lock.
const (
	postgresReaders = 8
	postgresWriters = 12
)

// writeTimeouts bound how long a stuck write holds its locks, and how long others wait for them. A
// limit that the URL, the role or the database sets stands. Reads have none: a backup is one long read.
const writeTimeouts = `SELECT set_config(name, wanted, false) FROM (VALUES ('idle_in_transaction_session_timeout', '20s'), ('lock_timeout', '30s'))
	AS timeouts (name, wanted) WHERE current_setting(name) = '0'`

// OpenPostgres takes a postgres:// URL, which no error repeats.
func OpenPostgres(ctx context.Context, address string, now func() time.Time) (*DB, error) {
	config, err := pgx.ParseConfig(address)
	if err != nil {
		return nil, errors.New("the database's URL is malformed; write postgres://user:password@host:5432/name, with special characters percent-encoded")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 10 * time.Second
	}
	d := &DB{client: "archmax " + NewID(), now: now}
	config.RuntimeParams["application_name"] = d.client
	// A pooler would refuse the timeouts as parameters of the connection.
	withTimeouts := stdlib.OptionAfterConnect(func(ctx context.Context, connection *pgx.Conn) error {
		_, err := connection.Exec(ctx, writeTimeouts)
		return err
	})
	d.pool, d.writes, d.urgent = openPool(config, postgresReaders), openPool(config, postgresWriters, withTimeouts), openPool(config, 1, withTimeouts)
	if err := d.pool.PingContext(ctx); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

func openPool(config *pgx.ConnConfig, size int, options ...stdlib.OptionOpenDB) *sql.DB {
	pool := stdlib.OpenDB(*config, options...)
	pool.SetMaxOpenConns(size)
	pool.SetMaxIdleConns(size)
	return pool
}

// Client is the name by which PostgreSQL knows this DB's connections. It is empty on SQLite.
func (d *DB) Client() string { return d.client }

// EndTransactionsOf rolls back the writes that another client has under way. The timeouts
// alone would let each of a paused client's queued writes take the lock and idle in turn.
func (t *Tx) EndTransactionsOf(client string) error {
	if !t.postgres || client == "" {
		return nil
	}
	return t.Exec(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity
		WHERE application_name = $1 AND usename = current_user AND xact_start IS NOT NULL AND pid <> pg_backend_pid()`, client)
}
