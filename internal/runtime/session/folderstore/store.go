// Package folderstore keeps each session in a directory of its own:
//
//	<id>/checkpoints/journal   the records, one checksummed line each
//	<id>/checkpoints/lock      locked by whoever holds the session
//	<id>/…                     the session's files
//	_specs/<hash>.json         spec snapshots
//	%totals/totals             the totals of limits per day and per month
package folderstore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/archmax/archmax/internal/base/folder"
	"github.com/archmax/archmax/internal/runtime/session"
)

const (
	checkpointsDir = "checkpoints"
	journalFile    = "journal"
	lockFile       = "lock"
	specsDir       = "_specs"
)

// Store implements session.Store.
type Store struct{ dir string }

var _ session.Store = (*Store)(nil)

// New returns the store in dir, which is created on the first write.
func New(dir string) *Store { return &Store{dir: dir} }

func (s *Store) checkpoints(name string) string { return filepath.Join(s.dir, name, checkpointsDir) }

// Hold implements session.Store.
func (s *Store) Hold(ctx context.Context, id string) (session.Journal, error) {
	j, err := s.lock(ctx, id)
	if err != nil {
		return nil, err
	}
	if j.contents, err = readJournal(j.path, id); err == nil {
		err = j.files.restore(j.copies)
	}
	if err != nil {
		return nil, errors.Join(err, j.files.Close(), j.lock.Close())
	}
	return j, nil
}

func (s *Store) lock(ctx context.Context, id string) (*journal, error) {
	dir := s.checkpoints(folderName(id))
	lock, err := acquire(ctx, filepath.Join(dir, lockFile))
	if err != nil {
		return nil, err
	}
	j := &journal{store: s, id: id, path: filepath.Join(dir, journalFile), lock: lock}
	j.files = &files{Disk: folder.Dir(j.dir()), journal: j, cached: map[string]bool{}}
	if err := j.files.KeepOpen(); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return j, nil
}

// Read implements session.Store.
func (s *Store) Read(_ context.Context, id string) ([][]byte, bool, error) {
	dir := s.checkpoints(folderName(id))
	held, done, err := probe(filepath.Join(dir, lockFile))
	if err != nil {
		return nil, false, err
	}
	defer done()
	contents, err := readJournal(filepath.Join(dir, journalFile), id)
	if err == nil && len(contents.records) == 0 {
		err = session.ErrNotFound
	}
	return contents.records, held, err
}

// List implements session.Store. It returns the ids that it could read along
// with any error.
func (s *Store) List(context.Context) ([]string, error) {
	entries, err := os.ReadDir(s.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var ids []string
	problems := []error{err}
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		id, err := readID(filepath.Join(s.checkpoints(entry.Name()), journalFile))
		if id != "" && folderName(id) == entry.Name() { // a copy made by hand is not the session
			ids = append(ids, id)
		}
		problems = append(problems, err)
	}
	slices.Sort(ids)
	return ids, errors.Join(problems...)
}

// Delete implements session.Store. It also removes a session that is too
// damaged to open.
func (s *Store) Delete(ctx context.Context, id string) error {
	j, err := s.lock(ctx, id)
	if err != nil {
		return err
	}
	return errors.Join(j.erase(), j.Release())
}

// SaveSpec implements session.Store.
func (s *Store) SaveSpec(_ context.Context, hash string, spec []byte) error {
	_, err := s.specs().WriteFile(folderName(hash)+".json", bytes.NewReader(spec), false)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// Spec implements session.Store.
func (s *Store) Spec(_ context.Context, hash string) ([]byte, error) {
	spec, err := fs.ReadFile(s.specs(), folderName(hash)+".json")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("spec snapshot %q: %w", hash, session.ErrNotFound)
	}
	return spec, err
}

func (s *Store) specs() *folder.Disk { return folder.Dir(filepath.Join(s.dir, specsDir)) }
