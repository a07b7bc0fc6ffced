// Package flatfs makes a file tree of a sorted list of paths, as a table or a bucket has.
package flatfs

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/archmax/archmax/internal/base/folder"
)

const (
	page = 256
	// afterAll sorts after any name.
	afterAll = "\U0010FFFF"
)

// A File is one in the list. A folder exists only as the start of files' paths.
type File struct {
	Path     string
	Size     int64
	Modified time.Time
}

// A List fails with fs.ErrNotExist for a path that it lacks.
type List interface {
	Stat(path string) (File, error)
	// After gives at most so many files whose paths follow one, in order.
	After(path string, most int) ([]File, error)
	Open(path string) (io.ReadCloser, error)
	// Write fails with fs.ErrExist for a taken path, unless replace is set.
	Write(path string, content io.Reader, replace bool) (int64, error)
	Remove(path string) error
}

// An FS has no links.
type FS struct{ List List }

var (
	_ folder.Writable = FS{}
	_ fs.ReadLinkFS   = FS{}
)

func fail(op, name string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: name, Err: err}
}

// KnowsOneSpelling spares a session's tree the search for a file under another letter case.
func (FS) KnowsOneSpelling() {}

// Lstat implements fs.ReadLinkFS.
func (f FS) Lstat(name string) (fs.FileInfo, error) {
	switch {
	case !fs.ValidPath(name) || strings.ContainsRune(name, 0):
		return nil, fail("stat", name, fs.ErrInvalid)
	case name == ".":
		return info{File{Path: name}, true}, nil
	}
	file, err := f.List.Stat(name)
	if err == nil {
		return info{file, false}, nil
	}
	if errors.Is(err, fs.ErrNotExist) {
		if below, failed := f.List.After(name+"/", 1); failed != nil {
			err = failed
		} else if len(below) > 0 && strings.HasPrefix(below[0].Path, name+"/") {
			return info{File{Path: name}, true}, nil
		}
	}
	return nil, fail("stat", name, err)
}

// ReadLink implements fs.ReadLinkFS.
func (FS) ReadLink(name string) (string, error) { return "", fail("readlink", name, fs.ErrInvalid) }

// Open reads nothing before it is asked to.
func (f FS) Open(name string) (fs.File, error) {
	found, err := f.Lstat(name)
	if err != nil {
		return nil, err
	}
	return &opened{fs: f, name: name, info: found}, nil
}

// children skips over what lies deeper.
func (f FS) children(dir string) (entries []fs.DirEntry, err error) {
	prefix := strings.TrimPrefix(dir+"/", "./")
	for after, full := prefix, true; full; {
		files, err := f.List.After(after, page)
		if err != nil {
			return nil, fail("readdir", dir, err)
		}
		full = len(files) == page
		for _, file := range files {
			rest, inside := strings.CutPrefix(file.Path, prefix)
			switch child, _, deeper := strings.Cut(rest, "/"); {
			case !inside:
				full = false
			case file.Path <= after:
			case !deeper:
				entries, after = append(entries, fs.FileInfoToDirEntry(info{file, false})), file.Path
			default:
				entries, after = append(entries, fs.FileInfoToDirEntry(info{File{Path: child}, true})), prefix+child+"/"+afterAll
			}
		}
	}
	// A bucket's keys can be anything.
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "." || e.Name() == ".." }), nil
}

// WriteFile implements folder.Writable.
func (f FS) WriteFile(name string, content io.Reader, replace bool) (int64, error) {
	if !fs.ValidPath(name) || name == "." {
		return 0, fail("write", name, fs.ErrInvalid)
	}
	size, err := f.List.Write(name, content, replace)
	return size, fail("write", name, err)
}

// Remove implements folder.Writable.
func (f FS) Remove(name string) error { return fail("remove", name, f.List.Remove(name)) }

// Versions is nil unless the List checks a file's version as it changes the file.
func (f FS) Versions() folder.Versioned {
	versions, _ := f.List.(folder.Versioned)
	return versions
}

type info struct {
	file File
	dir  bool
}

func (i info) Name() string       { return path.Base(i.file.Path) }
func (i info) Size() int64        { return i.file.Size }
func (i info) ModTime() time.Time { return i.file.Modified }
func (i info) IsDir() bool        { return i.dir }
func (i info) Sys() any           { return nil }

func (i info) Mode() fs.FileMode {
	if i.dir {
		return fs.ModeDir | 0o755
	}
	return 0o644
}

type opened struct {
	fs      FS
	name    string
	info    fs.FileInfo
	content io.ReadCloser
	unread  []fs.DirEntry
	listed  bool
}

func (o *opened) Stat() (fs.FileInfo, error) { return o.info, nil }

func (o *opened) Read(into []byte) (int, error) {
	if o.info.IsDir() {
		return 0, fail("read", o.name, syscall.EISDIR)
	}
	if o.content == nil {
		content, err := o.fs.List.Open(o.name)
		if err != nil {
			return 0, fail("read", o.name, err)
		}
		o.content = content
	}
	return o.content.Read(into)
}

func (o *opened) ReadDir(most int) (entries []fs.DirEntry, err error) {
	if !o.info.IsDir() {
		return nil, fail("readdir", o.name, syscall.ENOTDIR)
	}
	if !o.listed {
		if o.unread, err = o.fs.children(o.name); err != nil {
			return nil, err
		}
		o.listed = true
	}
	if entries = o.unread; most > 0 {
		if entries = entries[:min(most, len(entries))]; len(entries) == 0 {
			return nil, io.EOF
		}
	}
	o.unread = o.unread[len(entries):]
	return entries, nil
}

func (o *opened) Close() error {
	if o.content == nil {
		return nil
	}
	return o.content.Close()
}
