package git

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
)

// MaxDepth is the most segments that a path has.
const MaxDepth = 32

// ErrMissing means that no object of the wanted kind has the hash.
var ErrMissing = errors.New("no such object")

// A Source has the stored objects. Both methods fail with [ErrMissing].
type Source interface {
	Load(Hash) (Object, error)
	Stat(Hash) (kind Kind, size int64, err error)
}

// A Repo lays new objects over stored ones. Reads may run at the same time as
// each other, but not as a method that adds objects.
type Repo struct {
	stored Source
	staged map[Hash]Object
	trees  sync.Map // Hash → Tree
}

// Open starts with nothing staged.
func Open(stored Source) *Repo { return &Repo{stored: stored, staged: map[Hash]Object{}} }

// Stage adds an object in memory.
func (r *Repo) Stage(o Object) Hash {
	h := o.Hash()
	r.staged[h] = o
	return h
}

// StageCommit adds a commit in memory.
func (r *Repo) StageCommit(c Commit, by Author) Hash {
	if c.Tree == EmptyTree {
		r.Stage(Object{Kind: TreeKind})
	}
	return r.Stage(c.object(by))
}

// Load implements Source.
func (r *Repo) Load(h Hash) (Object, error) {
	if o, ok := r.staged[h]; ok {
		return o, nil
	}
	return r.stored.Load(h)
}

// Stat implements Source.
func (r *Repo) Stat(h Hash) (Kind, int64, error) {
	if o, ok := r.staged[h]; ok {
		return o.Kind, int64(len(o.Data)), nil
	}
	return r.stored.Stat(h)
}

func (r *Repo) read(h Hash, kind Kind) ([]byte, error) {
	o, err := r.Load(h)
	if err == nil && o.Kind != kind {
		err = ErrMissing
	}
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", kind, h, err)
	}
	return o.Data, nil
}

// Blob returns a file's content.
func (r *Repo) Blob(h Hash) ([]byte, error) { return r.read(h, BlobKind) }

// Commit returns a commit.
func (r *Repo) Commit(h Hash) (Commit, error) {
	data, err := r.read(h, CommitKind)
	if err != nil {
		return Commit{}, err
	}
	return parseCommit(data)
}

// Tree returns a tree, which the caller must not change.
func (r *Repo) Tree(h Hash) (Tree, error) {
	if h == EmptyTree {
		return nil, nil
	}
	if known, ok := r.trees.Load(h); ok {
		return known.(Tree), nil
	}
	data, err := r.read(h, TreeKind)
	if err != nil {
		return nil, err
	}
	tree, err := parseTree(data)
	if err == nil {
		r.trees.Store(h, tree)
	}
	return tree, err
}

// Lookup returns the entry at a path below root, or the zero Entry.
func (r *Repo) Lookup(root Hash, name string) (Entry, error) {
	entry := Entry{Name: ".", Mode: Directory, Hash: root}
	if name == "." {
		return entry, nil
	}
	for segment := range strings.SplitSeq(name, "/") {
		if entry.Mode != Directory {
			return Entry{}, nil
		}
		tree, err := r.Tree(entry.Hash)
		if err != nil {
			return Entry{}, err
		}
		entry = tree.find(segment)
	}
	return entry, nil
}

// Edit stages the trees that result from setting each path to a hash, or from
// removing it with all below it if the hash is zero. An entry keeps its
// executable bit. Only the trees on the way to an edit are read.
func (r *Repo) Edit(root Hash, edits map[string]Hash) (Hash, error) {
	old, err := r.Tree(root)
	if err != nil || len(edits) == 0 {
		return root, err
	}
	changed, below := map[string]Entry{}, map[string]map[string]Hash{}
	for name, h := range edits {
		if dir, rest, nested := strings.Cut(name, "/"); nested {
			if below[dir] == nil {
				below[dir] = map[string]Hash{}
			}
			below[dir][rest] = h
		} else if old.find(name).Mode == Executable {
			changed[name] = Entry{name, Executable, h}
		} else {
			changed[name] = Entry{name, File, h}
		}
	}
	for dir, edits := range below {
		here, replaced := changed[dir]
		start := old.find(dir)
		if start.Mode != Directory || replaced {
			start.Hash = EmptyTree
		}
		switch h, err := r.Edit(start.Hash, edits); {
		case err != nil:
			return Hash{}, err
		case h != EmptyTree && !here.Hash.IsZero():
			return Hash{}, fmt.Errorf("%s is both a file and a directory", dir)
		case h != EmptyTree:
			changed[dir] = Entry{dir, Directory, h}
		case start.Mode == Directory && !replaced:
			changed[dir] = Entry{Name: dir}
		}
	}
	tree := old.with(changed)
	h := r.Stage(tree.object())
	r.trees.Store(h, tree)
	return h, nil
}

// with merges in the changed entries, of which those without a hash are removals.
func (t Tree) with(changed map[string]Entry) Tree {
	merged := append(make(Tree, 0, len(t)+len(changed)), t...)
	for name := range changed {
		if i := t.index(name); i >= 0 {
			merged[i].Mode = 0
		}
	}
	merged = slices.DeleteFunc(merged, func(e Entry) bool { return e.Mode == 0 })
	for _, e := range slices.SortedFunc(maps.Values(changed), inTreeOrder) {
		if !e.Hash.IsZero() {
			at, _ := slices.BinarySearchFunc(merged, e, inTreeOrder)
			merged = slices.Insert(merged, at, e)
		}
	}
	return merged
}

// A Change is a file that differs between two trees. One side may be zero.
type Change struct {
	Path     string
	Old, New Entry
}

// Diff visits the files that differ, in git's order, until visit fails. It reads
// no tree that both sides share.
func (r *Repo) Diff(from, to Hash, visit func(Change) error) error {
	return r.diff("", from, to, visit)
}

func (r *Repo) diff(dir string, from, to Hash, visit func(Change) error) error {
	if strings.Count(dir, "/") >= MaxDepth {
		return malformed("%.200q is nested deeper than the limit of %d folders", path.Clean(dir), MaxDepth)
	}
	before, err := r.Tree(from)
	if err != nil {
		return err
	}
	after, err := r.Tree(to)
	for err == nil && len(before)+len(after) > 0 {
		var c Change
		switch {
		case len(before) > 0 && len(after) > 0 && before[0] == after[0]:
			before, after = before[1:], after[1:]
			continue
		case len(after) == 0 || len(before) > 0 && inTreeOrder(before[0], after[0]) < 0:
			c.Old, before = before[0], before[1:]
		case len(before) == 0 || inTreeOrder(before[0], after[0]) > 0:
			c.New, after = after[0], after[1:]
		default:
			c.Old, c.New, before, after = before[0], after[0], before[1:], after[1:]
		}
		c.Path = dir + max(c.Old.Name, c.New.Name)
		if c.Old.IsFile() || c.New.IsFile() {
			err = visit(c)
		} else {
			err = r.diff(c.Path+"/", c.Old.subtree(), c.New.subtree(), visit)
		}
	}
	return err
}

func (e Entry) subtree() Hash {
	if e.Mode == Directory {
		return e.Hash
	}
	return EmptyTree
}
