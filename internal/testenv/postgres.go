package testenv

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
)

var postgres struct {
	service
	once sync.Once
	url  string
	err  error
}

// Postgres gives the URL of an empty schema, on a server that the first call starts.
func Postgres(t testing.TB) string {
	t.Helper()
	initdb := "initdb"
	if debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(debian) > 0 {
		initdb = debian[len(debian)-1]
	}
	initdb = Program(t, initdb, "apt-get install postgresql, or brew install postgresql")
	// No test cuts the power, so only a benchmark needs PostgreSQL to wait for the disk.
	_, benchmark := t.(*testing.B)
	postgres.once.Do(func() { postgres.err = startPostgres(initdb, FreePort(t), benchmark) })
	if postgres.err != nil {
		t.Fatal(postgres.err)
	}
	schema := "t" + strings.ToLower(rand.Text())
	if err := runSQL("CREATE SCHEMA " + schema); err != nil {
		t.Fatal(err)
	}
	return postgres.url + "&search_path=" + schema
}

// CrashPostgres kills one of the server's processes, upon which it drops every
// connection, restarts and recovers from its log. No other test may be using it.
func CrashPostgres() error {
	ctx := context.Background()
	connection, err := pgx.Connect(ctx, postgres.url)
	if err != nil {
		return err
	}
	defer connection.Close(ctx)
	backend, err := os.FindProcess(int(connection.PgConn().PID()))
	if err != nil {
		return err
	}
	return backend.Kill()
}

func startPostgres(initdb, port string, durable bool) (err error) {
	if postgres.dir, err = os.MkdirTemp("", "archmax-postgres"); err != nil {
		return err
	}
	var asNobody []string
	if os.Geteuid() == 0 { // which PostgreSQL refuses to be
		asNobody = []string{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"}
		if err := os.Chown(postgres.dir, 65534, 65534); err != nil {
			return err
		}
	}
	command := slices.Concat(asNobody, []string{initdb, "--no-sync", "--auth=trust", "--username=archmax", "--encoding=UTF8", "--locale=C", "data"})
	create := exec.Command(command[0], command[1:]...)
	create.Dir = postgres.dir
	if output, err := create.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, output)
	}
	postgres.url = "postgres://archmax@127.0.0.1:" + port + "/postgres?sslmode=disable"
	return postgres.start("QUIT", slices.Concat(asNobody, []string{
		filepath.Join(filepath.Dir(initdb), "postgres"), "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", "-N", "300",
		"-c", fmt.Sprint("fsync=", durable), "-c", fmt.Sprint("full_page_writes=", durable),
	}), func() error { return runSQL("SELECT 1") })
}

func runSQL(statement string) error {
	ctx := context.Background()
	connection, err := pgx.Connect(ctx, postgres.url)
	if err != nil {
		return err
	}
	defer connection.Close(ctx)
	_, err = connection.Exec(ctx, statement)
	return err
}
