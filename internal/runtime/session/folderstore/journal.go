package folderstore

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"github.com/archmax/archmax/internal/base/folder"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/session"
)

type journal struct {
	contents
	store *Store
	id    string
	path  string
	lock  *flock.Flock
	files *files

	// mu is needed because files, which are used concurrently, append too.
	mu         sync.Mutex
	file       *os.File // open from the first Append until one fails
	unsynced   bool
	dirsSynced bool
	syncs      int
	// padded is where the padding ends, or zero if there is none.
	padded int64
}

func (j *journal) Records() [][]byte { return j.records }

func (j *journal) dir() string { return filepath.Join(j.store.dir, folderName(j.id)) }

func (j *journal) Files() folder.Writable { return j.files }

func (j *journal) Append(_ context.Context, record []byte) error { return j.append(record) }

func (j *journal) append(payload []byte) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if err := j.open(); err != nil {
		return err
	}
	var lines []byte
	if j.size == 0 {
		j.header = header{Format: formatVersion, Session: j.id}
		lines = appendLine(lines, value.JSON(j.header))
	}
	lines = appendLine(lines, payload)
	if _, err := j.file.WriteAt(lines, j.size); err != nil {
		// Opening it again cuts off whatever part was written.
		err = errors.Join(err, j.file.Close())
		j.file = nil
		return err
	}
	j.size += int64(len(lines))
	j.unsynced = true
	return nil
}

// open cuts off a torn tail only now, so that a hold that stores nothing changes nothing.
func (j *journal) open() error {
	if j.file != nil {
		return nil
	}
	file, err := os.OpenFile(j.path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if err := cutTail(file, j.size); err != nil {
		return errors.Join(err, file.Close())
	}
	j.file, j.padded = file, 0
	return nil
}

// cutTail syncs the cut, so that a power cut cannot bring the old tail back behind new lines.
func cutTail(file *os.File, size int64) error {
	info, err := file.Stat()
	if err != nil || info.Size() == size {
		return err
	}
	if err := file.Truncate(size); err != nil {
		return err
	}
	return file.Sync()
}

// hasAppended reports whether this hold has stored a record. Until it has, no file
// is copied into the journal, so that a refused firing leaves the journal as it was.
func (j *journal) hasAppended() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.file != nil
}

func (j *journal) Sync(context.Context) error { return j.sync() }

func (j *journal) sync() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if !j.unsynced {
		return nil
	}
	if err := j.open(); err != nil {
		return err
	}
	j.pad()
	var err error
	if j.dirsSynced {
		err = syncData(j.file)
	} else {
		err = j.syncWithDirs()
	}
	if err == nil {
		j.unsynced, j.dirsSynced = false, true
	}
	return err
}

// syncWithDirs also makes the path to the journal durable. The disk gets all four requests at once.
func (j *journal) syncWithDirs() error {
	root, err := os.OpenRoot(j.store.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	var syncs errgroup.Group
	name := folderName(j.id)
	for _, dir := range []string{name + "/" + checkpointsDir, name, "."} {
		syncs.Go(func() error { return folder.SyncDir(root, dir) })
	}
	return errors.Join(syncData(j.file), syncs.Wait())
}

// WriteSummary implements session.SummaryJournal.
func (j *journal) WriteSummary(data []byte) error {
	_, err := j.files.WriteCached("artifacts/summary.json", bytes.NewReader(data), true)
	return err
}

// erase removes the journal last, so that an erase cut short can be repeated.
func (j *journal) erase() error {
	if _, err := os.Stat(j.path); errors.Is(err, fs.ErrNotExist) {
		return session.ErrNotFound
	}
	if _, err := readJournal(j.path, j.id); errors.Is(err, errOtherSession) {
		return err
	}
	entries, err := os.ReadDir(j.dir())
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.Name() != checkpointsDir {
			if err := os.RemoveAll(filepath.Join(j.dir(), entry.Name())); err != nil {
				return err
			}
		}
	}
	return os.Remove(j.path)
}

func (j *journal) Release() error {
	err := errors.Join(j.files.release(), j.files.Close())
	if j.file != nil {
		if j.padded > j.size {
			err = errors.Join(err, j.file.Truncate(j.size))
		}
		err = errors.Join(err, j.file.Close())
	}
	if _, statErr := os.Stat(j.path); errors.Is(statErr, fs.ErrNotExist) {
		// There is no session, so leave no trace of the hold. A directory that
		// holds files, or that the next holder has already entered, stays.
		for _, path := range []string{j.lock.Path(), filepath.Dir(j.path), j.dir()} {
			_ = os.Remove(path)
		}
	}
	return errors.Join(err, j.lock.Close())
}
