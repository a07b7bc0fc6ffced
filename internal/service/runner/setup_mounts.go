package runner

import (
	"cmp"
	"io/fs"
	"slices"

	"github.com/archmax/archmax/internal/base/folder"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/flatfs"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/storage"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/sessions"
)

// withLists wraps the file lists behind the mounts of Storage, buckets and knowledge.
func withLists(mounts []workspace.Mount, wrap func(name string, list flatfs.List) flatfs.List) []workspace.Mount {
	mounts = slices.Clone(mounts)
	for i, mount := range mounts {
		if flat, ok := mount.FS.(flatfs.FS); ok {
			mounts[i].FS = flatfs.FS{List: wrap(mount.Name, flat.List)}
		}
	}
	return mounts
}

// Overlay gives mounts that read the same files, but keep every change in changes and leave the originals alone.
func Overlay(mounts []workspace.Mount, changes flatfs.List) []workspace.Mount {
	return withLists(mounts, func(name string, list flatfs.List) flatfs.List {
		return flatfs.Overlay{Below: list, Changes: changes, Folder: name}
	})
}

// withKnowledge adds the kit's documents, unless the environment has a mount of that name itself.
func (s *Service) withKnowledge(mounts []workspace.Mount, equipment kits.Equipment, place sessions.Place) (_ []workspace.Mount, added bool) {
	if equipment.Kit.ID == "" || slices.ContainsFunc(mounts, func(m workspace.Mount) bool { return content.IsKnowledge(m.Name) }) {
		return mounts, false
	}
	return append(mounts, workspace.Mount{Name: content.KnowledgeMount, FS: flatfs.FS{List: &storageFiles{s, place, storage.Knowledge(equipment.Kit.ID), nil}}, Governed: true}), true
}

// mounts gives the Storage folders and the buckets. If an old version gives both one name, the folder wins.
func (s *Service) mounts(in inputs, place sessions.Place, files versions.Snapshot) (mounts []workspace.Mount, err error) {
	for _, f := range in.Folders {
		mounts = append(mounts, workspace.Mount{Name: f.Name, FS: flatfs.FS{List: &storageFiles{s, place, f, nil}}, Writable: true, Governed: true})
	}
	remotes, err := content.MountsIn(files)
	for _, m := range remotes {
		if !slices.ContainsFunc(in.Folders, func(f storage.Folder) bool { return f.Name == m.Slug }) {
			list := &bucketFiles{service: s}
			list.Bucket, list.broken = s.Content.OpenBucket(m, in.Connections[m.Connection], in.Credentials)
			mounts = append(mounts, workspace.Mount{Name: m.Slug, FS: flatfs.FS{List: list}, Writable: !m.ReadOnly, Governed: true})
		}
	}
	return mounts, err
}

func asFileError(err error) error {
	if problem.Missing(err) {
		return fs.ErrNotExist
	}
	return err
}

// The session's tree changes files only through these, so both lists must have them.
var _, _ folder.Versioned = (*storageFiles)(nil), (*bucketFiles)(nil)

// withholdMounts applies what gates withhold. It closes the buckets that unapproved files may not use, and makes
// every mount read-only for a draft that the environment's own gate holds.
func withholdMounts(in inputs, mounts []workspace.Mount, files versions.Snapshot) ([]workspace.Mount, error) {
	r := in.restraint
	remotes, err := content.MountsIn(files)
	closed := map[string]string{}
	for _, m := range remotes {
		closed[m.Slug] = cmp.Or(r.Connections[m.Connection], r.UnapprovedMounts[m.Slug])
	}
	for _, f := range in.Folders {
		delete(closed, f.Name) // a folder wins over a remote mount of its name
	}
	return withLists(mounts, func(name string, list flatfs.List) flatfs.List {
		switch {
		case closed[name] != "":
			return flatfs.Closed{Why: workspace.Refusal("cannot be used: " + closed[name])}
		case r.Everything != "":
			return flatfs.Frozen{List: list, Why: workspace.Refusal("cannot be changed: " + r.Everything)}
		}
		return list
	}), err
}
