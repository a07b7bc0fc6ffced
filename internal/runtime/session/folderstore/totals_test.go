package folderstore

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/runtime/session"
)

func TestStoredTotalsOpenWholeOrNotAtAll(t *testing.T) {
	stored, err := os.ReadFile("testdata/totals-v1")
	if err != nil {
		t.Fatal(err)
	}
	key := session.TotalKey{Workflow: "notes", Limit: "8204b6c8725da9a7a651e946", Period: "2026-12-31"}
	for want, content := range map[string][]byte{
		"[{scratchpad/a.md 0.3}] <nil>": stored,
		"is damaged":                    bytes.Replace(stored, []byte("0.3"), []byte("0.1"), 1),
		"restore it from a backup":      {},
		"written by a newer archmax":    appendLine(nil, []byte(`{"totals":2}`)),
	} {
		dir := filepath.Join(t.TempDir(), totalsDir)
		if err := errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(filepath.Join(dir, totalsFile), content, 0o600)); err != nil {
			t.Fatal(err)
		}
		totals, err := New(filepath.Dir(dir)).Totals(t.Context(), key, 9)
		if got := fmt.Sprint(totals, err); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
