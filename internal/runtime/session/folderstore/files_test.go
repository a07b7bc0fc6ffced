package folderstore

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/runtime/session"
)

func hold(t *testing.T, dir string) session.Journal {
	t.Helper()
	j, err := New(dir).Hold(t.Context(), "s")
	must(t, err)
	t.Cleanup(func() { _ = j.Release() })
	return j
}

func put(t *testing.T, j session.Journal, name, content string) {
	t.Helper()
	must(t, j.Append(t.Context(), []byte(`"a call"`)))
	_, err := j.Files().WriteFile(name, strings.NewReader(content), true)
	must(t, err)
}

// cloned is the store as a holder that died now would leave it.
func cloned(t *testing.T, dir string) string {
	t.Helper()
	clone := t.TempDir()
	must(t, os.CopyFS(clone, os.DirFS(dir)))
	return clone
}

func wantFiles(t *testing.T, j session.Journal, want map[string]string) {
	t.Helper()
	for name, content := range want {
		if got, err := fs.ReadFile(j.Files(), name); string(got) != content || (err != nil) != (content == "") {
			t.Errorf("%s holds %.40q, %v; want %.40q", name, got, err, content)
		}
	}
}

func TestFilesThatAPowerCutLostArePutBack(t *testing.T) {
	dir := t.TempDir()
	j := hold(t, dir)
	want := map[string]string{"a/missing.txt": "one", "empty.txt": "two", "zeros.bin": "\xff\x00\n"}
	for name, content := range want {
		put(t, j, name, content)
	}
	after := cloned(t, dir)
	must(t, os.RemoveAll(filepath.Join(after, "s/a")))
	must(t, os.WriteFile(filepath.Join(after, "s/empty.txt"), nil, 0o644))
	must(t, os.WriteFile(filepath.Join(after, "s/zeros.bin"), make([]byte, 3), 0o644))

	j = hold(t, after)
	wantFiles(t, j, want)
	if len(j.Records()) != len(want) {
		t.Errorf("the records are %q", j.Records())
	}
}

func TestACopyUndoesNoLaterChange(t *testing.T) {
	dir, large := t.TempDir(), strings.Repeat("x", maxCopyBytes+1)
	j := hold(t, dir)
	put(t, j, "edited", "second thoughts")
	put(t, j, "edited", "second")
	put(t, j, "grown", "small")
	put(t, j, "grown", large)
	put(t, j, "large", large)
	put(t, j, "removed", "soon gone")
	must(t, j.Files().Remove("removed"))
	put(t, j, "by hand", "the agent's")

	after := cloned(t, dir)
	must(t, os.WriteFile(filepath.Join(after, "s/by hand"), []byte("a person's"), 0o644))
	j = hold(t, after)
	wantFiles(t, j, map[string]string{"edited": "second", "grown": large, "large": large, "removed": "", "by hand": "a person's"})
	must(t, j.Release())
	must(t, os.Remove(filepath.Join(after, "s/by hand")))
	wantFiles(t, hold(t, after), map[string]string{"by hand": ""})
}

func TestAJournalOfFormat1GoesOnInTheCurrentFormat(t *testing.T) {
	dir := t.TempDir()
	path, _ := written(t, New(dir), "s", `1`)
	old := appendLine(appendLine(nil, []byte(`{"journal":1,"session":"s"}`)), []byte(`1`))
	must(t, os.WriteFile(path, old, 0o600))
	j := hold(t, dir)
	put(t, j, "note", "text")
	after := cloned(t, dir)
	must(t, os.Remove(filepath.Join(after, "s/note")))
	j = hold(t, after)
	wantFiles(t, j, map[string]string{"note": "text"})
	if got := string(bytes.Join(j.Records(), []byte(" "))); got != `1 "a call"` {
		t.Errorf("the records are %s", got)
	}
}

// The folder is what a power cut left, and must never be regenerated.
func TestAJournalOfFormat2Opens(t *testing.T) {
	j := hold(t, cloned(t, "testdata/v2"))
	wantFiles(t, j, map[string]string{"scratchpad/plan.txt": "revised", "scratchpad/lost.txt": "only in the journal"})
	if len(j.Records()) != 3 {
		t.Errorf("the records are %q", j.Records())
	}
}
