package folderstore

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestAPaddedJournalSurvivesAPowerCut(t *testing.T) {
	const synced, sector = 10, 512
	store := New(t.TempDir())
	var records []string
	for i := range synced + 3 {
		records = append(records, fmt.Sprintf(`"%d %s"`, i, strings.Repeat("x", 700)))
	}
	held, err := store.Hold(t.Context(), "s")
	must(t, err)
	path, durable := held.(*journal).path, []byte(nil)
	for i, record := range records {
		must(t, held.Append(t.Context(), []byte(record)))
		if i < synced {
			must(t, held.Sync(t.Context()))
			durable, err = os.ReadFile(path)
			must(t, err)
		}
	}
	cached, err := os.ReadFile(path)
	must(t, err)
	must(t, held.Release())
	_, whole := written(t, store, "s")
	if len(cached) != len(durable) || !bytes.Equal(whole, bytes.TrimRight(cached, string(rune(padByte)))) || len(whole) == len(cached) {
		t.Fatalf("the journal had %d bytes when synced, %d later, and %d when released", len(durable), len(cached), len(whole))
	}

	// Any of the sectors that were written since the last sync may have reached the disk.
	first, last := bytes.IndexByte(durable, padByte)/sector, len(whole)/sector
	for reached := range 1 << (last - first + 1) {
		found := bytes.Clone(durable)
		for i := first; i <= last; i++ {
			if reached>>(i-first)&1 == 1 {
				copy(found[i*sector:], cached[i*sector:][:sector])
			}
		}
		must(t, os.WriteFile(path, found, 0o600))
		got, _, err := store.Read(t.Context(), "s")
		if err != nil || len(got) < synced {
			t.Fatalf("with the sectors %b: %d records, %v", reached, len(got), err)
		}
		if _, after := written(t, store, "s", records[len(got):]...); len(got) < len(records) && !bytes.Equal(after, whole) {
			t.Fatalf("with the sectors %b: appending the rest gave %q", reached, after)
		}
	}

	for name, damage := range map[string][]byte{"a zeroed sector": make([]byte, sector), "one byte like padding": {padByte}} {
		found := bytes.Clone(cached)
		copy(found[2*sector:], damage)
		must(t, os.WriteFile(path, found, 0o600))
		if _, _, err := store.Read(t.Context(), "s"); err == nil || !strings.Contains(err.Error(), "is damaged") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
