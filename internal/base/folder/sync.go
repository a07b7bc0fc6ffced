package folder

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// concurrentSyncs lets the disk serve many syncs with one flush of its cache.
const concurrentSyncs = 32

// Flush makes files durable, with their names. It passes over one that is gone.
func (d *Disk) Flush(names []string) error {
	_, err := within(d, "sync", ".", func(root *os.Root) (struct{}, error) {
		var syncs errgroup.Group
		syncs.SetLimit(concurrentSyncs)
		dirs := map[string]bool{}
		for _, name := range names {
			dirs[path.Dir(name)] = true
			syncs.Go(func() error { return unlessGone(syncOpened(root.OpenFile(name, os.O_WRONLY, 0))) })
		}
		for dir := range dirs {
			syncs.Go(func() error { return unlessGone(SyncDir(root, dir)) })
		}
		return struct{}{}, syncs.Wait()
	})
	return err
}

// SyncDir makes the names in a directory durable.
func SyncDir(root *os.Root, name string) error {
	if runtime.GOOS == "windows" {
		return nil // a directory cannot be opened for syncing there
	}
	return syncOpened(root.Open(name))
}

func syncOpened(file *os.File, err error) error {
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
