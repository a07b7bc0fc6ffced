package cases

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/archmax/archmax/internal/base/folder"
	"github.com/archmax/archmax/internal/runtime/workspace"
)

// maxCopiedBytes bounds a folder that each case gets a copy of.
const maxCopiedBytes = 256 << 20

// ownMounts gives one case the mounts that it may change, and their names. It gives nil if all are shared.
func (r *runner) ownMounts() (mounts []workspace.Mount, own []string, err error) {
	if r.options.Mounts != nil {
		mounts = r.options.Mounts()
		for _, mount := range mounts {
			if mount.Writable {
				own = append(own, mount.Name)
			}
		}
		return mounts, own, nil
	}
	if r.options.Copied == nil {
		return nil, nil, nil
	}
	mounts = slices.Clone(r.base.Mounts())
	for i, mount := range mounts {
		if slices.Contains(r.options.Copied, mount.Name) {
			if mounts[i].FS, err = copyOf(mount.FS); err != nil {
				return nil, nil, fmt.Errorf("copy the folder '%s' for the case: %w", mount.Name, err)
			}
			mounts[i].Writable = true
		}
	}
	return mounts, r.options.Copied, nil
}

func copyOf(files fs.FS) (folder.Writable, error) {
	copied, room := folder.NewMemory(), int64(maxCopiedBytes)
	return copied, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if room -= info.Size(); room < 0 {
			return fmt.Errorf("it holds more than the limit of %d MiB; keep only samples in it", maxCopiedBytes>>20)
		}
		file, err := files.Open(name)
		if err != nil {
			return err
		}
		_, err = copied.WriteFile(name, file, false)
		return errors.Join(err, file.Close())
	})
}
