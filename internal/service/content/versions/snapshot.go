package versions

import (
	"bytes"
	"io/fs"
	"path"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/git"
)

// A Snapshot is the files of a version or of a draft.
type Snapshot struct {
	Repo *git.Repo
	Tree git.Hash
}

// At gives a commit's files.
func (r *Repository) At(commit git.Hash) (Snapshot, error) {
	c, err := r.Commit(commit)
	return Snapshot{r.Repo, c.Tree}, err
}

// FS returns the files as a read-only file system.
func (s Snapshot) FS() fs.FS { return s.Repo.FS(s.Tree) }

// Read returns a file's content, or a not-found problem.
func (s Snapshot) Read(name string) ([]byte, error) {
	entry, err := s.Repo.Lookup(s.Tree, name)
	if err != nil {
		return nil, err
	}
	if !entry.IsFile() {
		return nil, problem.NotFound("file", name)
	}
	return s.Repo.Blob(entry.Hash)
}

// A File is an entry in a list of files.
type File struct {
	Path string   `json:"path"`
	Hash git.Hash `json:"hash" doc:"Its git object id, which in quotes is its ETag."`
}

// Files lists all files below a folder. The top folder is ".".
func (s Snapshot) Files(folder string) (files []File, err error) {
	entry, err := s.Repo.Lookup(s.Tree, folder)
	if err != nil || entry.Mode != git.Directory {
		return nil, err
	}
	err = s.Repo.Diff(git.EmptyTree, entry.Hash, func(c git.Change) error {
		files = append(files, File{path.Join(folder, c.Path), c.New.Hash})
		return nil
	})
	return files, err
}

// The ways in which a file changes.
const (
	Added    = "added"
	Modified = "modified"
	Deleted  = "deleted"
)

// A Change is a file that differs.
type Change struct {
	Path   string `json:"path"`
	Change string `json:"change" enum:"added,modified,deleted"`
	Diff   string `json:"diff,omitempty" doc:"A unified diff, if one was asked for."`
	NoDiff string `json:"noDiff,omitempty" enum:"binary,large" doc:"Why there is no diff."`
}

// Unified gives the change as a unified diff between the file's two texts.
func (c Change) Unified(before, after string) string {
	from, to := "a/"+c.Path, "b/"+c.Path
	switch c.Change {
	case Added:
		from = "/dev/null"
	case Deleted:
		to = "/dev/null"
	}
	return udiff.Unified(from, to, before, after)
}

func changeOf(before, after git.Hash) string {
	switch {
	case before.IsZero():
		return Added
	case after.IsZero():
		return Deleted
	}
	return Modified
}

// Since lists what differs from an earlier tree of the same repository.
func (s Snapshot) Since(earlier git.Hash) ([]Change, error) {
	changes := []Change{}
	err := s.Repo.Diff(earlier, s.Tree, func(c git.Change) error {
		changes = append(changes, Change{Path: c.Path, Change: changeOf(c.Old.Hash, c.New.Hash)})
		return nil
	})
	return changes, err
}

// The size limits of a diff, for one file and for all files together.
const (
	maxDiffBytes  = 2 << 20
	maxDiffsBytes = 16 << 20
)

// AddDiffs fills in how each file differs from an earlier tree.
func (s Snapshot) AddDiffs(changes []Change, earlier git.Hash) error {
	room := int64(maxDiffsBytes)
	for i := range changes {
		c := &changes[i]
		var sides [2][]byte
		for side, tree := range []git.Hash{earlier, s.Tree} {
			files := s.Repo.FS(tree)
			switch info, err := fs.Stat(files, c.Path); {
			case c.Change == [2]string{Added, Deleted}[side]:
				// This side has no file.
			case err != nil:
				return err
			case info.Size() > min(room, maxDiffBytes):
				c.NoDiff = "large"
			default:
				room -= info.Size()
				if sides[side], err = fs.ReadFile(files, c.Path); err != nil {
					return err
				}
				if !utf8.Valid(sides[side]) || bytes.IndexByte(sides[side], 0) >= 0 {
					c.NoDiff = "binary"
				}
			}
		}
		if c.NoDiff == "" {
			c.Diff = c.Unified(string(sides[0]), string(sides[1]))
		}
	}
	return nil
}
