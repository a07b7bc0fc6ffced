// Package workspace is the tree of files that an agent sees: its session's
// folder with the host's mounts laid over it. It has the file tools and loads
// the skills. Whether a call may run is for package policy to say.
package workspace

import (
	"fmt"
	"io"
	"io/fs"
	"sync"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/folder"
	"github.com/archmax/archmax/internal/spec/policy"
)

// A Workspace is the part of the tree that all sessions share. It is safe for
// concurrent use.
type Workspace struct {
	mounts      []*source
	skills      []policy.Skill
	diagnostics []diag.Diagnostic
}

// Open checks a mount table and loads the skills. Each of skillSources is the
// tree path of a bundle or of a directory of bundles; nil means skills/.
func Open(mounts []Mount, skillSources []string) (*Workspace, error) {
	w := &Workspace{}
	for _, mount := range mounts {
		if err := w.add(mount); err != nil {
			return nil, fmt.Errorf("mount %q: %w", mount.Name, err)
		}
	}
	if err := w.loadSkills(skillSources); err != nil {
		return nil, err
	}
	return w, nil
}

// Mounts returns the mount table in the host's order.
func (w *Workspace) Mounts() []policy.Mount {
	mounts := make([]policy.Mount, len(w.mounts))
	for i, s := range w.mounts {
		mounts[i] = s.Mount
	}
	return mounts
}

// Skills returns every bundle, the Broken ones too. The caller must not change it.
func (w *Workspace) Skills() []policy.Skill { return w.skills }

// Diagnostics returns what is wrong with the bundles: skill.name, skill.long and skill.skipped.
func (w *Workspace) Diagnostics() []diag.Diagnostic { return w.diagnostics }

// A Tree is the files of one session. It is safe for concurrent use. Its
// errors name paths of the tree and never those of the host.
type Tree struct {
	workspace *Workspace
	session   *source
	fence     Fence
	memory    Memory
	attaching *sync.Mutex
}

// Tree lays the mounts over a session's folder. Calls that may run at the same
// time in one session must share one Tree.
func (w *Workspace) Tree(session folder.Writable) *Tree {
	fence, _ := session.(Fence)
	return &Tree{workspace: w, fence: fence, attaching: new(sync.Mutex), session: &source{fsys: session, writer: session}}
}

// Open opens a regular file, whatever the grants say.
func (t *Tree) Open(path string) (fs.File, error) {
	found, err := t.file(path)
	if err != nil {
		return nil, err
	}
	if t.memory != nil {
		if err := found.readVersion(); err != nil {
			return nil, err
		}
		found.learnIfNew()
	}
	return found.open()
}

// Size returns the size of a regular file, whatever the grants say.
func (t *Tree) Size(path string) (int64, error) {
	found, err := t.file(path)
	if err != nil {
		return 0, err
	}
	return found.info.Size(), nil
}

// Write stores a file where a file tool could, whatever the grants say.
func (t *Tree) Write(path string, content io.Reader) (int64, error) {
	found, err := changeable(t.fileOrNothing(path))
	if err != nil {
		return 0, err
	}
	return found.overwrite(content)
}

// Remove deletes a regular file, whatever the grants say.
func (t *Tree) Remove(path string) error {
	found, err := t.file(path)
	if err != nil {
		return err
	}
	return found.remove()
}
