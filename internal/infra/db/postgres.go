package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// Each kind of work has its own connections, so that it goes on while writes wait for a lock.
const (
	postgresReaders = 8
	postgresWriters = 8
	postgresGroups  = 3
	postgresJobs    = 3
)

// The settings are statements whose argument says whether they last for one transaction only.
const (
	// writeSettings bound how long a stuck write holds its locks, and how long others wait for them. A
	// limit that the URL, the role or the database sets stands. Reads have none: a backup is one long read.
	writeSettings = `SELECT set_config(name, wanted, $1) FROM (VALUES ('idle_in_transaction_session_timeout', '20s'), ('lock_timeout', '30s'))
	AS settings (name, wanted) WHERE current_setting(name) = '0'`

	// With groupSettings a group soon gives up on a lock, so that only the member who needs it waits. A group finds
	// every row by its key, and a plan that was made while a table was small must not go on scanning it.
	groupSettings = `SELECT set_config(name, wanted, $1) FROM (VALUES ('idle_in_transaction_session_timeout', '20s'), ('lock_timeout', '250ms'),
	('enable_seqscan', 'off'), ('enable_hashjoin', 'off'), ('enable_mergejoin', 'off'), ('jit', 'off'), ('plan_cache_mode', 'force_generic_plan'))
	AS settings (name, wanted)`
)

// A server is what a DB has only on PostgreSQL.
type server struct {
	config                       *pgx.ConnConfig
	writes, groups, jobs, urgent *sql.DB
	client                       string
	// pooled means that a pooler such as PgBouncer is in between. Each transaction may then get
	// another connection, so prepared statements, settings and LISTEN do not last.
	pooled bool
}

// OpenPostgres takes a postgres:// URL, which no error repeats.
func OpenPostgres(ctx context.Context, address string, now func() time.Time) (*DB, error) {
	config, err := pgx.ParseConfig(address)
	if err != nil {
		return nil, errors.New("the database's URL is malformed; write postgres://user:password@host:5432/name, with special characters percent-encoded")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 10 * time.Second
	}
	s := &server{config: config, client: "archmax " + NewID()}
	config.RuntimeParams["application_name"] = s.client
	if s.pooled, err = behindPooler(ctx, config); err != nil {
		return nil, err
	}
	if s.pooled {
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
		// A connection may still be listening for another of the pooler's clients.
		config.OnNotification = func(*pgconn.PgConn, *pgconn.Notification) {}
	}
	s.writes, s.groups = s.openPool(postgresWriters, writeSettings), s.openPool(postgresGroups, groupSettings)
	s.jobs, s.urgent = s.openPool(postgresJobs, writeSettings), s.openPool(1, writeSettings)
	return &DB{pool: s.openPool(postgresReaders, ""), server: s, now: now}, nil
}

// behindPooler relies on a pooler greeting its client with a process id of its own making, since no one server process is the client's.
func behindPooler(ctx context.Context, config *pgx.ConnConfig) (bool, error) {
	connection, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return false, err
	}
	defer connection.Close(ctx)
	var process uint32
	if err := connection.QueryRow(ctx, "SELECT pg_backend_pid()", pgx.QueryExecModeExec).Scan(&process); err != nil {
		return false, fmt.Errorf("the database does not answer: %w", err)
	}
	return process != connection.PgConn().PID(), nil
}

func (s *server) openPool(size int, settings string) *sql.DB {
	pool := stdlib.OpenDB(*s.config, stdlib.OptionAfterConnect(func(ctx context.Context, connection *pgx.Conn) (err error) {
		useSizedArrays(connection.TypeMap())
		if settings != "" && !s.pooled {
			_, err = connection.Exec(ctx, settings, false)
		}
		return err
	}))
	pool.SetMaxOpenConns(size)
	pool.SetMaxIdleConns(size)
	return pool
}

// withSettings starts work with the settings, if its connection cannot keep them.
func (s *server) withSettings(settings string, work func(*Tx) error) func(*Tx) error {
	if !s.pooled {
		return work
	}
	return func(tx *Tx) error {
		if _, err := tx.run.ExecContext(tx.ctx, settings, true); err != nil {
			return err
		}
		return work(tx)
	}
}

func (s *server) close() error {
	return errors.Join(s.writes.Close(), s.groups.Close(), s.jobs.Close(), s.urgent.Close())
}

// Client is the name by which PostgreSQL knows this DB's connections. It is empty on SQLite.
func (d *DB) Client() string {
	if !d.postgres() {
		return ""
	}
	return d.server.client
}

// EndTransactionsOf rolls back the writes that another client has under way. The timeouts
// alone would let each of a paused client's queued writes take the lock and idle in turn.
func (t *Tx) EndTransactionsOf(client string) error {
	if !t.postgres || client == "" {
		return nil
	}
	return t.Exec(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity
		WHERE application_name = $1 AND usename = current_user AND xact_start IS NOT NULL AND pid <> pg_backend_pid()`, client)
}
