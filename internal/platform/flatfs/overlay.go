package flatfs

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"slices"
	"sync"
)

const maxOverlayBytes = 256 << 20

var errOverlayFull = errors.New("a rehearsal may write at most 256 MiB to a mount")

// An Overlay reads a List, and keeps all changes to itself.
type Overlay struct {
	Below List

	mu sync.Mutex
	// changed has nil for a file that was removed.
	changed map[string][]byte
	written int64
}

func (o *Overlay) find(path string) (content []byte, changed bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	content, changed = o.changed[path]
	return content, changed
}

// Stat implements List.
func (o *Overlay) Stat(path string) (File, error) {
	switch content, changed := o.find(path); {
	case !changed:
		return o.Below.Stat(path)
	case content == nil:
		return File{}, fs.ErrNotExist
	default:
		return File{Path: path, Size: int64(len(content))}, nil
	}
}

// After implements List.
func (o *Overlay) After(path string, most int) ([]File, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	files, err := o.Below.After(path, most+len(o.changed))
	files = slices.DeleteFunc(files, func(f File) bool {
		_, changed := o.changed[f.Path]
		return changed
	})
	for name, content := range o.changed {
		if name > path && content != nil {
			files = append(files, File{Path: name, Size: int64(len(content))})
		}
	}
	slices.SortFunc(files, func(a, b File) int { return cmp.Compare(a.Path, b.Path) })
	return files[:min(most, len(files))], err
}

// Open implements List.
func (o *Overlay) Open(path string) (io.ReadCloser, error) {
	switch content, changed := o.find(path); {
	case !changed:
		return o.Below.Open(path)
	case content == nil:
		return nil, fs.ErrNotExist
	default:
		return io.NopCloser(bytes.NewReader(content)), nil
	}
}

// Write implements List.
func (o *Overlay) Write(path string, content io.Reader, replace bool) (int64, error) {
	if _, err := o.Stat(path); err == nil && !replace {
		return 0, fs.ErrExist
	}
	data, err := io.ReadAll(io.LimitReader(content, maxOverlayBytes+1))
	if err != nil {
		return 0, err
	}
	return int64(len(data)), o.set(path, data)
}

// Remove implements List.
func (o *Overlay) Remove(path string) error {
	if _, err := o.Stat(path); err != nil {
		return err
	}
	return o.set(path, nil)
}

func (o *Overlay) set(path string, content []byte) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.written += int64(len(content)); o.written > maxOverlayBytes {
		return errOverlayFull
	}
	if o.changed == nil {
		o.changed = map[string][]byte{}
	}
	o.changed[path] = content
	return nil
}

// Frozen reads a List, and fails every change with Why.
type Frozen struct {
	List
	Why error
}

// Write implements List.
func (f Frozen) Write(string, io.Reader, bool) (int64, error) { return 0, f.Why }

// Remove implements List.
func (f Frozen) Remove(string) error { return f.Why }
