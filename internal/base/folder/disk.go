package folder

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync/atomic"
)

// partialPrefix marks a file that is still being written, or that a crash left
// half written. Listings leave it out.
const partialPrefix = ".archmax-partial-"

// Disk is a directory that nothing can reach out of, even through a link. It
// is created on the first write, and its errors never show its own path.
type Disk struct {
	path string
	// kept is the directory while it is kept open. Otherwise each operation opens it.
	kept atomic.Pointer[os.Root]
}

var (
	_ Writable      = (*Disk)(nil)
	_ fs.ReadLinkFS = (*Disk)(nil)
)

// Dir returns the directory at path.
func Dir(path string) *Disk { return &Disk{path: path} }

// KeepOpen saves opening the directory for each operation, until Close. The directory must exist.
func (d *Disk) KeepOpen() error {
	root, err := os.OpenRoot(d.path)
	d.kept.Store(root)
	return err
}

// Close ends KeepOpen. The Disk can still be used.
func (d *Disk) Close() error {
	if root := d.kept.Swap(nil); root != nil {
		return root.Close()
	}
	return nil
}

// within runs one operation on the open directory.
func within[T any](d *Disk, op, name string, do func(*os.Root) (T, error)) (T, error) {
	var none T
	if !fs.ValidPath(name) {
		return none, &fs.PathError{Op: op, Path: name, Err: fs.ErrInvalid}
	}
	root := d.kept.Load()
	if root == nil {
		var err error
		if root, err = d.open(op == "write"); err != nil {
			return none, &fs.PathError{Op: op, Path: name, Err: cause(err)}
		}
		defer root.Close()
	}
	result, err := do(root)
	if err != nil {
		return none, &fs.PathError{Op: op, Path: name, Err: cause(err)}
	}
	return result, nil
}

func (d *Disk) open(create bool) (*os.Root, error) {
	root, err := os.OpenRoot(d.path)
	if create && errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(d.path, 0o755); err == nil {
			return os.OpenRoot(d.path)
		}
	}
	return root, err
}

// cause drops the host's paths from an error.
func cause(err error) error {
	if onPath, ok := errors.AsType[*fs.PathError](err); ok {
		return cause(onPath.Err)
	}
	if onLink, ok := errors.AsType[*os.LinkError](err); ok {
		return cause(onLink.Err)
	}
	return err
}

// Open implements fs.FS.
func (d *Disk) Open(name string) (fs.File, error) {
	return within(d, "open", name, func(root *os.Root) (fs.File, error) { return root.FS().Open(name) })
}

// Stat implements fs.StatFS.
func (d *Disk) Stat(name string) (fs.FileInfo, error) {
	return within(d, "stat", name, func(root *os.Root) (fs.FileInfo, error) { return root.Stat(name) })
}

// Lstat implements fs.ReadLinkFS.
func (d *Disk) Lstat(name string) (fs.FileInfo, error) {
	return within(d, "lstat", name, func(root *os.Root) (fs.FileInfo, error) { return root.Lstat(name) })
}

// ReadLink implements fs.ReadLinkFS.
func (d *Disk) ReadLink(name string) (string, error) {
	return within(d, "readlink", name, func(root *os.Root) (string, error) { return root.Readlink(name) })
}

// ReadDir implements fs.ReadDirFS.
func (d *Disk) ReadDir(name string) ([]fs.DirEntry, error) {
	return within(d, "readdir", name, func(root *os.Root) ([]fs.DirEntry, error) {
		entries, err := fs.ReadDir(root.FS(), name)
		return slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return strings.HasPrefix(e.Name(), partialPrefix) }), err
	})
}

// WriteFile implements Writable.
func (d *Disk) WriteFile(name string, content io.Reader, replace bool) (int64, error) {
	return d.write(name, content, replace, true)
}

// WriteCached is like WriteFile, but does not sync. Until Flush, the file
// survives a crash of the process but not a power cut.
func (d *Disk) WriteCached(name string, content io.Reader, replace bool) (int64, error) {
	return d.write(name, content, replace, false)
}

func (d *Disk) write(name string, content io.Reader, replace, durable bool) (int64, error) {
	return within(d, "write", name, func(root *os.Root) (int64, error) {
		parent, err := openParent(root, path.Dir(name))
		if err != nil {
			return 0, err
		}
		defer parent.Close()
		size, err := place(parent, path.Base(name), content, replace, durable)
		if err != nil || !durable {
			return size, err
		}
		return size, SyncDir(parent, ".")
	})
}

// openParent opens a directory, durably creating whatever part of it is missing.
func openParent(root *os.Root, dir string) (*os.Root, error) {
	parent, err := root.OpenRoot(dir)
	if !errors.Is(err, fs.ErrNotExist) {
		return parent, err
	}
	if err := root.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	for made := dir; made != "."; made = path.Dir(made) {
		if err := SyncDir(root, path.Dir(made)); err != nil {
			return nil, err
		}
	}
	return root.OpenRoot(dir)
}

// place writes under a temporary name, so that name is never seen half written.
func place(dir *os.Root, name string, content io.Reader, replace, durable bool) (int64, error) {
	mode := fs.FileMode(0o644)
	if old, err := dir.Lstat(name); err == nil {
		if !replace {
			return 0, fs.ErrExist
		}
		mode = old.Mode().Perm()
	}
	partial := partialPrefix + rand.Text()
	file, err := dir.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return 0, err
	}
	size, err := fill(file, content, durable)
	if err == nil && replace {
		if err = dir.Rename(partial, name); err == nil {
			return size, nil
		}
	} else if err == nil {
		err = dir.Link(partial, name) // unlike a rename, it fails if the name was taken meanwhile
	}
	if removeErr := dir.Remove(partial); err == nil {
		err = removeErr
	}
	return size, err
}

// fill writes a file and closes it.
func fill(file *os.File, content io.Reader, durable bool) (int64, error) {
	size, err := io.Copy(file, content)
	if err == nil && durable {
		err = file.Sync()
	}
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	return size, err
}

// Remove implements Writable.
func (d *Disk) Remove(name string) error {
	_, err := within(d, "remove", name, func(root *os.Root) (struct{}, error) {
		if info, err := root.Lstat(name); err == nil && info.IsDir() {
			return struct{}{}, errIsDirectory
		}
		if err := root.Remove(name); err != nil {
			return struct{}{}, err
		}
		return struct{}{}, SyncDir(root, path.Dir(name))
	})
	return err
}
