//go:build !unix

package folder

import "sync"

// changing stands in for a lock on a directory, which this system lacks.
var changing sync.Mutex

func (*Disk) lockDirectoryOf(string) (unlock func(), err error) {
	changing.Lock()
	return changing.Unlock, nil
}
