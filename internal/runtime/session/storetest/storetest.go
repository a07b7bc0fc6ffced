// Package storetest is the suite that every session.Store must pass.
package storetest

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/archmax/archmax/internal/runtime/session"
)

// Run tests a store. Each call of fresh makes empty storage, and returns a
// function that connects to it as another process would.
func Run(t *testing.T, fresh func(t *testing.T) (connect func() session.Store)) {
	for name, test := range map[string]func(suite){
		"records come back in order":         suite.recordsComeBackInOrder,
		"a session starts with a record":     suite.aSessionStartsWithARecord,
		"a session has one holder":           suite.aSessionHasOneHolder,
		"racing holders lose nothing":        suite.racingHoldersLoseNothing,
		"readers do not disturb a holder":    suite.readersDoNotDisturbAHolder,
		"similar ids are different sessions": suite.similarIDsAreDifferentSessions,
		"files belong to one session":        suite.filesBelongToOneSession,
		"delete leaves nothing behind":       suite.deleteLeavesNothingBehind,
		"a spec is written once":             suite.aSpecIsWrittenOnce,

		"a reservation is exact and whole":      suite.aReservationIsExactAndWhole,
		"a reservation counts and returns once": suite.aReservationCountsAndReturnsOnce,
		"totals are kept apart":                 suite.totalsAreKeptApart,
		"any text can be counted by":            suite.anyTextCanBeCountedBy,
		"racing sessions never pass a total":    suite.racingSessionsNeverPassATotal,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(suite{T: t, connect: fresh(t)})
		})
	}
}

type suite struct {
	*testing.T
	connect func() session.Store
}

func (s suite) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s suite) wantErr(what string, err, want error) {
	s.Helper()
	if !errors.Is(err, want) {
		s.Fatalf("%s: got %v, want %v", what, err, want)
	}
}

func (s suite) hold(id string) session.Journal {
	s.Helper()
	journal, err := s.connect().Hold(s.Context(), id)
	s.must(err)
	return journal
}

func (s suite) write(id string, records ...string) {
	s.Helper()
	journal := s.hold(id)
	for _, record := range records {
		s.must(journal.Append(s.Context(), []byte(record)))
	}
	s.must(journal.Sync(s.Context()))
	s.must(journal.Release())
}

func (s suite) wantRecords(id string, wantHeld bool, want ...string) {
	s.Helper()
	records, held, err := s.connect().Read(s.Context(), id)
	s.must(err)
	if got := texts(records); !slices.Equal(got, want) || held != wantHeld {
		s.Fatalf("%q has %.80q and held=%v, want %.80q and held=%v", id, got, held, want, wantHeld)
	}
}

func (s suite) wantIDs(want ...string) {
	s.Helper()
	ids, err := s.connect().List(s.Context())
	s.must(err)
	if !slices.Equal(ids, want) {
		s.Fatalf("listed %q, want %q", ids, want)
	}
}

func texts(records [][]byte) []string {
	var all []string
	for _, record := range records {
		all = append(all, string(record))
	}
	return all
}

func (s suite) recordsComeBackInOrder() {
	first := []string{`{"z": 9007199254740993,"a":"ü\u0000\n"}`, `"` + strings.Repeat("x", 1<<20) + `"`}
	s.write("s", first...)
	journal := s.hold("s")
	if !slices.Equal(texts(journal.Records()), first) {
		s.Fatal("a later holder got other records")
	}
	s.must(journal.Append(s.Context(), []byte(`3`)))
	s.wantRecords("s", true, append(first, `3`)...)
	s.must(journal.Release())
	s.wantRecords("s", false, append(first, `3`)...)
}

func (s suite) aSessionStartsWithARecord() {
	s.wantIDs()
	journal := s.hold("s")
	_, _, err := s.connect().Read(s.Context(), "s")
	s.wantErr("reading while it is held", err, session.ErrNotFound)
	s.wantIDs()
	s.must(journal.Release())
	s.wantErr("deleting", s.connect().Delete(s.Context(), "s"), session.ErrNotFound)
	s.wantIDs()
}

func (s suite) aSessionHasOneHolder() {
	s.write("s", `1`)
	journal := s.hold("s")
	_, err := s.connect().Hold(s.Context(), "s")
	s.wantErr("a second hold", err, session.ErrBusy)
	s.wantErr("deleting", s.connect().Delete(s.Context(), "s"), session.ErrBusy)
	s.write("other", `1`)
	s.must(journal.Release())
	s.write("s", `2`)
	s.wantRecords("s", false, `1`, `2`)
}

func (s suite) racingHoldersLoseNothing() {
	var holders, appended atomic.Int64
	var racers sync.WaitGroup
	for range 4 {
		racers.Go(func() {
			store := s.connect()
			for round := 0; round < 20; {
				journal, err := store.Hold(s.Context(), "s")
				if errors.Is(err, session.ErrBusy) {
					continue
				}
				if err != nil {
					s.Error(err)
					return
				}
				if holders.Add(1) != 1 {
					s.Error("two held the session at once")
				}
				// The first rounds store nothing, so the session is made and unmade.
				if round++; round > 10 {
					err = journal.Append(s.Context(), fmt.Append(nil, len(journal.Records())))
					appended.Add(1)
				}
				holders.Add(-1)
				if err := errors.Join(err, journal.Release()); err != nil {
					s.Error(err)
				}
			}
		})
	}
	racers.Wait()
	want := make([]string, appended.Load())
	for i := range want {
		want[i] = fmt.Sprint(i)
	}
	s.wantRecords("s", false, want...)
}

func (s suite) readersDoNotDisturbAHolder() {
	s.write("s", `0`)
	var reader sync.WaitGroup
	defer reader.Wait()
	reader.Go(func() {
		for range 300 {
			if _, _, err := s.connect().Read(s.Context(), "s"); err != nil {
				s.Error(err)
			}
		}
	})
	for range 30 {
		s.write("s", `1`)
	}
}

func (s suite) similarIDsAreDifferentSessions() {
	long := strings.Repeat("é/", 85)
	ids := []string{"a", "a/b", `a\b`, "a%2Fb", "a~1", "a.", "a ", ".", "con", "o'neil; --", "会話", long + "x", long + "y"}
	for _, id := range ids {
		s.write(id, fmt.Sprintf("%q", id))
	}
	for _, id := range ids {
		s.wantRecords(id, false, fmt.Sprintf("%q", id))
	}
	s.wantIDs(slices.Sorted(slices.Values(ids))...)
}

func (s suite) writeFile(id, name, content string, replace bool) error {
	journal := s.hold(id)
	_, err := journal.Files().WriteFile(name, strings.NewReader(content), replace)
	s.must(journal.Release())
	return err
}

func (s suite) readFile(id, name string) (string, error) {
	journal := s.hold(id)
	data, err := fs.ReadFile(journal.Files(), name)
	s.must(journal.Release())
	return string(data), err
}

func (s suite) filesBelongToOneSession() {
	// A turn's files are placed before its first record.
	s.must(s.writeFile("a", "notes/day.txt", "first\x00\r\n", false))
	s.write("a", `1`)
	s.wantErr("a taken name", s.writeFile("a", "notes/day.txt", "second", false), fs.ErrExist)
	if text, err := s.readFile("a", "notes/day.txt"); text != "first\x00\r\n" {
		s.Fatalf("read %q, %v", text, err)
	}
	_, err := s.readFile("b", "notes/day.txt")
	s.wantErr("another session's file", err, fs.ErrNotExist)
	_, err = s.readFile("a/notes", "day.txt")
	s.wantErr("a session whose id looks like a path", err, fs.ErrNotExist)

	s.must(s.writeFile("a", "notes/day.txt", "third", true))
	journal := s.hold("a")
	entries, err := fs.ReadDir(journal.Files(), "notes")
	s.must(err)
	if len(entries) != 1 || entries[0].Name() != "day.txt" {
		s.Fatalf("listed %v", entries)
	}
	if info, err := fs.Stat(journal.Files(), "notes/day.txt"); err != nil || info.Size() != int64(len("third")) {
		s.Fatalf("stat gave %v, %v", info, err)
	}
	s.must(journal.Files().Remove("notes/day.txt"))
	s.wantErr("removing twice", journal.Files().Remove("notes/day.txt"), fs.ErrNotExist)
	s.must(journal.Release())
}

func (s suite) deleteLeavesNothingBehind() {
	s.write("a", `1`)
	s.write("b", `1`)
	s.must(s.writeFile("a", "notes/day.txt", "x", false))
	s.must(s.connect().Delete(s.Context(), "a"))
	s.wantIDs("b")
	s.write("a", `2`)
	s.wantRecords("a", false, `2`)
	_, err := s.readFile("a", "notes/day.txt")
	s.wantErr("the old session's file", err, fs.ErrNotExist)
}

func (s suite) aSpecIsWrittenOnce() {
	for _, hash := range []string{"0a1b", "../0a1b", ""} {
		_, err := s.connect().Spec(s.Context(), hash)
		s.wantErr("an unknown hash", err, session.ErrNotFound)
	}
	s.must(s.connect().SaveSpec(s.Context(), "0a1b", []byte(`{"first":1}`)))
	s.must(s.connect().SaveSpec(s.Context(), "0a1b", []byte(`{"second":2}`)))
	if spec, err := s.connect().Spec(s.Context(), "0a1b"); string(spec) != `{"first":1}` {
		s.Fatalf("got %s, %v", spec, err)
	}
	s.wantIDs()
}
