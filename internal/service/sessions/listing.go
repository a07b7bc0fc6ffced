package sessions

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/archmax/archmax/internal/infra/flatfs"
)

// maxListed bounds a running session's memory. A larger folder is looked up in the database.
const maxListed = 256

// A listing caches the file list of a leased session. Tools look up every segment of a path, and only the lease holder
// can change the folder.
type listing struct {
	stored Files
	// knownEmpty saves the query for a new session.
	knownEmpty func() bool
	// saveFile brings the database up to date.
	saveFile func() error

	mu     sync.Mutex
	loaded bool
	// files are in order, and complete unless there are more than maxListed.
	files []flatfs.File
}

// complete loads the listing if needed, and reports whether it holds every file. If not, the database does. The caller holds mu.
func (l *listing) complete() bool {
	if l.loaded = l.loaded || l.files == nil && l.knownEmpty(); !l.holdsAll() {
		_ = l.saveFile() // the next append reports a failure
	}
	if !l.loaded {
		files, err := l.stored.After("", maxListed+1)
		l.files, l.loaded = files, err == nil // the caller's own query reports a failure
	}
	return l.holdsAll()
}

func (l *listing) holdsAll() bool { return l.loaded && len(l.files) <= maxListed }

func (l *listing) find(path string) (int, bool) {
	return slices.BinarySearchFunc(l.files, path, func(f flatfs.File, path string) int { return strings.Compare(f.Path, path) })
}

// Stat implements flatfs.List.
func (l *listing) Stat(path string) (flatfs.File, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.stat(path)
}

func (l *listing) stat(path string) (flatfs.File, error) {
	if !l.complete() {
		return l.stored.Stat(path)
	}
	if i, found := l.find(path); found {
		return l.files[i], nil
	}
	return flatfs.File{}, fs.ErrNotExist
}

// After implements flatfs.List.
func (l *listing) After(path string, most int) ([]flatfs.File, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.complete() {
		return l.stored.After(path, most)
	}
	i, found := l.find(path)
	if found {
		i++
	}
	return slices.Clone(l.files[i:min(i+most, len(l.files))]), nil
}

// update runs a write, and replaces the cached entry for path with what the write returns.
// It fails with fs.ErrExist for a taken path, unless replace is set.
func (l *listing) update(path string, replace bool, write func() ([]flatfs.File, error)) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !replace {
		if _, err := l.stat(path); !errors.Is(err, fs.ErrNotExist) {
			return cmp.Or(err, fs.ErrExist)
		}
	}
	now, err := write()
	if err != nil {
		l.loaded = false // a commit can fail and still have happened
	} else if l.holdsAll() {
		from, found := l.find(path)
		to := from
		if found {
			to++
		}
		l.files = slices.Replace(l.files, from, to, now...)
	}
	return err
}
