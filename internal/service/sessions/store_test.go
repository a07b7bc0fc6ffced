package sessions_test

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/cluster"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/runtime/session/storetest"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/testenv"
	"github.com/archmax/archmax/internal/testenv/testdb"
)

func TestMain(m *testing.M) { testenv.RunAndCheckLeaks(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fresh gives a way to make nodes on an empty environment.
func fresh(t *testing.T, database string, now func() time.Time) func() sessions.Store {
	if database != "" {
		database = testenv.Postgres(t)
	}
	d := testdb.Open(t, database, now)
	must(t, d.Write(t.Context(), func(tx *db.Tx) error { return testdb.AddEnvironment(tx, "main") }))
	blobs := blob.Blobs{DB: d, Store: blob.Folder(t.TempDir())}
	return func() sessions.Store {
		node := sessions.NewNode(cluster.NewNode(d, cluster.NewClock(time.Now)), blobs)
		must(t, node.Beat(t.Context()))
		return sessions.Store{Node: node, Place: sessions.Place{OrganizationID: testdb.Organization, AgentID: testdb.Agent, EnvironmentID: "main"}}
	}
}

func stopped() time.Time { return time.Unix(1e9, 0) }

func TestTheStore(t *testing.T) {
	testenv.OnBothDatabases(t, func(t *testing.T, database string) {
		storetest.Run(t, func(t *testing.T) func() session.Store {
			connect := fresh(t, database, stopped)
			return func() session.Store { return connect() }
		})
	})
}

func TestAHolderThatLostItsLeaseCanWriteNothing(t *testing.T) {
	testenv.OnBothDatabases(t, func(t *testing.T, database string) {
		connect := fresh(t, database, stopped)
		first := connect()
		paused, err := first.Hold(t.Context(), "s")
		must(t, err)
		must(t, paused.Append(t.Context(), []byte("1")))
		must(t, first.Node.Leave(t.Context()))
		next, err := connect().Hold(t.Context(), "s")
		must(t, err)

		_, _ = paused.Files().WriteFile("a", strings.NewReader("late"), true) // It waits for the next write.
		written := paused.Sync(t.Context())
		if _, err := fs.Stat(next.Files(), "a"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("the late file: %v", err)
		}
		key := session.TotalKey{Workflow: "work", Limit: "calls", Period: "2001-09-09"}
		reserved := session.Reserve(t.Context(), paused, session.Reservation{ID: "late", Charges: []session.Charge{{TotalKey: key, Amount: "1", Max: "1"}}})
		if totals, err := first.Totals(t.Context(), key, 1); len(totals) > 0 || err != nil {
			t.Errorf("the total stands at %v: %v", totals, err)
		}
		for _, err := range []error{written, reserved, paused.Append(t.Context(), []byte("2")), paused.Sync(t.Context()), paused.Release()} {
			if !errors.Is(err, sessions.ErrLost) {
				t.Errorf("got %v", err)
			}
		}
		must(t, next.Append(t.Context(), []byte("3")))
		if records, held, _ := connect().Read(t.Context(), "s"); fmt.Sprintf("%s", records) != "[1 3]" || !held {
			t.Errorf("%s, held %t", records, held)
		}
	})
}

func TestASmallFileIsStoredWithTheNextRecordOrBeforeAnEffect(t *testing.T) {
	testenv.OnBothDatabases(t, func(t *testing.T, database string) {
		for id, next := range map[string]func(session.Journal) error{
			"record": func(j session.Journal) error { return j.Append(t.Context(), []byte("2")) },
			"effect": func(j session.Journal) error { return j.Sync(t.Context()) },
		} {
			connect := fresh(t, database, stopped)
			first := connect()
			killed, err := first.Hold(t.Context(), id)
			must(t, err)
			must(t, killed.Append(t.Context(), []byte("1")))
			for _, path := range []string{"a", "b"} {
				_, err = killed.Files().WriteFile(path, strings.NewReader(path), false)
				must(t, err)
			}
			if _, err := killed.Files().WriteFile("b", strings.NewReader("again"), false); !errors.Is(err, fs.ErrExist) {
				t.Errorf("writing over a queued file: %v", err)
			}
			must(t, next(killed))
			must(t, first.Node.Leave(t.Context()))
			recovered, err := connect().Hold(t.Context(), id)
			must(t, err)
			for _, path := range []string{"a", "b"} {
				if data, err := fs.ReadFile(recovered.Files(), path); string(data) != path {
					t.Errorf("after the %s, %s has %q: %v", id, path, data, err)
				}
			}
		}
	})
}

func TestALeaseDoesNotRunOutByANodesOwnClock(t *testing.T) {
	testenv.OnBothDatabases(t, func(t *testing.T, database string) {
		now := stopped()
		connect := fresh(t, database, func() time.Time { return now })
		held, err := connect().Hold(t.Context(), "s")
		must(t, err)
		now = time.Now().Add(time.Hour)
		ahead := connect()
		must(t, ahead.Node.FreeDeadLeases(t.Context()))
		if _, err := ahead.Hold(t.Context(), "s"); !errors.Is(err, session.ErrBusy) {
			t.Errorf("a node whose clock is ahead got %v", err)
		}
		must(t, held.Append(t.Context(), []byte("1")))
	})
}

func TestASessionsFilesAreAFileSystem(t *testing.T) {
	t.Parallel()
	journal, err := fresh(t, "", stopped)().Hold(t.Context(), "s")
	must(t, err)
	paths := []string{"a.md", "a/b", "a/c/d", "a0", "large"}
	for _, path := range paths {
		_, err := journal.Files().WriteFile(path, strings.NewReader(strings.Repeat("x", map[bool]int{true: 70_000, false: 3}[path == "large"])), false)
		must(t, err)
	}
	must(t, fstest.TestFS(journal.Files(), paths...))
	_, err = journal.Files().WriteFile("a0", strings.NewReader("longer"), true)
	must(t, errors.Join(err, journal.Files().Remove("a.md")))
	if info, err := fs.Stat(journal.Files(), "a0"); err != nil || info.Size() != 6 {
		t.Errorf("a replaced file: %v, %v", info, err)
	}
	if _, err := fs.Stat(journal.Files(), "a.md"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a removed file: %v", err)
	}
	for i := range 300 { // more than a page, and than is remembered
		_, err := journal.Files().WriteFile(fmt.Sprint("a/c/", i), strings.NewReader(""), false)
		must(t, err)
	}
	for dir, want := range map[string]int{".": 3, "a": 2, "a/c": 301} {
		if entries, err := fs.ReadDir(journal.Files(), dir); len(entries) != want {
			t.Errorf("%s has %d entries: %v", dir, len(entries), err)
		}
	}
}

func TestAHeartbeatEndsTheTransactionsOfAPausedNode(t *testing.T) {
	t.Parallel()
	address := testenv.Postgres(t) + "&idle_in_transaction_session_timeout=1h&lock_timeout=30s"
	connect := func() (*db.DB, *sessions.Node) {
		d, err := db.OpenPostgres(t.Context(), address, time.Now)
		must(t, err)
		t.Cleanup(func() { d.Close() })
		must(t, d.Migrate(t.Context()))
		node := sessions.NewNode(cluster.NewNode(d, cluster.NewClock(time.Now)), blob.Blobs{DB: d})
		must(t, node.Beat(t.Context()))
		return d, node
	}
	pausedDB, paused := connect()
	otherDB, other := connect()
	err := pausedDB.Write(t.Context(), func(held *db.Tx) error {
		must(t, held.LockName("ledger"))
		must(t, other.Beat(t.Context()))
		must(t, held.Exec("SELECT 1")) // a node that is alive is left alone
		must(t, otherDB.Write(t.Context(), func(tx *db.Tx) error { return tx.Exec("UPDATE nodes SET expires_at = 0 WHERE id = $1", paused.ID) }))
		must(t, other.Beat(t.Context()))
		must(t, otherDB.Write(t.Context(), func(tx *db.Tx) error { return tx.LockName("ledger") }))
		return nil
	})
	if err == nil {
		t.Error("the paused node could still commit")
	}
}

func TestAQueuedRecordIsStoredBeforeAllThatFollowsIt(t *testing.T) {
	large := strings.Repeat("x", 100<<10)
	testenv.OnBothDatabases(t, func(t *testing.T, database string) {
		connect := fresh(t, database, stopped)
		for id, next := range map[string]func(session.Journal) error{
			"record": func(j session.Journal) error { return j.Append(t.Context(), []byte("3")) },
			"effect": func(j session.Journal) error { return j.Sync(t.Context()) },
			"large-file": func(j session.Journal) error {
				_, err := j.Files().WriteFile("a", strings.NewReader(large), false)
				return err
			},
			"small-file": func(j session.Journal) error {
				_, written := j.Files().WriteFile("a", strings.NewReader("small"), false)
				_, err := fs.ReadFile(j.Files(), "a")
				return errors.Join(written, err)
			},
		} {
			first := connect()
			killed, err := first.Hold(t.Context(), id)
			must(t, err)
			for _, record := range []string{"1", "2"} {
				must(t, killed.(session.QueueingJournal).Queue([]byte(record)))
			}
			must(t, next(killed))
			must(t, first.Node.Leave(t.Context()))
			recovered, err := connect().Hold(t.Context(), id)
			must(t, err)
			want := "[1 2]"
			if id == "record" {
				want = "[1 2 3]"
			}
			if got := fmt.Sprintf("%s", recovered.Records()); got != want {
				t.Errorf("after the %s, the records are %s, want %s", id, got, want)
			}
		}
	})
}
