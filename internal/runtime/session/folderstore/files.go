package folderstore

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"github.com/archmax/archmax/internal/base/folder"
	"github.com/archmax/archmax/internal/base/value"
)

const (
	maxCopyBytes = 16 << 10
	// maxCached bounds the syncs that a release waits for.
	maxCached = 1024
)

// files is a session's folder. Syncing a file and its name costs three times what the
// journal's sync does, so a small new file is copied into the journal instead, ahead of
// the record that reports it. It is then as durable as that record.
type files struct {
	*folder.Disk
	journal *journal

	mu sync.Mutex
	// cached names the files that are not yet synced, so that only their copy in the journal is durable.
	cached map[string]bool
}

type fileCopy struct {
	Name    string `json:"name"`
	Content []byte `json:"content"`
}

func (f *files) WriteFile(name string, content io.Reader, replace bool) (int64, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.beforeChange(name); err != nil {
		return 0, err
	}
	// An unsynced file must not take the place of a durable one.
	if _, err := f.Lstat(name); !errors.Is(err, fs.ErrNotExist) || !f.journal.hasAppended() {
		return f.Disk.WriteFile(name, content, replace)
	}
	start, err := io.ReadAll(io.LimitReader(content, maxCopyBytes+1))
	if err != nil {
		return 0, &fs.PathError{Op: "write", Path: name, Err: err}
	}
	if len(start) > maxCopyBytes {
		return f.Disk.WriteFile(name, io.MultiReader(bytes.NewReader(start), content), replace)
	}
	if _, err := f.WriteCached(name, bytes.NewReader(start), replace); err != nil {
		return 0, err
	}
	size := int64(len(start))
	if f.journal.append(append([]byte(copyMark), value.JSON(fileCopy{name, start})...)) != nil {
		return size, f.Flush([]string{name}) // the next record meets the journal's failure
	}
	f.cached[name] = true
	return size, nil
}

func (f *files) Remove(name string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.beforeChange(name); err != nil {
		return err
	}
	return f.Disk.Remove(name)
}

// beforeChange syncs the cached files if the name is one of them, so that recovery cannot put an
// old copy over the change. It also does so when there are too many.
func (f *files) beforeChange(name string) error {
	if !f.cached[name] && len(f.cached) < maxCached {
		return nil
	}
	if err := f.flush(); err != nil {
		if onHost, ok := errors.AsType[*fs.PathError](err); ok {
			err = onHost.Err
		}
		return &fs.PathError{Op: "write", Path: name, Err: err}
	}
	return nil
}

func (f *files) flush() error {
	if err := f.Flush(slices.Collect(maps.Keys(f.cached))); err != nil {
		return err
	}
	if err := f.journal.append([]byte(flushedMark)); err != nil {
		return err
	}
	clear(f.cached)
	return nil
}

// release syncs the cached files, since people may edit them before the next hold.
func (f *files) release() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.cached) == 0 {
		return nil
	}
	if err := f.flush(); err != nil {
		return err
	}
	return f.journal.sync()
}

// restore puts back the files that a crash or a power cut has lost, from their copies in the journal.
func (f *files) restore(copies [][]byte) error {
	for _, encoded := range copies {
		var kept fileCopy
		if err := json.Unmarshal(encoded, &kept); err != nil {
			return fmt.Errorf("%s: the copy of a file: %w", f.journal.path, err)
		}
		if found, err := fs.ReadFile(f, kept.Name); errors.Is(err, fs.ErrNotExist) || err == nil && torn(found, kept.Content) {
			if _, err := f.WriteCached(kept.Name, bytes.NewReader(kept.Content), true); err != nil {
				return err
			}
		}
		f.cached[kept.Name] = true
	}
	return nil
}

// torn reports whether a file is cut short or zeroed, as after a power cut, and not edited by a person.
func torn(found, written []byte) bool {
	if len(found) > len(written) || bytes.Equal(found, written) {
		return false
	}
	for i, b := range found {
		if b != 0 && b != written[i] {
			return false
		}
	}
	return true
}
