package db_test

import (
	"context"
	"testing"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/testenv"
)

func TestWritesOnPostgresHaveTimeoutsUnlessTheURLSetsThem(t *testing.T) {
	t.Parallel()
	for url, want := range map[string]string{testenv.Postgres(t): "30s 20s", testenv.Postgres(t) + "&lock_timeout=90000": "90s 20s", testenv.PgBouncer(t): "30s 20s"} {
		got, err := db.Writing(t.Context(), open(t, url), func(tx *db.Tx) (string, error) {
			return db.Get[string](tx, "SELECT current_setting('lock_timeout') || ' ' || current_setting('idle_in_transaction_session_timeout')")
		})
		if got != want {
			t.Errorf("with %q they are %q, want %q: %v", url, got, want, err)
		}
	}
}

func TestTheHeartbeatAndReadsGoOnWhileAllWritesAreStuck(t *testing.T) {
	t.Parallel()
	const writers = 8
	d := open(t, testenv.Postgres(t))
	began := make(chan struct{})
	for range writers {
		go func() {
			_ = d.Write(context.Background(), func(*db.Tx) error {
				began <- struct{}{}
				<-t.Context().Done()
				return context.Canceled
			})
		}()
		<-began
	}
	if err := d.Urgently(t.Context(), func(tx *db.Tx) error { return tx.Exec("INSERT INTO numbers VALUES (1)") }); err != nil {
		t.Fatal(err)
	}
	if n, err := db.Get[int](d.Live(t.Context()), "SELECT n FROM numbers"); n != 1 {
		t.Errorf("read %d: %v", n, err)
	}
}
