package folder

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"sync"
	"testing/fstest"
)

var (
	errIsDirectory  = errors.New("is a directory")
	errNotDirectory = errors.New("not a directory")
)

// Memory is a file tree that lasts as long as the process.
type Memory struct {
	mu    sync.RWMutex
	files fstest.MapFS
}

var _ Writable = (*Memory)(nil)

// NewMemory returns an empty tree.
func NewMemory() *Memory { return &Memory{files: fstest.MapFS{}} }

// Open implements fs.FS.
func (m *Memory) Open(name string) (fs.File, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.files.Open(name)
}

// WriteFile implements Writable.
func (m *Memory) WriteFile(name string, content io.Reader, replace bool) (int64, error) {
	data, err := io.ReadAll(content)
	if err == nil {
		err = m.put(name, data, replace)
	}
	if err != nil {
		return 0, &fs.PathError{Op: "write", Path: name, Err: err}
	}
	return int64(len(data)), nil
}

func (m *Memory) put(name string, data []byte, replace bool) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch old := m.files[name]; {
	case !fs.ValidPath(name) || name == ".":
		return fs.ErrInvalid
	case old != nil && !replace:
		return fs.ErrExist
	case old != nil && old.Mode.IsDir():
		return errIsDirectory
	}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if old := m.files[dir]; old != nil && !old.Mode.IsDir() {
			return errNotDirectory
		}
	}
	for dir := path.Dir(name); dir != "." && m.files[dir] == nil; dir = path.Dir(dir) {
		m.files[dir] = &fstest.MapFile{Mode: fs.ModeDir | 0o755}
	}
	m.files[name] = &fstest.MapFile{Data: data, Mode: 0o644}
	return nil
}

// Remove implements Writable.
func (m *Memory) Remove(name string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch old := m.files[name]; {
	case old == nil:
		return &fs.PathError{Op: "remove", Path: name, Err: fs.ErrNotExist}
	case old.Mode.IsDir():
		return &fs.PathError{Op: "remove", Path: name, Err: errIsDirectory}
	}
	delete(m.files, name)
	return nil
}
