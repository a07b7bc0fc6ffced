package git

import "errors"

// ErrSkipParents keeps [Repo.History] from going past a commit.
var ErrSkipParents = errors.New("skip the parents")

// History visits each commit that the heads reach once, nearest first, with its
// distance from them, until visit fails.
func (r *Repo) History(heads []Hash, visit func(h Hash, c Commit, distance int) error) error {
	seen := map[Hash]bool{}
	for distance := 0; len(heads) > 0; distance++ {
		var parents []Hash
		for _, h := range heads {
			if seen[h] {
				continue
			}
			seen[h] = true
			c, err := r.Commit(h)
			if err == nil {
				err = visit(h, c, distance)
			}
			if err == nil {
				parents = append(parents, c.Parents...)
			} else if !errors.Is(err, ErrSkipParents) {
				return err
			}
		}
		heads = parents
	}
	return nil
}

var errFound = errors.New("found")

// Find returns the nearest commit in head's history that is wanted, or the zero Hash.
func (r *Repo) Find(head Hash, wanted func(Hash) bool) (found Hash, err error) {
	err = r.History([]Hash{head}, func(h Hash, _ Commit, _ int) error {
		if wanted(h) {
			found = h
			return errFound
		}
		return nil
	})
	if errors.Is(err, errFound) {
		err = nil
	}
	return found, err
}

// A Set is objects, in the order in which they were met.
type Set struct {
	Order []Hash
	has   map[Hash]bool
}

// Has reports whether the object was met.
func (s *Set) Has(h Hash) bool { return s.has[h] }

func (s *Set) add(h Hash) bool {
	if s.has[h] {
		return false
	}
	if s.has == nil {
		s.has = map[Hash]bool{}
	}
	s.has[h], s.Order = true, append(s.Order, h)
	return true
}

// addTree adds a tree and all below it to s. It bypasses the cache of trees, which a whole history would flood.
func (r *Repo) addTree(s *Set, h Hash) error {
	if !s.add(h) {
		return nil
	}
	data, err := r.read(h, TreeKind)
	if err != nil {
		return err
	}
	tree, err := parseTree(data)
	for _, e := range tree {
		if e.IsFile() {
			s.add(e.Hash)
		} else if err := r.addTree(s, e.Hash); err != nil {
			return err
		}
	}
	return err
}

// Reachable returns every object that the heads need.
func (r *Repo) Reachable(heads []Hash) (*Set, error) {
	s := &Set{}
	return s, r.History(heads, func(h Hash, c Commit, _ int) error {
		s.add(h)
		return r.addTree(s, c.Tree)
	})
}

// IsStaged reports whether an object was added in memory.
func (r *Repo) IsStaged(h Hash) bool {
	_, staged := r.staged[h]
	return staged
}

// Unsaved visits the staged objects that head needs.
func (r *Repo) Unsaved(head Hash, visit func(Hash, Object) error) error {
	var seen Set
	for todo := []Hash{head}; len(todo) > 0; {
		h := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		o, staged := r.staged[h]
		if !staged || !seen.add(h) {
			continue
		}
		var err error
		switch o.Kind {
		case CommitKind:
			var c Commit
			c, err = r.Commit(h)
			todo = append(append(todo, c.Tree), c.Parents...)
		case TreeKind:
			var tree Tree
			tree, err = r.Tree(h)
			for _, e := range tree {
				if r.IsStaged(e.Hash) {
					todo = append(todo, e.Hash)
				}
			}
		}
		if err == nil {
			err = visit(h, o)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Inspect checks that the staged commits below head are well formed and whole,
// and visits each file that one changes against its first parent.
func (r *Repo) Inspect(head Hash, visit func(commit Hash, c Change, size int64) error) error {
	err := r.Unsaved(head, func(h Hash, o Object) error {
		if o.Kind != TreeKind {
			return nil
		}
		tree, err := r.Tree(h)
		return errors.Join(err, tree.check())
	})
	if err == nil {
		err = r.History([]Hash{head}, func(h Hash, c Commit, _ int) error { return r.inspectCommit(h, c, visit) })
	}
	if errors.Is(err, ErrMissing) {
		return malformed("the push is incomplete (%v); from a shallow clone, run git fetch --unshallow first", err)
	}
	return err
}

func (r *Repo) inspectCommit(h Hash, c Commit, visit func(Hash, Change, int64) error) (err error) {
	if !r.IsStaged(h) {
		return ErrSkipParents
	}
	if c.Tree == EmptyTree {
		r.Stage(Object{Kind: TreeKind}) // git knows it without being sent it
	}
	parent := Commit{Tree: EmptyTree}
	if len(c.Parents) > 0 {
		if parent, err = r.Commit(c.Parents[0]); err != nil {
			return err
		}
	}
	return r.Diff(parent.Tree, c.Tree, func(change Change) error {
		if !change.New.IsFile() {
			return visit(h, change, 0)
		}
		kind, size, err := r.Stat(change.New.Hash)
		if err == nil && kind != BlobKind {
			err = errMalformedTree
		}
		if err != nil {
			return err
		}
		return visit(h, change, size)
	})
}
