package httpapi

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/archmax/archmax/internal/app"
	"github.com/archmax/archmax/internal/testenv"
)

const masterKey = "the master key of these tests, and of the fixture"

// tables gives every row of the database, sorted.
func (w *world) tables() string {
	d := w.database()
	defer d.Close()
	var dump bytes.Buffer
	_, err := d.Live(context.Background()).Dump(func(table string) (io.Writer, error) {
		if slices.Contains([]string{"index_queue", "session_index", "session_words", "session_days"}, table) {
			return io.Discard, nil // A job writes these in its own time.
		}
		return &dump, nil
	})
	check(w.t, err)
	heartbeat := func(row string) bool { return strings.HasPrefix(row, `["node-`) }
	return strings.Join(slices.DeleteFunc(slices.Sorted(strings.Lines(dump.String())), heartbeat), "")
}

func wantError(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got %v, want an error with %q", err, phrase)
	}
}

func withMasterKey(w *world) { w.config.MasterKey = masterKey }

func restoredFrom(backup string) func(*world) {
	return func(w *world) {
		_, err := app.Restore(context.Background(), w.config, backup)
		check(w.t, err)
	}
}

func TestABackupUnderLoadRestoresWholeIntoTheOtherDatabase(t *testing.T) {
	testenv.OnBothDatabases(t, func(t *testing.T, database string) {
		from, to, otherDatabase := []func(*world){withMasterKey}, []func(*world){withMasterKey, withS3}, testenv.Postgres(t)
		if database != "" {
			from, to, otherDatabase = to, from, ""
		}
		owner := newWorld(t, database, from...).withAgent()
		owner.mountArchive()
		owner.invite("member@example.com", "viewer")
		owner.publish(mainEnv, "empty", "")
		owner.fork("staging", "main")
		owner.want(201, newEnvironment, `{"name": "younger"}`)
		owner.want(200, "PATCH "+staging, `{"parent": "younger"}`)

		// Each round stores a file, then publishes its number.
		stop, rounds := make(chan struct{}), make(chan int, 1000)
		var load sync.WaitGroup
		load.Go(func() {
			for round := 0; ; round++ {
				owner.want(200, fmt.Sprintf("PUT %s/%04d", ledger, round), fmt.Sprint("round ", round))
				owner.want(200, "PUT "+ledger+"/latest", fmt.Sprint("latest ", round))
				owner.publish(mainEnv, "round", fmt.Sprint(round))
				check(t, owner.world.app.CleanUp(t.Context()))
				select {
				case rounds <- round:
				case <-stop:
					return
				}
			}
		})
		for range 4 {
			<-rounds
		}
		backup := filepath.Join(t.TempDir(), "backup.zip")
		_, err := app.Backup(t.Context(), owner.world.config, backup)
		close(stop)
		load.Wait()
		check(t, err)

		restored := newWorld(t, otherDatabase, append(to, restoredFrom(backup))...).user(owner.key)
		var last int
		_, _ = fmt.Sscan(restored.get(mainEnv+"/files/round?commit="+restored.get(mainEnv).text("commit")).body, &last)
		for round := range max(last, 3) + 1 {
			restored.get(fmt.Sprintf("%s/%04d", ledger, round)).equals(fmt.Sprint("round ", round))
		}
		restored.get(ledger + "/latest").has("latest ")
		restored.get(mainEnv+"/versions").is("items.0.number", fmt.Sprint(last+3))
		restored.get(mainEnv + "/mounts/archive/files/a.txt").equals("at in/a.txt")
		restored.get(staging).is("parent", "younger")
		restored.world.user("").want(200, "POST /auth/login", signIn("member@example.com", password))
		restored.publish(mainEnv, "after", "x")
		restored.clone().fsck()
	})
}

func TestABadRestoreLeavesTheDatabaseEmpty(t *testing.T) {
	testenv.OnBothDatabases(t, func(t *testing.T, database string) {
		source := newWorld(t, "", withMasterKey)
		source.withAgent().want(200, "PUT "+ledger+"/a", "the stored content")
		dir := t.TempDir()
		backup := filepath.Join(dir, "backup.zip")
		_, err := app.Backup(t.Context(), source.config, backup)
		check(t, err)
		_, err = app.Backup(t.Context(), source.config, backup)
		wantError(t, err, "exists")
		whole, _ := os.ReadFile(backup)

		restore := func(key string, content []byte) error {
			check(t, os.WriteFile(filepath.Join(dir, "try.zip"), content, 0o600))
			_, err := app.Restore(t.Context(), app.Config{Data: dir, Database: database, MasterKey: key}, filepath.Join(dir, "try.zip"))
			return err
		}
		var newer bytes.Buffer
		archive := zip.NewWriter(&newer)
		manifest, _ := archive.Create("manifest.json")
		fmt.Fprint(manifest, `{"format": 1, "schema": 999}`)
		archive.Close()

		wantError(t, restore("", whole), "ARCHMAX_MASTER_KEY")
		wantError(t, restore(masterKey+"?", whole), "is not the one")
		wantError(t, restore(masterKey, whole[:len(whole)/2]), "cannot be read as a backup")
		wantError(t, restore(masterKey, bytes.Replace(whole, []byte("stored content"), []byte("rotten content"), 1)), "blob")
		wantError(t, restore(masterKey, newer.Bytes()), "newer release")
		check(t, restore(masterKey, whole))
		wantError(t, restore(masterKey, whole), "not empty")
		if got := newWorld(t, database, withMasterKey, func(w *world) { w.config.Data = dir }).tables(); got != source.tables() {
			t.Errorf("the rows differ:\n%s", got)
		}
	})
}

func TestTheMasterKey(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		w := owner.world
		owner.mountArchive()
		const read = mainEnv + "/mounts/archive/files/a.txt"
		file := filepath.Join(w.config.Data, "master.key")
		old, _ := os.ReadFile(file)
		if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("the key file: %v, %v", info, err)
		}
		open := func(key string) (*app.App, error) {
			config := w.config
			config.MasterKey = key
			return app.Open(t.Context(), config)
		}
		_, err := open(masterKey)
		wantError(t, err, "ARCHMAX_MASTER_KEY: the master key is not the one")
		_, err = open("short")
		wantError(t, err, "at least 32")

		admin, err := open("")
		check(t, err)
		_, err = admin.RotateKey(t.Context(), "")
		check(t, err)
		check(t, admin.Close())
		_, err = open(string(old))
		wantError(t, err, "is not the one")
		owner.refused(503, "server.master_key", "PUT "+mainEnv+"/credentials/late", secret(""))
		owner.refused(503, "server.master_key", "GET "+read)

		// As if it had died before it moved the new key into place.
		check(t, os.Rename(file, file+".next"))
		check(t, os.WriteFile(file, old, 0o600))
		w.restart()
		owner.get(read).equals("at in/a.txt")

		check(t, os.Remove(file))
		_, err = open("")
		wantError(t, err, "master key that was not given")
	})
}

func TestMigrationsRunOnceAndNeverBackwards(t *testing.T) {
	testenv.OnBothDatabases(t, func(t *testing.T, database string) {
		config := app.Config{Data: t.TempDir(), Database: database}
		var nodes sync.WaitGroup
		for range 4 {
			nodes.Go(func() {
				p, err := app.Open(t.Context(), config)
				if err != nil {
					t.Error(err)
					return
				}
				p.Close()
			})
		}
		nodes.Wait()
		w := newWorld(t, database, func(w *world) { w.config.Data = config.Data })
		w.withAgent()
		before := w.tables()
		w.sql("INSERT INTO archmax_migrations (version) VALUES (999)")
		_, err := app.Open(t.Context(), config)
		wantError(t, err, "newer release")
		if w.sql("DELETE FROM archmax_migrations WHERE version = 999"); w.tables() != before {
			t.Error("it was touched")
		}
	})
}

func TestResettingAPassword(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		w, member := owner.world, owner.invite("member@example.com")
		w.sql("INSERT INTO password_attempts VALUES ('member@example.com 127.0.0.1', 5, 9000000000000000)")
		fresh, err := w.app.Identity.ResetPassword(t.Context(), "Member@example.com")
		check(t, err)
		member.inBrowser().want(401, "GET /me")
		w.user("").want(401, "POST /auth/login", signIn("member@example.com", password))
		w.user("").want(200, "POST /auth/login", signIn("member@example.com", fresh))
		_, err = w.app.Identity.ResetPassword(t.Context(), "nobody@example.com")
		wantError(t, err, "no user")
	})
}
