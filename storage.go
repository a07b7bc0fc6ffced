package archmax

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"

	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// storageDir has a folder for each of the Storage folders that the workspace would have on a server.
const storageDir = "storage"

// storageMounts serves the folders of storage/ as a server serves its Storage folders. Without a Root, they are read-only.
func (c Config) storageMounts() (mounts []Mount) {
	if c.Mounts != nil {
		return nil
	}
	entries, _ := fs.ReadDir(c.authored(), storageDir) // most workspaces have none
	for _, entry := range entries {
		name := entry.Name()
		// The workspace may be part of a program that keeps other things in storage/.
		if !entry.IsDir() || !workflow.ValidSlug(name) || policy.Reserved(name) || slices.Contains([]string{policy.SkillsDir, policy.Workflows}, name) {
			continue
		}
		mount := Mount{Name: name, FS: Dir(filepath.Join(c.root(), storageDir, name)), Writable: true, Governed: true}
		if c.FS != nil && c.Root == "" {
			mount.Writable = false
			mount.FS, _ = fs.Sub(c.FS, path.Join(storageDir, name)) // the name is valid
		}
		mounts = append(mounts, mount)
	}
	return mounts
}
