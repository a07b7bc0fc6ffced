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
	port string
	url  string
	err  error
}

// Postgres gives the URL of an empty schema, on a server that the first call starts.
func Postgres(t testing.TB) string {
	t.Helper()
	schema := createInPostgres(t, "SCHEMA")
	return postgres.url + "&search_path=" + schema
}

// createInPostgres makes a schema or a database, and gives its name.
func createInPostgres(t testing.TB, kind string) string {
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
	name := "t" + strings.ToLower(rand.Text())
	if err := runSQL(postgres.url, "CREATE "+kind+" "+name); err != nil {
		t.Fatal(err)
	}
	return name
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

func startPostgres(initdb, port string, durable bool) error {
	asNobody, err := postgres.makeUnprivilegedDir("archmax-postgres")
	if err != nil {
		return err
	}
	command := slices.Concat(asNobody, []string{initdb, "--no-sync", "--auth=trust", "--username=archmax", "--encoding=UTF8", "--locale=C", "data"})
	create := exec.Command(command[0], command[1:]...)
	create.Dir = postgres.dir
	if output, err := create.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, output)
	}
	postgres.port, postgres.url = port, databaseURL(port, "postgres")
	return postgres.start("QUIT", slices.Concat(asNobody, []string{
		filepath.Join(filepath.Dir(initdb), "postgres"), "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", "-N", "300",
		"-c", fmt.Sprint("fsync=", durable), "-c", fmt.Sprint("full_page_writes=", durable),
	}), func() error { return runSQL(postgres.url, "SELECT 1") })
}

func databaseURL(port, name string) string {
	return "postgres://archmax@127.0.0.1:" + port + "/" + name + "?sslmode=disable"
}

func runSQL(url, statement string) error {
	ctx := context.Background()
	connection, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer connection.Close(ctx)
	_, err = connection.Exec(ctx, statement)
	return err
}
