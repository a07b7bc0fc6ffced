// Package folder has the file trees that sessions write to: a directory on
// disk, and one in memory.
package folder

import (
	"io"
	"io/fs"
)

// Writable is a file tree that can be changed. Names follow fs.ValidPath.
// It is safe for concurrent use.
type Writable interface {
	fs.FS
	// WriteFile stores content under name, creating parents, and returns the
	// size. The file appears whole or not at all, and is durable on return.
	// Unless replace is set, a taken name fails with fs.ErrExist.
	WriteFile(name string, content io.Reader, replace bool) (int64, error)
	// Remove deletes one file.
	Remove(name string) error
}
