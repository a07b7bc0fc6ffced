package httpapi

import (
	"bytes"
	"context"
	"log/slog"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/app"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/testenv"
)

const (
	// Every secret in these tests holds this word, and every answer and log is searched for it.
	secretMark = "s3cr3t"
	password   = "my " + secretMark + " password"

	billing = "/agents/billing"
	mainEnv = billing + "/environments/main"
	staging = billing + "/environments/staging"
)

func TestMain(m *testing.M) {
	os.Setenv("AWS_ACCESS_KEY_ID", testenv.S3KeyID)
	os.Setenv("AWS_SECRET_ACCESS_KEY", testenv.S3Secret)
	testenv.RunAndCheckLeaks(m)
}

// A world is a running server, on a clock that a test can move on.
type world struct {
	t       testing.TB
	config  app.Config
	options Options
	app     *app.App
	server  *Server
	url     string
	// beginStop is the signal, and stop waits.
	beginStop, stop func()
	ahead           atomic.Int64
	log             lockedBuffer
	// expectFaults lets the log have errors.
	expectFaults bool
}

type lockedBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(data)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func check(t interface{ Fatal(...any) }, err error) {
	if helper, ok := t.(interface{ Helper() }); ok {
		helper.Helper()
	}
	if err != nil {
		t.Fatal(err)
	}
}

func newWorld(t testing.TB, database string, adjust ...func(*world)) *world {
	w := &world{t: t, config: app.Config{Data: t.TempDir(), Database: database, AllowPrivateNetwork: true}}
	w.config.SandboxRuntime = "runc-that-is-missing" // so that no test pulls a preset by accident
	w.config.Now = func() time.Time { return time.Now().Add(time.Duration(w.ahead.Load())) }
	w.config.Log = slog.New(slog.NewJSONHandler(&w.log, nil))
	w.options.Log = w.config.Log
	for _, change := range adjust {
		change(w)
	}
	w.start()
	t.Cleanup(func() {
		w.stop()
		for line := range strings.Lines(w.log.String()) {
			if strings.Contains(line, secretMark) || strings.Contains(line, "amx_") || strings.Contains(line, `"ERROR"`) && !w.expectFaults {
				t.Errorf("in the log: %s", line)
			}
		}
	})
	return w
}

func (w *world) start() {
	var err error
	listening := httptest.NewUnstartedServer(nil)
	w.config.NodeURL = "http://" + listening.Listener.Addr().String()
	w.app, err = app.Open(context.Background(), w.config)
	check(w.t, err)
	w.server, err = New(w.app, w.options)
	check(w.t, err)
	ctx, stop := context.WithCancel(context.Background())
	handOver, err := w.app.Start(ctx)
	check(w.t, err)
	w.beginStop = stop
	listening.Config.Handler = w.server
	listening.Start()
	w.url, w.stop = listening.URL, sync.OnceFunc(func() {
		stop()
		handOver()
		listening.Close()
		check(w.t, w.app.Close())
	})
}

func (w *world) restart() {
	w.stop()
	w.start()
}

// pass moves the clock on, and starts the jobs that this makes due.
func (w *world) pass(d time.Duration) {
	w.ahead.Add(int64(d))
	_ = w.app.CatchUp(context.Background()) // the server may be stopped, and then catches up as it starts
}

func withS3(w *world) {
	endpoint, prefix := testenv.S3(w.t)
	w.config.Blobs = "s3://" + testenv.S3Bucket + "/" + prefix + "?endpoint=" + endpoint
}

// database opens the data behind the server's back.
func (w *world) database() (d *db.DB) {
	var err error
	if w.config.Database == "" {
		d, err = db.OpenSQLite(w.config.Data+"/archmax.db", w.config.Now)
	} else {
		d, err = db.OpenPostgres(context.Background(), w.config.Database, w.config.Now)
	}
	check(w.t, err)
	return d
}

func (w *world) sql(statement string, args ...any) {
	w.t.Helper()
	d := w.database()
	defer d.Close()
	check(w.t, d.Write(context.Background(), func(tx *db.Tx) error { return tx.Exec(statement, args...) }))
}

func (w *world) count(table string) int {
	d := w.database()
	defer d.Close()
	n, err := db.Get[int](d.Live(context.Background()), "SELECT COUNT(*) FROM "+table)
	check(w.t, err)
	return n
}

// found gives the owner of a new organization.
func (w *world) found(organization, email string) *user {
	key, err := w.app.Identity.Init(context.Background(), organization, email)
	check(w.t, err)
	return w.user(key)
}

// withAgent gives the owner of the organization acme, which has the agent billing.
func (w *world) withAgent() *user {
	owner := w.found("Acme", "owner@example.com")
	owner.want(201, "POST /agents", `{"name": "Billing"}`)
	return owner
}

// onBoth runs a test as that owner, on SQLite and on PostgreSQL.
func onBoth(t *testing.T, test func(t *testing.T, owner *user)) {
	testenv.OnBothDatabases(t, func(t *testing.T, database string) { test(t, newWorld(t, database).withAgent()) })
}

// onBothSizes is onBoth with the blobs in S3 beside PostgreSQL.
func onBothSizes(t *testing.T, test func(t *testing.T, owner *user)) {
	testenv.OnBothDatabases(t, func(t *testing.T, database string) {
		if database == "" {
			test(t, newWorld(t, database).withAgent())
		} else {
			test(t, newWorld(t, database, withS3).withAgent())
		}
	})
}
