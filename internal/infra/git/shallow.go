package git

import (
	"cmp"
	"slices"
)

type namedCommit struct {
	hash Hash
	Commit
}

// deepens reports whether the client asks to move the end of its history.
func (f *fetch) deepens() bool { return f.depth > 0 || f.cuts() }

// cuts reports whether it does so by a time or by refs.
func (f *fetch) cuts() bool { return f.since != nil || len(f.excluded) > 0 }

// wantedCommits also tells a client that deepens where its history will end.
func (r *Repo) wantedCommits(f *fetch, out *lines) (wanted []namedCommit, err error) {
	if !f.deepens() && !f.done {
		return nil, nil
	}
	endsAt, err := r.boundary(f)
	if err != nil {
		return nil, err
	}
	var completed []Hash
	err = r.History(f.wants, func(h Hash, c Commit, distance int) error {
		wanted = append(wanted, namedCommit{h, c})
		ends, err := endsAt(h, c, distance)
		switch {
		case err != nil:
			return err
		case ends && len(c.Parents) > 0:
			if !f.shallow[h] {
				out.add("shallow %s", h)
			}
			return ErrSkipParents
		case f.shallow[h]:
			completed = append(completed, h)
		}
		return nil
	})
	if f.deepens() {
		for _, h := range completed {
			out.add("unshallow %s", h)
		}
		out.flush()
	}
	return wanted, err
}

// A boundary reports whether a commit, at some distance from the wanted ones, is sent without its parents.
type boundary func(h Hash, c Commit, distance int) (bool, error)

func (r *Repo) boundary(f *fetch) (boundary, error) {
	ends, err := f.shallow, error(nil)
	switch {
	case f.cuts() && f.depth > 0:
		return nil, refusal("a depth cannot be combined with --shallow-since or --shallow-exclude")
	case f.cuts():
		return r.cutBoundary(f)
	case f.depth > 0 && slices.Contains(f.capabilities, "deepen-relative"):
		ends, err = r.deepenedEnds(f)
	case f.depth > 0:
		return func(_ Hash, _ Commit, distance int) (bool, error) { return distance+1 == f.depth, nil }, nil
	}
	return func(h Hash, _ Commit, _ int) (bool, error) { return ends[h], nil }, err
}

// cutBoundary ends the history above each commit that is too old, or that an excluded ref reaches.
func (r *Repo) cutBoundary(f *fetch) (boundary, error) {
	excluded, err := r.excludedCommits(f)
	if err != nil {
		return nil, err
	}
	kept := func(commits []Hash) (count int, err error) {
		for _, h := range commits {
			c, err := r.Commit(h)
			if err != nil {
				return 0, err
			}
			if !excluded[h] && (f.since == nil || c.committed >= *f.since) {
				count++
			}
		}
		return count, nil
	}
	count, err := kept(f.wants)
	if err != nil {
		return nil, err
	}
	if count == 0 {
		return nil, refusal("no commits selected for shallow requests")
	}
	return func(_ Hash, c Commit, _ int) (bool, error) {
		count, err := kept(c.Parents)
		return count < len(c.Parents), err
	}, nil
}

func (r *Repo) excludedCommits(f *fetch) (map[Hash]bool, error) {
	refs := map[string]Hash{}
	for _, b := range f.branches {
		refs[BranchPrefix+b.Name] = b.Head
	}
	refs["HEAD"] = refs[BranchPrefix+f.main]
	var heads []Hash
	for _, name := range f.excluded {
		head := cmp.Or(refs[name], refs["refs/"+name], refs[BranchPrefix+name])
		if head.IsZero() {
			return nil, refusal("there is no branch to exclude named " + name)
		}
		heads = append(heads, head)
	}
	excluded := map[Hash]bool{}
	return excluded, r.History(heads, func(h Hash, _ Commit, _ int) error {
		excluded[h] = true
		return nil
	})
}

// deepenedEnds counts the depth from where the client's history ends now.
func (r *Repo) deepenedEnds(f *fetch) (map[Hash]bool, error) {
	var present []Hash
	above, ends := map[Hash]bool{}, map[Hash]bool{}
	err := r.History(f.wants, func(h Hash, _ Commit, _ int) error {
		if above[h] = true; f.shallow[h] {
			present = append(present, h)
			return ErrSkipParents
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return ends, r.History(present, func(h Hash, _ Commit, distance int) error {
		if distance < f.depth {
			return nil
		}
		ends[h] = !above[h]
		return ErrSkipParents
	})
}
