package folder

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"sync"
	"time"
)

// Absent is the version of a file that does not exist.
const Absent = "absent"

// ErrChanged refuses a change to a file that no longer has the expected version.
var ErrChanged = errors.New("the file has changed")

// Versioned is a file tree that many sessions change. It compares a file's
// version and changes the file in one step, so no writer undoes another's work.
type Versioned interface {
	// Version identifies a file's content, and is Absent if there is no file. age is
	// the time since it was written, by the tree's own clock, and nil if that is unknown.
	Version(name string) (version string, age *time.Duration, err error)
	// WriteIf stores content and returns its version, or fails with ErrChanged.
	WriteIf(name, expected string, content io.Reader) (version string, err error)
	// RemoveIf deletes one file, or fails with ErrChanged.
	RemoveIf(name, expected string) error
}

// Hashed makes any Writable a Versioned, with the content's hash as the version. Turns orders the changes
// within the process, and on a Disk a lock orders them between processes too.
type Hashed struct {
	Files Writable
	Turns *sync.Mutex
	// Undated means that the files' times say nothing about other writers.
	Undated bool
}

// Version implements Versioned.
func (h Hashed) Version(name string) (version string, age *time.Duration, err error) {
	file, err := h.Files.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return Absent, nil, nil
	}
	if err != nil {
		return "", nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", nil, err
	}
	if !h.Undated && !info.ModTime().IsZero() {
		age = new(time.Since(info.ModTime()))
	}
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return hex.EncodeToString(sum.Sum(nil)), age, err
}

// WriteIf implements Versioned.
func (h Hashed) WriteIf(name, expected string, content io.Reader) (string, error) {
	sum := sha256.New()
	err := h.change(name, expected, func() error {
		_, err := h.Files.WriteFile(name, io.TeeReader(content, sum), expected != Absent)
		if expected == Absent && errors.Is(err, fs.ErrExist) {
			if now, _, _ := h.Version(name); now != Absent {
				return ErrChanged
			}
		}
		return err
	})
	return hex.EncodeToString(sum.Sum(nil)), err
}

// RemoveIf implements Versioned.
func (h Hashed) RemoveIf(name, expected string) error {
	return h.change(name, expected, func() error { return h.Files.Remove(name) })
}

func (h Hashed) change(name, expected string, do func() error) error {
	h.Turns.Lock()
	defer h.Turns.Unlock()
	if disk, ok := h.Files.(*Disk); ok {
		unlock, err := disk.lockDirectoryOf(name)
		if err != nil {
			return err
		}
		defer unlock()
	}
	version, _, err := h.Version(name)
	if err != nil {
		return err
	}
	if version != expected {
		return ErrChanged
	}
	return do()
}
