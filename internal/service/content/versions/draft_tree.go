package versions

import (
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
)

// Pending lists how the draft differs from what is published, by path.
func (d *Draft) Pending() ([]Change, error) {
	return db.All[Change](d.Repo.tx, "SELECT path, change FROM draft_files WHERE environment_id = $1 AND pending = 1 ORDER BY path", d.environmentID)
}

func (d *Draft) edits() (map[string]git.Hash, error) {
	edits := map[string]git.Hash{}
	return edits, db.Each(d.Repo.tx, func(r row) error {
		edits[r.Path] = r.Hash
		return nil
	}, selectRows, d.environmentID)
}

// Snapshot gives the whole draft as a tree, which is not stored.
func (d *Draft) Snapshot() (Snapshot, error) {
	edits, err := d.edits()
	if err != nil {
		return Snapshot{}, err
	}
	repo := git.Open(unpublished{d})
	tree, err := repo.Edit(d.Published, edits)
	return Snapshot{Repo: repo, Tree: tree}, err
}

// Freeze is like Snapshot, but the result can be used after the transaction ends. It holds the edited files in memory,
// and reads the others from lasting.
func (d *Draft) Freeze(lasting *Repository) (Snapshot, error) {
	edits, err := d.edits()
	if err != nil {
		return Snapshot{}, err
	}
	for _, h := range edits {
		if h.IsZero() {
			continue
		}
		blob, err := unpublished{d}.Load(h)
		if err != nil {
			return Snapshot{}, err
		}
		lasting.Stage(blob)
	}
	tree, err := lasting.Edit(d.Published, edits)
	return Snapshot{Repo: lasting.Repo, Tree: tree}, err
}

// unpublished looks up an object among the draft's files first, and then in the repository.
type unpublished struct{ *Draft }

const rowByHash = " FROM draft_files WHERE environment_id = $1 AND hash = $2 LIMIT 1"

func (u unpublished) Load(h git.Hash) (git.Object, error) {
	data, found, err := db.Maybe[[]byte](u.Repo.tx, "SELECT data"+rowByHash, u.environmentID, h)
	if err != nil || found {
		return git.Object{Kind: git.BlobKind, Data: data}, err
	}
	return u.Repo.Load(h)
}

func (u unpublished) Stat(h git.Hash) (git.Kind, int64, error) {
	size, found, err := db.Maybe[int64](u.Repo.tx, "SELECT length(data)"+rowByHash, u.environmentID, h)
	if err != nil || found {
		return git.BlobKind, size, err
	}
	return u.Repo.Stat(h)
}

// Stage stores the draft's files as git objects, and returns their tree. Commit it in the same transaction.
func (d *Draft) Stage() (git.Hash, error) {
	edits, err := d.edits()
	if err != nil {
		return git.Hash{}, err
	}
	// The content is copied inside the database, so it is never held in memory.
	err = d.Repo.tx.Exec(`INSERT INTO git_objects (agent_id, hash, kind, data) SELECT $2, hash, $3, data FROM draft_files
		WHERE environment_id = $1 AND change <> $4 ON CONFLICT DO NOTHING`, d.environmentID, d.Repo.agentID, int(git.BlobKind), Deleted)
	if err != nil {
		return git.Hash{}, err
	}
	return d.Repo.Edit(d.Published, edits)
}

// Reset points the branch at a commit and drops every edit. It returns what that
// changed in the published files.
func (d *Draft) Reset(branch string, head git.Hash) ([]git.Change, error) {
	commit, err := d.Repo.Commit(head)
	if err != nil {
		return nil, err
	}
	var changes []git.Change
	err = d.Repo.Diff(d.Published, commit.Tree, func(c git.Change) error {
		changes = append(changes, c)
		if len(changes) > 2*MaxFiles {
			return errTooManyFiles
		}
		switch changeOf(c.Old.Hash, c.New.Hash) {
		case Added:
			d.PublishedFiles++
		case Deleted:
			d.PublishedFiles--
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if d.PublishedFiles > MaxFiles {
		return nil, errTooManyFiles
	}
	d.Head, d.Published, d.Files, d.UnpublishedBytes = head, commit.Tree, d.PublishedFiles, 0
	if err := d.Repo.SetHead(branch, head); err != nil {
		return nil, err
	}
	if err := d.Repo.tx.Exec("DELETE FROM draft_files WHERE environment_id = $1", d.environmentID); err != nil {
		return nil, err
	}
	return changes, d.save()
}
