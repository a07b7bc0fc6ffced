package blob

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/archmax/archmax/internal/base/folder"
)

// A Store holds objects under keys that are never used twice.
type Store interface {
	// Put is durable on return. size is -1 if it is not known. After a failure
	// a part may remain, until Delete.
	Put(ctx context.Context, key string, content io.Reader, size int64) error
	// Open fails with fs.ErrNotExist for an unknown key.
	Open(ctx context.Context, key string) (io.ReadSeekCloser, error)
	// Delete passes over an unknown key.
	Delete(ctx context.Context, key string) error
}

// A Folder is a Store in a directory.
type Folder string

var _ Store = Folder("")

func (f Folder) file(key string) string { return filepath.Join(string(f), filepath.FromSlash(key)) }

// Put needs no temporary name, since nothing refers to a key before Put returns.
func (f Folder) Put(_ context.Context, key string, content io.Reader, _ int64) error {
	if err := os.MkdirAll(filepath.Dir(f.file(key)), 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(string(f))
	if err != nil {
		return err
	}
	defer root.Close()
	file, err := root.OpenFile(key, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err = io.Copy(file, content); err != nil {
		return err
	}
	return errors.Join(file.Sync(), folder.SyncDir(root, path.Dir(key)), folder.SyncDir(root, "."))
}

// Open implements Store.
func (f Folder) Open(_ context.Context, key string) (io.ReadSeekCloser, error) {
	return os.Open(f.file(key))
}

// Delete implements Store.
func (f Folder) Delete(_ context.Context, key string) error {
	if err := os.Remove(f.file(key)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
