package flatfs

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
)

// An Overlay reads Below, and never changes it. It keeps its changes in a folder of another
// List: the files that were written, and an empty one for each that was removed.
type Overlay struct {
	Below   List
	Changes List
	Folder  string
}

func (o Overlay) written(path string) string { return o.Folder + "/written/" + path }
func (o Overlay) removed(path string) string { return o.Folder + "/removed/" + path }

// locate gives the List that answers for a path, and the path there.
func (o Overlay) locate(path string) (List, string, error) {
	if _, err := o.Changes.Stat(o.written(path)); !errors.Is(err, fs.ErrNotExist) {
		return o.Changes, o.written(path), err
	}
	if _, err := o.Changes.Stat(o.removed(path)); err == nil {
		return nil, "", fs.ErrNotExist
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, "", err
	}
	return o.Below, path, nil
}

// Stat implements List.
func (o Overlay) Stat(path string) (File, error) {
	list, there, err := o.locate(path)
	if err != nil {
		return File{}, err
	}
	file, err := list.Stat(there)
	file.Path = path
	return file, err
}

// Open implements List.
func (o Overlay) Open(path string) (io.ReadCloser, error) {
	list, there, err := o.locate(path)
	if err != nil {
		return nil, err
	}
	return list.Open(there)
}

// changesAfter lists all the changes under a prefix that follow a path, without the prefix.
func (o Overlay) changesAfter(prefix, path string) (all []File, err error) {
	for {
		files, err := o.Changes.After(prefix+path, page)
		for _, file := range files {
			var inside bool
			if path, inside = strings.CutPrefix(file.Path, prefix); !inside {
				return all, nil
			}
			file.Path = path
			all = append(all, file)
		}
		if err != nil || len(files) < page {
			return all, err
		}
	}
}

// After implements List.
func (o Overlay) After(path string, most int) ([]File, error) {
	written, err := o.changesAfter(o.written(""), path)
	if err != nil {
		return nil, err
	}
	removed, err := o.changesAfter(o.removed(""), path)
	if err != nil {
		return nil, err
	}
	changed := map[string]bool{}
	for _, file := range slices.Concat(written, removed) {
		changed[file.Path] = true
	}
	files, err := o.Below.After(path, most+len(changed))
	files = append(slices.DeleteFunc(files, func(f File) bool { return changed[f.Path] }), written...)
	slices.SortFunc(files, func(a, b File) int { return cmp.Compare(a.Path, b.Path) })
	return files[:min(most, len(files))], err
}

// Write implements List.
func (o Overlay) Write(path string, content io.Reader, replace bool) (int64, error) {
	if _, err := o.Stat(path); err == nil && !replace {
		return 0, fs.ErrExist
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	return o.Changes.Write(o.written(path), content, replace)
}

// Remove implements List.
func (o Overlay) Remove(path string) error {
	if _, err := o.Stat(path); err != nil {
		return err
	}
	if _, err := o.Changes.Write(o.removed(path), strings.NewReader(""), true); err != nil {
		return err
	}
	if err := o.Changes.Remove(o.written(path)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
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

// Closed fails every use with Why.
type Closed struct{ Why error }

// Stat implements List.
func (c Closed) Stat(string) (File, error) { return File{}, c.Why }

// After implements List.
func (c Closed) After(string, int) ([]File, error) { return nil, c.Why }

// Open implements List.
func (c Closed) Open(string) (io.ReadCloser, error) { return nil, c.Why }

// Write implements List.
func (c Closed) Write(string, io.Reader, bool) (int64, error) { return 0, c.Why }

// Remove implements List.
func (c Closed) Remove(string) error { return c.Why }
