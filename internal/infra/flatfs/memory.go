package flatfs

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"maps"
	"slices"
	"sync"
)

const maxMemoryBytes = 256 << 20

var errMemoryFull = errors.New("a case or a rehearsal may write at most 256 MiB to its mounts")

// A Memory is a List that is lost with the process. The zero Memory is empty.
type Memory struct {
	mu      sync.Mutex
	files   map[string][]byte
	written int64
}

func (m *Memory) read(path string) ([]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	content, found := m.files[path]
	if !found {
		return nil, fs.ErrNotExist
	}
	return content, nil
}

// Stat implements List.
func (m *Memory) Stat(path string) (File, error) {
	content, err := m.read(path)
	return File{Path: path, Size: int64(len(content))}, err
}

// After implements List.
func (m *Memory) After(path string, most int) (files []File, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(m.files)) {
		if name > path && len(files) < most {
			files = append(files, File{Path: name, Size: int64(len(m.files[name]))})
		}
	}
	return files, nil
}

// Open implements List.
func (m *Memory) Open(path string) (io.ReadCloser, error) {
	content, err := m.read(path)
	if err != nil {
		return nil, err
	}
	return io.NopCloser(bytes.NewReader(content)), nil
}

// Write implements List.
func (m *Memory) Write(path string, content io.Reader, replace bool) (int64, error) {
	data, err := io.ReadAll(io.LimitReader(content, maxMemoryBytes+1))
	if err != nil {
		return 0, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, taken := m.files[path]; taken && !replace {
		return 0, fs.ErrExist
	}
	if m.written += int64(len(data)); m.written > maxMemoryBytes {
		return 0, errMemoryFull
	}
	if m.files == nil {
		m.files = map[string][]byte{}
	}
	m.files[path] = data
	return int64(len(data)), nil
}

// Remove implements List.
func (m *Memory) Remove(path string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, found := m.files[path]; !found {
		return fs.ErrNotExist
	}
	delete(m.files, path)
	return nil
}
