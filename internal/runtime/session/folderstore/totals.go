package folderstore

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/archmax/archmax/internal/base/folder"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/runtime/session/ledger"
)

// The totals are one checksummed line, in a file that is replaced whole under a lock. No session's folder
// can have the name of theirs, since a "%" in that is followed by hex digits or by another "%".
const (
	totalsDir     = "%totals"
	totalsFile    = "totals"
	totalsVersion = 1
	// totalsPatience bounds the wait for the lock, whose holder may be suspended.
	totalsPatience = 30 * time.Second
)

type storedTotals struct {
	Version int `json:"totals"`
	ledger.Ledger
}

// Totals implements session.TotalsStore.
func (s *Store) Totals(ctx context.Context, key session.TotalKey, most int) (totals []session.Total, err error) {
	if _, err := os.Stat(filepath.Join(s.dir, totalsDir)); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	// It takes the lock because Windows cannot replace a file that a reader has open.
	err = s.withTotals(ctx, func(l *ledger.Ledger) (bool, error) {
		totals = l.Totals(key, most)
		return false, nil
	})
	return totals, err
}

func (j *journal) Reserve(ctx context.Context, r session.Reservation) error {
	return j.store.withTotals(ctx, func(l *ledger.Ledger) (bool, error) { return true, l.Reserve(r) })
}

func (j *journal) Unreserve(ctx context.Context, id string) error {
	return j.store.withTotals(ctx, func(l *ledger.Ledger) (bool, error) { return l.Unreserve(id), nil })
}

func (s *Store) withTotals(ctx context.Context, work func(*ledger.Ledger) (changed bool, err error)) error {
	dir := filepath.Join(s.dir, totalsDir)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, totalsPatience)
	defer cancel()
	lock := flock.New(filepath.Join(dir, lockFile))
	if _, err := lock.TryLockContext(ctx, time.Millisecond); err != nil {
		return fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	defer lock.Close()

	path := filepath.Join(dir, totalsFile)
	stored, err := readTotals(path)
	if err != nil {
		return err
	}
	if changed, err := work(&stored.Ledger); err != nil || !changed {
		return err
	}
	if stored.Version == 0 {
		if err := s.syncTop(); err != nil {
			return err
		}
	}
	stored.Version = totalsVersion
	return folder.WritePrivately(path, func(file *os.File) error {
		_, err := file.Write(appendLine(nil, value.JSON(stored)))
		return err
	})
}

// syncTop makes the names in the store's own directory durable.
func (s *Store) syncTop() error {
	root, err := os.OpenRoot(s.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return folder.SyncDir(root, ".")
}

// readTotals reads a missing file as an empty one.
func readTotals(path string) (stored storedTotals, err error) {
	line, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return stored, nil
	}
	if err != nil {
		return stored, err
	}
	payload, sound := payloadOf(line)
	if sound {
		err = json.Unmarshal(payload, &stored)
	}
	switch {
	case stored.Version > totalsVersion:
		return stored, fmt.Errorf("%s was written by a newer archmax (totals format %d); upgrade to open it", path, stored.Version)
	case err != nil || stored.Version < 1:
		return stored, fmt.Errorf("%s is damaged; restore it from a backup, or delete it to start all totals from zero", path)
	}
	return stored, nil
}
