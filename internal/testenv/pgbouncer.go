package testenv

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
)

var pgBouncer struct {
	service
	once sync.Once
	port string
	err  error
}

// The login is retried soon, so that the pooler is back as soon as PostgreSQL is after CrashPostgres.
// Idle connections end soon, since each test leaves a pool behind and PostgreSQL takes only so many.
const pgBouncerConfig = `[databases]
* = host=127.0.0.1 port=%s user=archmax

[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = any
pool_mode = transaction
max_client_conn = 500
server_login_retry = 0.1
server_idle_timeout = 10
log_connections = 0
log_disconnections = 0
`

// PgBouncer gives the URL of an empty database behind a pooler in transaction mode, which the first call starts.
// It is a database and not a schema because the pooler refuses search_path in a URL.
func PgBouncer(t testing.TB) string {
	t.Helper()
	program := "/usr/sbin/pgbouncer" // Debian puts it where only root's PATH looks.
	if _, err := os.Stat(program); err != nil {
		program = Program(t, "pgbouncer", "apt-get install pgbouncer, or brew install pgbouncer")
	}
	database := createInPostgres(t, "DATABASE")
	pgBouncer.once.Do(func() { pgBouncer.err = startPgBouncer(program, FreePort(t)) })
	if pgBouncer.err != nil {
		t.Fatal(pgBouncer.err)
	}
	return databaseURL(pgBouncer.port, database)
}

func startPgBouncer(program, port string) error {
	asNobody, err := pgBouncer.makeUnprivilegedDir("archmax-pgbouncer")
	if err != nil {
		return err
	}
	config := filepath.Join(pgBouncer.dir, "pgbouncer.ini")
	if err := os.WriteFile(config, fmt.Appendf(nil, pgBouncerConfig, postgres.port, port), 0o644); err != nil {
		return err
	}
	pgBouncer.port = port
	return pgBouncer.start("KILL", append(asNobody, program, config), func() error {
		return runSQL(databaseURL(port, "postgres"), "SELECT 1")
	})
}
