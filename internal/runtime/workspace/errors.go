package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"syscall"
)

// A fault says what is wrong with a path. Its text follows the path in a sentence.
type fault string

func (f fault) Error() string { return string(f) }

// Refusal is a mount's error that a model may read. The text follows the file's path.
func Refusal(text string) error { return fault(text) }

func faultf(format string, args ...any) fault { return fault(fmt.Sprintf(format, args...)) }

const (
	errEscape    fault = "climbs above the workspace root"
	errLink      fault = "is a symbolic link or lies behind one, and links are never followed"
	errSpecial   fault = "is not a regular file"
	errDirectory fault = "is a directory, not a file"
	errUnderFile fault = "lies under a file, not a directory"
	errSpelling  fault = "differs only in spelling, such as letter case, from a name that is taken"
	errReadOnly  fault = "is in a read-only mount"
	errRuntime   fault = "is in a folder that belongs to the runtime"
)

// A pathError is safe to show to a model. Whatever the file system said, which
// may name the host's paths, is only there to be unwrapped.
type pathError struct {
	path  string
	cause error
}

func (e *pathError) Unwrap() error { return e.cause }

func (e *pathError) Error() string { return quote(e.path) + " " + describe(e.cause) }

func describe(err error) string {
	if known, ok := errors.AsType[fault](err); ok {
		return string(known)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "does not exist"
	case errors.Is(err, fs.ErrExist):
		return "already exists"
	case errors.Is(err, fs.ErrPermission):
		return "cannot be accessed: permission denied"
	case errors.Is(err, context.Canceled):
		return "was left alone, because the call was cancelled"
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return "cannot be accessed: " + errno.Error()
	}
	return "cannot be accessed: the storage failed"
}

// failure returns err, if there is one, as a pathError.
func failure(path string, err error) error {
	if err == nil {
		return nil
	}
	if named, ok := errors.AsType[*pathError](err); ok {
		return named
	}
	return &pathError{path, err}
}

func quote(text string) string { return "'" + clip(text, MaxPathBytes) + "'" }

// clip cuts text to a number of characters, and marks the cut.
func clip(text string, most int) string {
	if kept := head(text, most); len(kept) < len(text) {
		return kept + "…"
	}
	return text
}

// head returns the first characters of text.
func head(text string, characters int) string {
	if len(text) <= characters {
		return text
	}
	for at := range text {
		if characters == 0 {
			return text[:at]
		}
		characters--
	}
	return text
}
