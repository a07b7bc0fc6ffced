package folderstore

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/runtime/session/storetest"
)

func TestStore(t *testing.T) {
	storetest.Run(t, func(t *testing.T) func() session.Store {
		dir := filepath.Join(t.TempDir(), "sessions")
		return func() session.Store { return New(dir) }
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// written appends records to session id, and returns its journal's path and bytes.
func written(t *testing.T, store *Store, id string, records ...string) (string, []byte) {
	t.Helper()
	j, err := store.Hold(t.Context(), id)
	must(t, err)
	for _, record := range records {
		must(t, j.Append(t.Context(), []byte(record)))
	}
	must(t, j.Release())
	path := filepath.Join(store.checkpoints(folderName(id)), journalFile)
	data, err := os.ReadFile(path)
	must(t, err)
	return path, data
}

func TestAJournalTornAtAnyByteKeepsItsWholeRecords(t *testing.T) {
	store := New(t.TempDir())
	records := []string{`{"a":1}`, `{"b":2}`, `{"c":3}`}
	path, whole := written(t, store, "s", records...)
	for size := range len(whole) {
		// A power cut can also leave zeros where the rest should have been.
		torn := append(whole[:size:size], make([]byte, size%2*40)...)
		must(t, os.WriteFile(path, torn, 0o600))
		kept := max(0, bytes.Count(torn, []byte("\n"))-1)

		got, _, err := store.Read(t.Context(), "s")
		if len(got) != kept || (kept == 0) != errors.Is(err, session.ErrNotFound) {
			t.Fatalf("cut at %d: read %q, %v; want %d records", size, got, err, kept)
		}
		if ids, err := store.List(t.Context()); err != nil || len(ids) != min(kept, 1) {
			t.Fatalf("cut at %d: listed %q, %v", size, ids, err)
		}
		if _, after := written(t, store, "s"); !bytes.Equal(after, torn) {
			t.Fatalf("cut at %d: reading and holding changed the file", size)
		}
		if _, after := written(t, store, "s", records[kept:]...); !bytes.Equal(after, whole) {
			t.Fatalf("cut at %d: appending the rest gave %q", size, after)
		}
	}
}

func TestDamageBeforeTheTailIsNamedAndLeftAlone(t *testing.T) {
	store := New(t.TempDir())
	written(t, store, "sound", `1`)
	path, whole := written(t, store, "s", `"one"`, `"two"`, `"three"`)
	damaged := bytes.Replace(whole, []byte("two"), []byte("twp"), 1)
	must(t, os.WriteFile(path, damaged, 0o600))

	_, _, readErr := store.Read(t.Context(), "s")
	_, holdErr := store.Hold(t.Context(), "s")
	for _, err := range []error{readErr, holdErr} {
		if err == nil || !strings.Contains(err.Error(), path+": line 3 is damaged") {
			t.Errorf("got %v", err)
		}
	}
	if after, _ := os.ReadFile(path); !bytes.Equal(after, damaged) {
		t.Error("the file was changed")
	}
	must(t, store.Delete(t.Context(), "s"))
	if ids, err := store.List(t.Context()); err != nil || !slices.Equal(ids, []string{"sound"}) {
		t.Errorf("listed %q, %v", ids, err)
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	store := New(t.TempDir())
	path, _ := written(t, store, "s", `1`)
	must(t, os.WriteFile(path, appendLine(appendLine(nil, []byte(`{"journal":3,"session":"s"}`)), []byte(`1`)), 0o600))
	if _, err := store.Hold(t.Context(), "s"); err == nil || !strings.Contains(err.Error(), "newer archmax") {
		t.Fatalf("got %v", err)
	}
}

func TestAFolderUnderAnotherNameIsNotThatSession(t *testing.T) {
	store := New(t.TempDir())
	written(t, store, "Quay", `1`)
	must(t, os.Rename(filepath.Join(store.dir, "Quay"), filepath.Join(store.dir, "quay")))
	_, err := store.Hold(t.Context(), "quay")
	if !errors.Is(err, errOtherSession) || !errors.Is(store.Delete(t.Context(), "quay"), errOtherSession) {
		t.Fatalf("got %v", err)
	}
}

func TestAHoldThatStoresNothingLeavesNoFolder(t *testing.T) {
	store := New(t.TempDir())
	j, err := store.Hold(t.Context(), "s")
	must(t, err)
	must(t, j.Release())
	if entries, _ := os.ReadDir(store.dir); len(entries) > 0 {
		t.Fatalf("left %v", entries)
	}
}

func TestFolderNames(t *testing.T) {
	for id, want := range map[string]string{
		"order-17": "order-17", "a@b.example~2": "a@b.example~2", "a/b": "a%2Fb", "50%": "50%25",
		".": "%2E", "x:y?": "x%3Ay%3F", "end ": "end%20", "_specs": "%5Fspecs",
	} {
		if got := folderName(id); got != want {
			t.Errorf("folderName(%q) = %q, want %q", id, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	head := appendLine(nil, []byte(`{"journal":1,"session":"s"}`))
	f.Add(appendLine(head, []byte(`{"v":1}`)))
	f.Add(append(head, "0000"...))
	f.Fuzz(func(t *testing.T, data []byte) {
		sound, err := parse(data)
		if err != nil || sound.size == 0 {
			return
		}
		grown, err := parse(appendLine(data[:sound.size:sound.size], []byte(`"next"`)))
		if err != nil || len(grown.records) != len(sound.records)+1 {
			t.Fatalf("appending to %d sound records gave %d, %v", len(sound.records), len(grown.records), err)
		}
	})
}
