//go:build unix

package folder

import (
	"errors"
	"os"
	"path"

	"golang.org/x/sys/unix"
)

// lockDirectoryOf waits until no other process is changing a file in name's directory.
// The lock is on the directory itself, so it leaves no file behind.
func (d *Disk) lockDirectoryOf(name string) (unlock func(), err error) {
	return within(d, "write", name, func(root *os.Root) (func(), error) {
		parent, err := openParent(root, path.Dir(name))
		if err != nil {
			return nil, err
		}
		defer parent.Close()
		dir, err := parent.Open(".")
		if err != nil {
			return nil, err
		}
		// Some network file systems have no such lock. Writers there take turns only within one process.
		for errors.Is(unix.Flock(int(dir.Fd()), unix.LOCK_EX), unix.EINTR) {
			continue
		}
		return func() { _ = dir.Close() }, nil
	})
}
