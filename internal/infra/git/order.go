package git

import "slices"

// TopDown orders stored objects so that each comes before those that it refers to. If they are deleted in that order,
// whatever is left stays whole. A push relies on that when it names a commit that the repository has.
func (r *Repo) TopDown(objects []Hash) ([]Hash, error) {
	// referrers counts how often the objects that are not in order yet refer to each one.
	referrers, below := make(map[Hash]int, len(objects)), map[Hash][]Hash{}
	for _, h := range objects {
		referrers[h] = 0
	}
	for _, h := range objects {
		all, err := r.references(h)
		if err != nil {
			return nil, err
		}
		for _, to := range all {
			if _, among := referrers[to]; among {
				below[h] = append(below[h], to)
				referrers[to]++
			}
		}
	}
	ordered := slices.DeleteFunc(slices.Clone(objects), func(h Hash) bool { return referrers[h] > 0 })
	for i := 0; i < len(ordered); i++ {
		for _, to := range below[ordered[i]] {
			if referrers[to]--; referrers[to] == 0 {
				ordered = append(ordered, to)
			}
		}
	}
	return ordered, nil
}

func (r *Repo) references(h Hash) (all []Hash, err error) {
	kind, _, err := r.Stat(h)
	switch kind {
	case CommitKind:
		c, err := r.Commit(h)
		return append([]Hash{c.Tree}, c.Parents...), err
	case TreeKind:
		tree, err := r.Tree(h)
		for _, e := range tree {
			all = append(all, e.Hash)
		}
		return all, err
	}
	return nil, err
}
