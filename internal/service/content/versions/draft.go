package versions

import (
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/names"
)

// The limits of an environment's files.
const (
	MaxFileBytes        = 16 << 20
	MaxFiles            = 20_000
	MaxUnpublishedBytes = 256 << 20
)

// A Draft is an environment's unpublished edits, stored as rows on top of its branch. Only changed files have a row, so
// the cost of an edit does not grow with the number of files.
type Draft struct {
	Repo *Repository
	// Head is the branch's commit, and Published its tree.
	Head, Published git.Hash
	tally
	environmentID string
}

// A tally is the row of the drafts table. It keeps the counts that the limits apply to.
type tally struct {
	// Revision grows with every change.
	Revision              int64
	Files, PublishedFiles int
	UnpublishedBytes      int64
}

// Draft opens an environment's draft. It has no head until its first Reset.
func (r *Repository) Draft(environmentID, branch string) (d *Draft, err error) {
	d = &Draft{Repo: r, Published: git.EmptyTree, environmentID: environmentID}
	if d.tally, _, err = db.Maybe[tally](r.tx, "SELECT revision, files, published_files, unpublished_bytes FROM drafts WHERE environment_id = $1", environmentID); err != nil {
		return nil, err
	}
	d.Head, err = r.Head(branch)
	if err != nil || d.Head.IsZero() {
		return d, err
	}
	if tree, known := headTrees.Get(d.Head); known {
		d.Published = tree
		return d, nil
	}
	commit, err := r.Commit(d.Head)
	if d.Published = commit.Tree; err == nil {
		headTrees.Add(d.Head, commit.Tree)
	}
	return d, err
}

// headTrees has the trees of the commits that were lately at the head of a branch. A commit's hash fixes its tree.
var headTrees, _ = lru.New[git.Hash, git.Hash](4096) // It fails only without a size.

func (d *Draft) save() error {
	d.Revision++
	return d.Repo.tx.Exec(`INSERT INTO drafts (environment_id, revision, files, published_files, unpublished_bytes) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (environment_id) DO UPDATE SET revision = $2, files = $3, published_files = $4, unpublished_bytes = $5`,
		d.environmentID, d.Revision, d.Files, d.PublishedFiles, d.UnpublishedBytes)
}

// A row is an edited file. Its Hash is zero if the file was deleted.
type row struct {
	Path string
	Hash git.Hash
	Size int64
}

const selectRows = "SELECT path, hash, length(data) AS size FROM draft_files WHERE environment_id = $1"

// A state holds one path's entry in the draft and in the published tree.
type state struct {
	row
	published git.Entry
}

func (d *Draft) state(path string) (state, error) {
	published, err := d.Repo.Lookup(d.Published, path)
	if err != nil {
		return state{}, err
	}
	edit, edited, err := db.Maybe[row](d.Repo.tx, selectRows+" AND path = $2", d.environmentID, path)
	if err != nil {
		return state{}, err
	}
	s := state{row: edit, published: published}
	if !edited {
		s.Hash = s.publishedHash()
	}
	return s, nil
}

func (s state) publishedHash() git.Hash {
	if s.published.IsFile() {
		return s.published.Hash
	}
	return git.Hash{}
}

// Hash returns a file's git hash, or zero if the draft has no such file.
func (d *Draft) Hash(path string) (git.Hash, error) {
	s, err := d.state(path)
	return s.Hash, err
}

// Read returns a file's content, or a not-found problem.
func (d *Draft) Read(path string) ([]byte, error) {
	h, err := d.Hash(path)
	if err != nil {
		return nil, err
	}
	if h.IsZero() {
		return nil, problem.NotFound("file", path)
	}
	o, err := unpublished{d}.Load(h)
	return o.Data, err
}

// Write saves a file, and reports whether that changed anything.
func (d *Draft) Write(path string, content []byte) (bool, error) { return d.write(path, content, true) }

// WriteQuietly saves a file that is included in the next publish, but is not listed as a pending change.
func (d *Draft) WriteQuietly(path string, content []byte) (bool, error) {
	return d.write(path, content, false)
}

func (d *Draft) write(path string, content []byte, pending bool) (bool, error) {
	if len(content) > MaxFileBytes {
		return false, problem.TooLarge("%s is larger than the limit of 16 MiB. Keep large files in Storage.", path)
	}
	h := git.BlobHash(content)
	s, err := d.state(path)
	if err != nil || s.Hash == h {
		return false, err
	}
	if s.Hash.IsZero() {
		d.Files++
		if d.Files > MaxFiles && pending {
			return false, errTooManyFiles
		}
		if err := d.checkRoom(path, s.published); err != nil {
			return false, err
		}
	}
	return true, d.set(path, s, h, content, pending)
}

var errTooManyFiles = problem.TooLarge("An environment has at most 20,000 files. Keep data in Storage.")

// Delete deletes a file. It fails with a problem if the draft has no such file.
func (d *Draft) Delete(path string) error {
	s, err := d.state(path)
	if err != nil {
		return err
	}
	if s.Hash.IsZero() {
		return problem.NotFound("file", path)
	}
	d.Files--
	return d.set(path, s, git.Hash{}, nil, true)
}

// set stores a path's new content, or its deletion if h is zero. A file that equals the published one needs no row.
func (d *Draft) set(path string, old state, h git.Hash, content []byte, pending bool) error {
	d.UnpublishedBytes -= old.Size
	if h == old.publishedHash() {
		if err := d.Repo.tx.Exec("DELETE FROM draft_files WHERE environment_id = $1 AND path = $2", d.environmentID, path); err != nil {
			return err
		}
		return d.save()
	}
	d.UnpublishedBytes += int64(len(content))
	if d.UnpublishedBytes > MaxUnpublishedBytes && pending && len(content) > 0 {
		return problem.TooLarge("The pending changes would pass the limit of 256 MiB. Publish them first, and keep large files in Storage.")
	}
	err := d.Repo.tx.Exec(`INSERT INTO draft_files (environment_id, path, hash, change, pending, data) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (environment_id, path) DO UPDATE SET hash = excluded.hash, change = excluded.change, pending = excluded.pending, data = excluded.data`,
		d.environmentID, path, h, changeOf(old.publishedHash(), h), pending, content)
	if err != nil {
		return err
	}
	return d.save()
}

// checkRoom fails if a parent of the path is a file, or if the path is a folder that has files.
func (d *Draft) checkRoom(path string, published git.Entry) error {
	for _, folder := range names.Parents(path) {
		h, err := d.Hash(folder)
		if err != nil {
			return err
		}
		if !h.IsZero() {
			return names.Clash(path, folder)
		}
	}
	rows, err := db.All[row](d.Repo.tx, selectRows+" AND path > $2 AND path < $3", d.environmentID, path+"/", path+"0") // 0 follows /
	if err != nil {
		return err
	}
	deleted := map[string]bool{}
	for _, r := range rows {
		if !r.Hash.IsZero() {
			return names.Clash(path, r.Path)
		}
		deleted[r.Path] = true
	}
	if published.Mode != git.Directory {
		return nil
	}
	return d.Repo.Diff(git.EmptyTree, published.Hash, func(c git.Change) error {
		if below := path + "/" + c.Path; !deleted[below] {
			return names.Clash(path, below)
		}
		return nil
	})
}
