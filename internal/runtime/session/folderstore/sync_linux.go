package folderstore

import (
	"errors"
	"os"
	"syscall"
)

// syncData makes a file's content and size durable, but not its times.
func syncData(file *os.File) error {
	for {
		if err := syscall.Fdatasync(int(file.Fd())); err == nil {
			return nil
		} else if !errors.Is(err, syscall.EINTR) {
			return &os.PathError{Op: "sync", Path: file.Name(), Err: err}
		}
	}
}
