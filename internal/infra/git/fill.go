package git

// Fill stages a tree with all of root, and the entries that only other has. Of other's top-level entries, it takes
// those whose names are wanted.
func (r *Repo) Fill(root, other Hash, wanted func(name string) bool) (Hash, error) {
	ours, err := r.Tree(root)
	if err != nil || root == other {
		return root, err
	}
	theirs, err := r.Tree(other)
	if err != nil {
		return root, err
	}
	changed := map[string]Entry{}
	for _, entry := range theirs {
		switch own := ours.find(entry.Name); {
		case !wanted(entry.Name):
		case own.Hash.IsZero():
			changed[entry.Name] = entry
		case own.Mode == Directory && entry.Mode == Directory:
			if own.Hash, err = r.Fill(own.Hash, entry.Hash, func(string) bool { return true }); err != nil {
				return root, err
			}
			changed[entry.Name] = own
		}
	}
	if len(changed) == 0 {
		return root, nil
	}
	return r.Stage(ours.with(changed).object()), nil
}
