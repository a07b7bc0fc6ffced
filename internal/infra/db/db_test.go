package db_test

import (
	"errors"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/testenv"
)

func TestMain(m *testing.M) { testenv.RunAndCheckLeaks(m) }

func open(t *testing.T, url string) (d *db.DB) {
	var err error
	if url == "" {
		d, err = db.OpenSQLite(filepath.Join(t.TempDir(), "50% of?a#name.db"), time.Now)
	} else {
		d, err = db.OpenPostgres(t.Context(), url, time.Now)
	}
	if err == nil {
		t.Cleanup(func() { d.Close() })
		err = d.Write(t.Context(), func(tx *db.Tx) error { return tx.Exec("CREATE TABLE numbers (n BIGINT PRIMARY KEY)") })
	}
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestWritesThatShareACommitFailAlone(t *testing.T) {
	testenv.OnBothDatabases(t, func(t *testing.T, url string) {
		d := open(t, url)
		var writers sync.WaitGroup
		for n := range 90 {
			writers.Go(func() {
				err := d.Write(t.Context(), func(tx *db.Tx) error {
					if err := tx.Exec("INSERT INTO numbers VALUES ($1)", n); err != nil {
						return err
					}
					switch n % 3 {
					case 1:
						return errors.New("changed its mind")
					case 2:
						return tx.Exec("INSERT INTO numbers VALUES ($1)", n)
					}
					return nil
				})
				if stored, _ := d.Live(t.Context()).Has("SELECT 1 FROM numbers WHERE n = $1", n); stored != (n%3 == 0) || stored != (err == nil) {
					t.Errorf("%d: stored %t, with %v", n, stored, err)
				}
			})
		}
		writers.Wait()
	})
}

func TestAReadSeesOneMoment(t *testing.T) {
	testenv.OnBothDatabases(t, func(t *testing.T, url string) {
		d := open(t, url)
		count, err := db.Reading(t.Context(), d, func(tx *db.Tx) (int, error) {
			_, err := tx.Has("SELECT 1 FROM numbers")
			if err := errors.Join(err, d.Write(t.Context(), func(tx *db.Tx) error { return tx.Exec("INSERT INTO numbers VALUES (1)") })); err != nil {
				return 0, err
			}
			return db.Get[int](tx, "SELECT COUNT(*) FROM numbers")
		})
		if count != 0 || err != nil {
			t.Errorf("it saw %d rows: %v", count, err)
		}
	})
}

func TestRowsAreMappedByColumnName(t *testing.T) {
	type place struct{ Town string }
	type row struct {
		place
		Birth     place
		UserID    int
		Name      string `db:"full_name"`
		CreatedAt db.Time
		Unasked   string
	}
	testenv.OnBothDatabases(t, func(t *testing.T, url string) {
		tx := open(t, url).Live(t.Context())
		got, err := db.Get[row](tx, "SELECT 5 AS created_at, 'Ada' AS full_name, 'Bath' AS birth_town, 7 AS user_id, 'York' AS town")
		if want := (row{place{"York"}, place{"Bath"}, 7, "Ada", db.At(time.UnixMicro(5)), ""}); got != want || err != nil {
			t.Errorf("got %+v, want %+v: %v", got, want, err)
		}
		for query, column := range map[string]string{
			"SELECT 7 AS user_id, 1 AS shoe_size": "shoe_size",
			"SELECT 7 AS user_id, 8 AS user_id":   "user_id",
		} {
			if _, err := db.Get[row](tx, query); err == nil || !strings.Contains(err.Error(), column) {
				t.Errorf("%s: the error does not name %s: %v", query, column, err)
			}
		}
	})
}
