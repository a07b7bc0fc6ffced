package workspace_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/base/folder"
	"github.com/archmax/archmax/internal/runtime/workspace"
)

type memory struct {
	known map[string]string
	age   time.Duration
}

func (m *memory) Known(path string) string   { return m.known[path] }
func (m *memory) Learn(path, version string) { m.known[path] = version }
func (m *memory) Age() time.Duration         { return m.age }

// sharing gives a session of a host of its own, which began an hour ago and mounts dir as ledger.
func sharing(t *testing.T, dir string) *fixture {
	f := newFixture(t, files{"scratchpad/mine.txt": "mine"}, workspace.Mount{Name: "ledger", FS: folder.Dir(dir), Writable: true})
	f.Tree = f.Remembering(&memory{known: map[string]string{}, age: time.Hour})
	return f
}

// oldLedger has a file that was written before any session began.
func oldLedger(t *testing.T) string {
	dir := writeFiles(t, t.TempDir(), files{"a.txt": "one\ntwo\n"})
	yesterday := time.Now().Add(-24 * time.Hour)
	must(t, os.Chtimes(filepath.Join(dir, "a.txt"), yesterday, yesterday))
	return dir
}

func (f *fixture) succeeds(line string) {
	f.Helper()
	if got := f.run(line); strings.HasPrefix(got, "Error: ") {
		f.Errorf("%s: %s", line, got)
	}
}

const (
	readLedger   = `read_file {"file_path": "ledger/a.txt"}`
	writeLedger  = `write_file {"file_path": "/ledger/a.txt", "content": "mine"}`
	appendLedger = `append_file {"file_path": "ledger/a.txt", "content": "three\n"}`
	copyOver     = `copy_file {"source": "scratchpad/mine.txt", "destination": "ledger/a.txt", "overwrite": true}`
	removeLedger = `remove_file {"file_path": "ledger/a.txt"}`
)

func TestAChangeToASharedFileThatHasChangedIsRefusedUntilItIsReadAgain(t *testing.T) {
	for _, change := range []string{
		writeLedger, copyOver, removeLedger,
		`edit_file {"file_path": "ledger/a.txt", "old_string": "one", "new_string": "1"}`,
		`move_file {"source": "scratchpad/mine.txt", "destination": "ledger/a.txt", "overwrite": true}`,
		`move_file {"source": "ledger/a.txt", "destination": "ledger/b.txt"}`,
	} {
		dir := oldLedger(t)
		first, second := sharing(t, dir), sharing(t, dir)
		first.succeeds(readLedger)
		second.succeeds(appendLedger)
		// None of these shows the session what the other one added.
		first.succeeds(`read_file {"file_path": "ledger/a.txt", "offset": 1, "limit": 1}`)
		first.succeeds(`copy_file {"source": "ledger/a.txt", "destination": "scratchpad/copy.txt"}`)
		first.succeeds(appendLedger)
		if result, err := first.call(change); err != nil || !result.Conflict || !strings.Contains(result.Text, "has changed since this session read it") {
			t.Errorf("%s: got %+v, %v", change, result, err)
		}
		first.want(readLedger, "@@ lines 1-4 of 4 @@", "one", "two", "three", "three")
		first.succeeds(change)
	}
}

func TestASharedFileThatAppearedOrWentHasChanged(t *testing.T) {
	dir := t.TempDir()
	first, second := sharing(t, dir), sharing(t, dir)
	first.wantError(readLedger, "does not exist")
	second.succeeds(appendLedger)
	first.wantError(writeLedger, "has changed since this session read it")
	first.succeeds(readLedger)
	second.succeeds(removeLedger)
	first.wantError(writeLedger, "has changed since this session read it")
	first.wantError(readLedger, "does not exist")
	first.succeeds(writeLedger)
	first.succeeds(writeLedger)
}

func TestAnUnreadFileIsReplacedOnlyIfItIsOlderThanTheSession(t *testing.T) {
	for _, change := range []string{writeLedger, copyOver, removeLedger} {
		sharing(t, oldLedger(t)).succeeds(change)
		dir := oldLedger(t)
		late := sharing(t, dir)
		sharing(t, dir).succeeds(appendLedger)
		late.succeeds(`edit_file {"file_path": "ledger/a.txt", "old_string": "one", "new_string": "1"}`)
		late.wantError(change, "after this session began")
		late.succeeds(readLedger)
		late.succeeds(change)
	}
}

func TestAHostsToolIsHeldToWhatItOpened(t *testing.T) {
	dir := oldLedger(t)
	f := sharing(t, dir)
	file, err := f.Open("ledger/a.txt")
	must(t, err)
	file.Close()
	sharing(t, dir).succeeds(appendLedger)
	if _, err := f.Write("ledger/a.txt", strings.NewReader("mine")); err == nil || !strings.Contains(err.Error(), "has changed since") {
		t.Errorf("got %v", err)
	}
}

func TestHostsThatShareAFolderLoseNoLine(t *testing.T) {
	dir := t.TempDir()
	var running sync.WaitGroup
	for host := range 4 {
		f := sharing(t, dir)
		running.Go(func() {
			for n := range 10 {
				f.succeeds(fmt.Sprintf(`append_file {"file_path": "ledger/2026/a.txt", "content": "%d.%d\n"}`, host, n))
			}
		})
	}
	running.Wait()
	content, err := os.ReadFile(filepath.Join(dir, "2026/a.txt"))
	must(t, err)
	if lines := strings.Fields(string(content)); len(lines) != 40 {
		t.Errorf("got %d lines: %v", len(lines), lines)
	}
}

func TestAppend(t *testing.T) {
	f := newFixture(t, files{"raw.dat": "a\x00b"})
	f.want(`append_file {"file_path": "notes/a.txt", "content": "one"}`, "Appended 3 B to 'notes/a.txt'.")
	f.succeeds(`append_file {"path": "notes/a.txt", "content": " two"}`)
	f.wantError(`append_file {"file_path": "raw.dat", "content": "c"}`, "is a binary file")
	f.wantError(`append_file {"file_path": "new.png", "content": "c"}`, "binary extension")
	f.wantError(`append_file {"file_path": "notes", "content": "c"}`, "is a directory")
	f.wantStored(files{"notes/a.txt": "one two", "raw.dat": "a\x00b"})
}
