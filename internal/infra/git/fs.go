package git

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"time"
)

// FS serves a tree's files. It reads a file's content only when it is read.
func (r *Repo) FS(root Hash) fs.FS { return treeFS{r, root} }

type treeFS struct {
	repo *Repo
	root Hash
}

func (t treeFS) Open(name string) (fs.File, error) {
	if !fs.ValidPath(name) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	entry, err := t.repo.Lookup(t.root, name)
	if err == nil && entry.Mode == 0 {
		err = fs.ErrNotExist
	}
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return &openEntry{dirEntry: dirEntry{t.repo, entry}}, nil
}

type dirEntry struct {
	repo  *Repo
	entry Entry
}

func (d dirEntry) Name() string      { return d.entry.Name }
func (d dirEntry) IsDir() bool       { return d.entry.Mode == Directory }
func (d dirEntry) Type() fs.FileMode { return fileInfo{dirEntry: d}.Mode().Type() }

func (d dirEntry) Info() (_ fs.FileInfo, err error) {
	info := fileInfo{dirEntry: d}
	if !d.IsDir() {
		_, info.size, err = d.repo.Stat(d.entry.Hash)
	}
	return info, err
}

type fileInfo struct {
	dirEntry
	size int64
}

func (i fileInfo) Size() int64        { return i.size }
func (i fileInfo) ModTime() time.Time { return time.Time{} }
func (i fileInfo) Sys() any           { return nil }

func (i fileInfo) Mode() fs.FileMode {
	if i.IsDir() {
		return fs.ModeDir | 0o555
	}
	return 0o444
}

type openEntry struct {
	dirEntry
	content *bytes.Reader
	listed  int
}

func (o *openEntry) Stat() (fs.FileInfo, error) { return o.Info() }
func (o *openEntry) Close() error               { return nil }

func (o *openEntry) Read(into []byte) (int, error) {
	if o.IsDir() {
		return 0, &fs.PathError{Op: "read", Path: o.Name(), Err: errors.New("is a directory")}
	}
	if o.content == nil {
		data, err := o.repo.Blob(o.entry.Hash)
		if err != nil {
			return 0, err
		}
		o.content = bytes.NewReader(data)
	}
	return o.content.Read(into)
}

func (o *openEntry) ReadDir(most int) ([]fs.DirEntry, error) {
	if !o.IsDir() {
		return nil, &fs.PathError{Op: "readdir", Path: o.Name(), Err: errors.New("not a directory")}
	}
	tree, err := o.repo.Tree(o.entry.Hash)
	if err != nil {
		return nil, err
	}
	if tree = tree[o.listed:]; most > 0 {
		if tree = tree[:min(most, len(tree))]; len(tree) == 0 {
			return nil, io.EOF
		}
	}
	o.listed += len(tree)
	entries := make([]fs.DirEntry, len(tree))
	for i, e := range tree {
		entries[i] = dirEntry{o.repo, e}
	}
	return entries, nil
}
