package workspace

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/spec/policy"
)

// A node is a regular file or a directory that a listing shows.
type node struct {
	// shown has a leading slash and, for a directory, a final one. Sorting by it
	// makes a walk come out in the order of whole paths.
	shown string
	// stored is nil for a directory that is known only from the mount table.
	stored fs.DirEntry
}

func fileNode(canonical string, stored fs.DirEntry) node { return node{"/" + canonical, stored} }
func dirNode(canonical string, stored fs.DirEntry) node  { return node{"/" + canonical + "/", stored} }

func (n node) canonical() string { return strings.Trim(n.shown, "/") }
func (n node) isDir() bool       { return strings.HasSuffix(n.shown, "/") }

// A view is the tree as one call may see it.
type view struct {
	ctx     context.Context
	tree    *Tree
	visible func(string) bool
	// skipped counts what a walk could not read.
	skipped int
}

func (t *Tree) view(ctx context.Context, visible func(string) bool) *view {
	return &view{ctx: ctx, tree: t, visible: func(canonical string) bool {
		// A name that is not plain cannot be opened, and could fake a line of the listing.
		return !policy.Internal(canonical) && policy.Plain(canonical) && withinLimits(canonical) &&
			(visible == nil || visible(canonical))
	}}
}

// start finds the node that a call names. A path with nothing at it is an
// empty directory.
func (v *view) start(written string) (node, error) {
	p, err := v.tree.locate(written)
	if err != nil {
		return node{}, err
	}
	switch err := p.stat(); {
	case errors.Is(err, fs.ErrNotExist):
		return dirNode(p.canonical, nil), nil
	case err != nil:
		return node{}, p.fail(err)
	case p.info.IsDir() && !p.source.File:
		return dirNode(p.canonical, fs.FileInfoToDirEntry(p.info)), nil
	case !p.info.Mode().IsRegular():
		return node{}, p.fail(errSpecial)
	case !v.visible(p.canonical):
		return dirNode(p.canonical, nil), nil
	}
	return fileNode(p.canonical, fs.FileInfoToDirEntry(p.info)), nil
}

// children lists a directory in order: what its source stores there, with the
// mounts laid over it.
func (v *view) children(dir node) ([]node, error) {
	canonical := dir.canonical()
	stored, err := v.stored(dir)
	if err != nil {
		return nil, err
	}
	byPath := map[string]node{}
	for _, entry := range stored {
		child := path.Join(canonical, entry.Name())
		switch {
		case !v.visible(child):
		case entry.IsDir():
			byPath[child] = dirNode(child, entry)
		case entry.Type().IsRegular():
			byPath[child] = fileNode(child, entry)
		}
	}
	v.overlay(canonical, byPath)
	children := make([]node, 0, len(byPath))
	for _, child := range byPath {
		children = append(children, child)
	}
	slices.SortFunc(children, func(a, b node) int { return strings.Compare(a.shown, b.shown) })
	return children, nil
}

func (v *view) stored(dir node) ([]fs.DirEntry, error) {
	p := v.tree.placeOf(dir.canonical())
	if dir.stored == nil {
		if err := p.stat(); errors.Is(err, fs.ErrNotExist) || errors.Is(err, errLink) || err == nil && !p.info.IsDir() {
			return nil, nil
		} else if err != nil {
			return nil, p.fail(err)
		}
	}
	entries, err := fs.ReadDir(p.source.fsys, p.name)
	return entries, failure("/"+p.canonical, err)
}

// overlay puts the mounts, and the directories that lead to them, among the
// children of dir. What the source stores under a mount's name is covered.
func (v *view) overlay(dir string, children map[string]node) {
	if _, stored := children[policy.Scratchpad]; dir == "" && !stored && v.visible(policy.Scratchpad) {
		children[policy.Scratchpad] = dirNode(policy.Scratchpad, nil)
	}
	mounts := v.tree.workspace.mounts
	for _, s := range mounts {
		delete(children, s.Name)
	}
	for _, s := range mounts {
		if s.Name == dir || !policy.Within(s.Name, dir) || !v.visible(s.Name) {
			continue
		}
		next, _, _ := strings.Cut(relative(s.Name, dir), "/")
		child := path.Join(dir, next)
		if !s.File || child != s.Name {
			children[child] = dirNode(child, nil)
		} else if file, err := v.tree.file(s.Name); err == nil {
			children[child] = fileNode(child, fs.FileInfoToDirEntry(file.info))
		}
	}
}

// relative takes dir off a canonical path that lies in it.
func relative(canonical, dir string) string { return strings.TrimPrefix(canonical[len(dir):], "/") }

// walk calls visit for each file at or under start, in order, until it returns
// false. It enters only the directories that enter accepts.
func (v *view) walk(start node, enter func(dir string) bool, visit func(file node) bool) error {
	if !start.isDir() {
		visit(start)
		return v.ctx.Err()
	}
	pending, err := v.children(start)
	slices.Reverse(pending)
	for len(pending) > 0 && v.ctx.Err() == nil {
		next := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if !next.isDir() {
			if !visit(next) {
				break
			}
		} else if enter(next.canonical()) {
			children, err := v.children(next)
			if err != nil {
				v.skipped++
			}
			slices.Reverse(children)
			pending = append(pending, children...)
		}
	}
	return errors.Join(err, v.ctx.Err())
}
