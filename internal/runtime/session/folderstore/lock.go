package folderstore

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/archmax/archmax/internal/runtime/session"
)

// A holder keeps an exclusive lock, which the system drops when its process
// dies. A reader takes a shared one for a moment, to learn that there is none.

// readerPatience bounds the wait for readers, one of which may be suspended.
const readerPatience = 10 * time.Second

// acquire takes the exclusive lock. It waits for readers but not for a holder.
func acquire(ctx context.Context, path string) (*flock.Flock, error) {
	for giveUp := time.Now().Add(readerPatience); ; {
		lock, err := tryAcquire(path)
		// The directory comes and goes while others hold it and store nothing.
		raced := errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrExist)
		if lock != nil || err != nil && !raced {
			return lock, err
		}
		if time.Now().After(giveUp) {
			if err == nil {
				err = session.ErrBusy
			}
			return nil, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(time.Millisecond):
		}
	}
}

// tryAcquire returns neither a lock nor an error when it is worth trying again.
func tryAcquire(path string) (*flock.Flock, error) {
	// Conversations are private to whoever runs them.
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(path)
	locked, err := lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !locked {
		held, done, err := probe(path)
		if err != nil {
			return nil, err
		}
		done()
		if held {
			return nil, session.ErrBusy
		}
		return nil, nil
	}
	// A lock on a file that was deleted after we opened it excludes nobody.
	ours, err := lock.Stat()
	if current, statErr := os.Stat(path); err != nil || statErr != nil || !os.SameFile(ours, current) {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

// probe reports whether the session is held. If it is not, nobody can hold it until done is called.
func probe(path string) (held bool, done func(), err error) {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	if errors.Is(err, fs.ErrNotExist) {
		return false, func() {}, nil
	}
	return !free, func() { _ = lock.Close() }, err
}
