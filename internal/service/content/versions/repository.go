// Package versions stores each agent's git repository in the database, with each environment's draft and history. Start
// with [Repository], then [Draft] and [History]. A transaction that writes must hold the agent's lock.
package versions

import (
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
)

// A Repository is an agent's git repository, as one transaction sees it. Whatever a stored object refers to is stored
// too.
type Repository struct {
	*git.Repo
	tx      *db.Tx
	agentID string
}

// Open returns an agent's repository. It does not query the database.
func Open(tx *db.Tx, agentID string) *Repository {
	return &Repository{git.Open(objects{tx, agentID}), tx, agentID}
}

type objects struct {
	tx      *db.Tx
	agentID string
}

func (o objects) Load(h git.Hash) (git.Object, error) {
	return db.Find[git.Object](o.tx, git.ErrMissing, "SELECT kind, data FROM git_objects WHERE agent_id = $1 AND hash = $2", o.agentID, h)
}

type kindAndSize struct {
	Kind git.Kind
	Size int64
}

func (o objects) Stat(h git.Hash) (git.Kind, int64, error) {
	row, err := db.Find[kindAndSize](o.tx, git.ErrMissing, "SELECT kind, length(data) AS size FROM git_objects WHERE agent_id = $1 AND hash = $2", o.agentID, h)
	return row.Kind, row.Size, err
}

// Branches lists the branches by name, including those that no environment uses any more.
func (r *Repository) Branches() ([]git.Branch, error) {
	return db.All[git.Branch](r.tx, "SELECT name, head FROM branches WHERE agent_id = $1 ORDER BY name", r.agentID)
}

// Head returns a branch's commit, or zero if the branch does not exist.
func (r *Repository) Head(branch string) (git.Hash, error) {
	head, _, err := db.Maybe[git.Hash](r.tx, "SELECT head FROM branches WHERE agent_id = $1 AND name = $2", r.agentID, branch)
	return head, err
}

// CheckNewBranch refuses a name that clashes with an existing branch in a clone, where branches are files: "a/b" clashes
// with "a" and with "A/B".
func (r *Repository) CheckNewBranch(name string) error {
	branches, err := r.Branches()
	if err != nil {
		return err
	}
	for _, other := range branches {
		if a, b := strings.ToLower(name)+"/", strings.ToLower(other.Name)+"/"; strings.HasPrefix(a, b) || strings.HasPrefix(b, a) {
			return problem.Conflict("branch.exists", "The repository's branch %s is in the way. Give the new one another name.", other.Name)
		}
	}
	return nil
}

// Store saves a commit and all the objects that it refers to.
func (r *Repository) Store(commit git.Hash) error {
	return r.Unsaved(commit, func(h git.Hash, o git.Object) error {
		return r.tx.Exec("INSERT INTO git_objects (agent_id, hash, kind, data) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING", r.agentID, h, int(o.Kind), o.Data)
	})
}

// SetHead stores the commit, and points the branch at it.
func (r *Repository) SetHead(branch string, head git.Hash) error {
	if err := r.Store(head); err != nil {
		return err
	}
	return r.tx.Exec(`INSERT INTO branches (agent_id, name, head) VALUES ($1, $2, $3)
		ON CONFLICT (agent_id, name) DO UPDATE SET head = excluded.head`, r.agentID, branch, head)
}

// DropBranchesOf deletes an environment's branch, and its earlier branches that no other environment uses.
func (r *Repository) DropBranchesOf(environmentID string) error {
	return r.tx.Exec(`DELETE FROM branches WHERE agent_id = $1 AND name NOT IN (SELECT branch FROM environments WHERE agent_id = $1 AND id <> $2)
		AND (name IN (SELECT branch FROM environments WHERE id = $2) OR head IN (SELECT commit_id FROM versions WHERE environment_id = $2))`, r.agentID, environmentID)
}

// Heads lists the commits of all branches and versions.
func (r *Repository) Heads() ([]git.Hash, error) {
	return db.All[git.Hash](r.tx, `SELECT head FROM branches WHERE agent_id = $1
		UNION SELECT v.commit_id FROM versions v JOIN environments e ON e.id = v.environment_id WHERE e.agent_id = $1`, r.agentID)
}

// Unused lists the objects that none of the heads needs, in the order in which to remove them.
func (r *Repository) Unused(heads []git.Hash) ([]git.Hash, error) {
	needed, err := r.Reachable(heads)
	if err != nil {
		return nil, err
	}
	all, err := db.All[git.Hash](r.tx, "SELECT hash FROM git_objects WHERE agent_id = $1", r.agentID)
	if err != nil {
		return nil, err
	}
	return r.TopDown(slices.DeleteFunc(all, needed.Has))
}

// Remove deletes objects.
func (r *Repository) Remove(objects []git.Hash) error {
	for _, hash := range objects {
		if err := r.tx.Exec("DELETE FROM git_objects WHERE agent_id = $1 AND hash = $2", r.agentID, hash); err != nil {
			return err
		}
	}
	return nil
}
