package git

import "slices"

type namedCommit struct {
	hash Hash
	Commit
}

// deepens reports whether the client asks to move the end of its history.
func (f *fetch) deepens() bool { return f.depth > 0 || f.since != nil }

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

// A boundary reports whether a commit, so far from the wanted ones, is sent without its parents.
type boundary func(h Hash, c Commit, distance int) (bool, error)

func (r *Repo) boundary(f *fetch) (boundary, error) {
	ends, err := f.shallow, error(nil)
	switch {
	case f.since != nil:
		return func(_ Hash, c Commit, _ int) (bool, error) { return r.hasParentBefore(c, *f.since) }, nil
	case f.depth > 0 && slices.Contains(f.capabilities, "deepen-relative"):
		ends, err = r.deepenedEnds(f)
	case f.depth > 0:
		return func(_ Hash, _ Commit, distance int) (bool, error) { return distance+1 == f.depth, nil }, nil
	}
	return func(h Hash, _ Commit, _ int) (bool, error) { return ends[h], nil }, err
}

func (r *Repo) hasParentBefore(c Commit, time int64) (bool, error) {
	for _, h := range c.Parents {
		if parent, err := r.Commit(h); err != nil || parent.committed < time {
			return true, err
		}
	}
	return false, nil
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
