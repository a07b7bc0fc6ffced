package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/archmax/archmax/internal/base/folder"
	"github.com/archmax/archmax/internal/spec/policy"
)

// A Mount serves a directory, or one file, at a path of every session's tree.
type Mount struct {
	// Name is the path in the tree, such as "manuals" or "shared/prices". The
	// longest name that holds a path serves it.
	Name string
	// FS has the files. Symbolic links in it are never followed.
	FS fs.FS
	// File, if set, makes this a mount of the one file of that name in FS.
	File string
	// Writable lets workflows change the files; no grant can do that without it.
	// FS must then have the WriteFile and Remove methods of a session's folder.
	Writable bool
	// Governed keeps the mount out of every state that is not granted it.
	// Otherwise it is present until denied.
	Governed bool
	// BrowseOnly makes glob and grep skip the mount unless their path is in it.
	BrowseOnly bool
}

// DefaultMounts serves skills/, AGENTS.md and .platform/ from a workspace's
// root, read-only. Any of them may be missing.
func DefaultMounts(root fs.FS) []Mount {
	return []Mount{
		{Name: policy.SkillsDir, FS: subtree{root, policy.SkillsDir}},
		{Name: "AGENTS.md", FS: root, File: "AGENTS.md"},
		{Name: ".platform", FS: subtree{root, ".platform"}},
	}
}

// subtree is like fs.Sub, but exposes its parts, so that dir is checked
// for links like every other segment of a path.
type subtree struct {
	root fs.FS
	dir  string
}

func (s subtree) Open(name string) (fs.File, error) {
	sub, err := fs.Sub(s.root, s.dir)
	if err != nil {
		return nil, err
	}
	return sub.Open(name)
}

// A source holds a part of the tree. It is a mount, or the session's folder if it has no name.
type source struct {
	policy.Mount
	fsys fs.FS
	// base is the name in fsys of the mount's directory or file; "" is its root.
	base   string
	writer folder.Writable // nil if read-only
	// editing keeps concurrent edits of a file from undoing each other.
	editing sync.Mutex
	// changing is locked from the check of a version until the change, if fsys cannot do both in one step.
	changing sync.Mutex
}

func (w *Workspace) add(mount Mount) error {
	name := strings.Trim(mount.Name, "/")
	first, _, _ := strings.Cut(name, "/")
	writer, canWrite := mount.FS.(folder.Writable)
	switch {
	case name == "." || !fs.ValidPath(name) || !policy.Plain(name) || strings.ContainsAny(name, "*?[]{}"):
		return errors.New("a name is plain segments joined by /, none of them empty, . or .., and has none of * ? [ ] { }")
	case policy.Reserved(first) || strings.EqualFold(first, policy.Workflows):
		return fmt.Errorf("%s/ is reserved; choose another name", first)
	case slices.ContainsFunc(w.mounts, func(s *source) bool { return s.Name == name }):
		return errors.New("the name is used twice")
	case mount.FS == nil:
		return errors.New("FS is nil")
	case mount.File != "" && (mount.File == "." || !fs.ValidPath(mount.File)):
		return fmt.Errorf("%q is not the name of a file in FS", mount.File)
	case mount.Writable && !canWrite:
		return errors.New("it is marked Writable, but its FS has no WriteFile and Remove methods")
	}
	s := &source{fsys: mount.FS, base: mount.File, Mount: policy.Mount{
		Name: name, File: mount.File != "", Writable: mount.Writable, Governed: mount.Governed, BrowseOnly: mount.BrowseOnly,
	}}
	if sub, ok := mount.FS.(subtree); ok {
		s.fsys, s.base = sub.root, path.Join(sub.dir, mount.File)
	}
	if mount.Writable {
		s.writer = writer
	}
	w.mounts = append(w.mounts, s)
	return nil
}

// Protect fails if a writable mount would let an agent rewrite its own rules:
// if it is the authored root, workflows/ or a directory in it.
func (w *Workspace) Protect(authored fs.FS) error {
	for _, s := range w.mounts {
		if s.Writable && holdsWorkflows(s.fsys, authored) {
			return fmt.Errorf("mount %q: it is writable, and backed by the files that hold workflows/; give it a directory of its own", s.Name)
		}
	}
	return nil
}

func holdsWorkflows(mounted, authored fs.FS) bool {
	if sameFS(mounted, authored) {
		return true
	}
	top, err := fs.Stat(mounted, ".")
	if err != nil {
		return false
	}
	isTop := func(dir string) bool {
		info, err := fs.Stat(authored, dir)
		return err == nil && os.SameFile(top, info)
	}
	found := isTop(".")
	// The walk's only error would be the callback's.
	_ = fs.WalkDir(authored, policy.Workflows, func(name string, entry fs.DirEntry, err error) error {
		found = found || err == nil && !entry.Type().IsRegular() && isTop(name)
		return nil
	})
	return found
}

func sameFS(a, b fs.FS) bool { return reflect.ValueOf(a).Comparable() && a == b }

// mountAt returns the mount that serves a canonical path, or nil.
func (w *Workspace) mountAt(canonical string) (longest *source) {
	for _, s := range w.mounts {
		holds := canonical == s.Name || !s.File && policy.Within(canonical, s.Name)
		if holds && (longest == nil || len(s.Name) > len(longest.Name)) {
			longest = s
		}
	}
	return longest
}
