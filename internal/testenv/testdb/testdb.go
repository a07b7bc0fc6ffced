// Package testdb gives a test its own migrated database, on SQLite and on PostgreSQL.
package testdb

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/jobs"
	"github.com/archmax/archmax/internal/testenv"
)

// Start is the time at which the clock of OnBoth begins.
var Start = time.Date(2030, time.March, 14, 12, 0, 0, 0, time.UTC)

// Open returns a migrated database that is closed when the test ends. An empty url means SQLite.
func Open(t testing.TB, url string, now func() time.Time) (d *db.DB) {
	t.Helper()
	var err error
	if url == "" {
		d, err = db.OpenSQLite(filepath.Join(t.TempDir(), "test.db"), now)
	} else {
		d, err = db.OpenPostgres(t.Context(), url, now)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { d.Close() })
	if err := errors.Join(d.Migrate(t.Context()), jobs.Migrate(t.Context(), d)); err != nil {
		t.Fatal(err)
	}
	return d
}

// The ids of the rows that AddEnvironment puts above an environment.
const (
	Organization = "organization"
	Agent        = "agent"
)

// AddEnvironment inserts an environment whose id, name and branch are all name, and whatever it must belong to.
func AddEnvironment(tx *db.Tx, name string) error {
	err := tx.Exec(`INSERT INTO organizations (id, slug, name) VALUES ('organization', 'test', 'Test') ON CONFLICT DO NOTHING;
		INSERT INTO users (id, email, name, password_hash, vouched) VALUES ('user', 'test@example.com', 'Test', '', 0) ON CONFLICT DO NOTHING;
		INSERT INTO projects (id, organization_id, slug, name, is_default) VALUES ('project', 'organization', 'test', 'Test', 1) ON CONFLICT DO NOTHING;
		INSERT INTO agents (id, organization_id, project_id, slug, name, kind, created_at)
			VALUES ('agent', 'organization', 'project', 'test', 'Test', 'agent', 0) ON CONFLICT DO NOTHING`)
	if err != nil {
		return err
	}
	return tx.Exec(`INSERT INTO environments (id, agent_id, name, branch, is_default, status, reason, recursion_limit, source_id, base_commit, created_by, created_at)
		VALUES ($1, 'agent', $1, $1, $2, 'ready', '', 100, '', '', 'user', 0)`, name, name == "main")
}

// A DB is one test's database. Its clock moves only when the test calls Pass.
type DB struct {
	*db.DB
	t       *testing.T
	elapsed atomic.Int64
}

// OnBoth runs a test on SQLite and on PostgreSQL, in parallel. Each database starts with the named environments.
func OnBoth(t *testing.T, test func(t *testing.T, d *DB), environments ...string) {
	testenv.OnBothDatabases(t, func(t *testing.T, url string) {
		d := &DB{t: t}
		d.DB = Open(t, url, func() time.Time { return Start.Add(time.Duration(d.elapsed.Load())) })
		d.Do(func(tx *db.Tx) {
			for _, name := range environments {
				Check(AddEnvironment(tx, name))
			}
		})
		test(t, d)
	})
}

// Pass moves the clock forward.
func (d *DB) Pass(duration time.Duration) { d.elapsed.Add(int64(duration)) }

// Do commits work, and ends the test if a Check or a Must inside it fails.
// work may run on another goroutine, so it must not call t.Fatal.
func (d *DB) Do(work func(tx *db.Tx)) {
	d.t.Helper()
	if err := d.try(work); err != nil {
		d.t.Fatal(err)
	}
}

// Refuses expects a Check or a Must inside work to fail with a problem that has the code. work is rolled back.
func (d *DB) Refuses(code string, work func(tx *db.Tx)) problem.Problem {
	d.t.Helper()
	err := d.try(work)
	refusal, ok := errors.AsType[*problem.Problem](err)
	if !ok || refusal.Code != code {
		d.t.Fatalf("got %v (%+v), want the problem %s", err, refusal, code)
	}
	return *refusal
}

// A failure is the panic that carries an error from Check or Must to try.
type failure struct{ err error }

func (d *DB) try(work func(*db.Tx)) error {
	return d.Write(d.t.Context(), func(tx *db.Tx) (err error) {
		defer func() {
			switch caught := recover().(type) {
			case nil:
			case failure:
				err = caught.err
			default:
				panic(caught)
			}
		}()
		work(tx)
		return nil
	})
}

// Check stops the work of Do or Refuses if err is not nil.
func Check(err error) { stopOn(err) }

// Must is like Check, for a call that also returns a value.
func Must[T any](value T, err error) T {
	stopOn(err)
	return value
}

func stopOn(err error) {
	if err != nil {
		_, file, line, _ := runtime.Caller(2)
		panic(failure{fmt.Errorf("%s:%d: %w", filepath.Base(file), line, err)})
	}
}
