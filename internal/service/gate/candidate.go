package gate

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/kits"
)

// A Candidate is a proposed change from one Content to another. The same change is the same candidate, whether it is
// published, promoted or pushed.
type Candidate struct {
	EnvironmentID string
	Base          Content
	// The empty tag reads tree and kit_id, without a prefix.
	Content Content `db:""`
	// Way is one of the By constants.
	Way string
	// Source names the child environment, the branch or the kit that the change comes from.
	Source string
	// Commit is a commit whose tree is Content.Tree. It is zero until the candidate is stored.
	Commit    git.Hash `db:"commit_id"`
	Authors   db.JSON[[]string]
	CreatedAt db.Time
	// SourceCommit is set for a descendant's content that was chosen by its commit.
	SourceCommit string
	SurroundingsChange
}

// The ways in which a change can reach an environment.
const (
	ByPublish = "publish"
	ByPromote = "promote"
	ByPush    = "push"
	ByBranch  = "branch"
	ByKit     = "kit"
	// ByDescendant is the content of a descendant environment that is not being promoted yet. Approving it lets the
	// descendant use the credentials that it inherits.
	ByDescendant = "descendant"
	// These three change no files, only the environment's surroundings.
	ByKitEdit  = "kit-edit"
	ByTerminal = "terminal"
	ByParent   = "parent"
)

// candidateLifetime is how long a candidate is kept, with its results and signatures.
const candidateLifetime = 30 * 24 * time.Hour

// A Content is what an environment runs: its files and its kit.
type Content struct {
	Tree git.Hash
	// KitID is empty if no kit is linked.
	KitID string
}

// liveContent returns the Content that the environment's production sessions run now.
func liveContent(env *content.EnvironmentTx) (Content, error) {
	link, _, err := kits.Of(env.Tx, env.ID)
	if err != nil && !errors.Is(err, kits.ErrUnlinked) {
		return Content{}, err
	}
	return Content{Tree: env.Draft.Published, KitID: link.KitID}, nil
}

// A SurroundingsChange is the part of a candidate that concerns the environment's inherited connections, kit and terminal.
type SurroundingsChange struct {
	// Before and After are digests of the surroundings. Linking a kit sets only After, and a change of files sets neither.
	Before string `db:"digest_before"`
	After  string `db:"digest_after"`
	// Widenings is the permission diff as JSON. It is stored because it cannot be computed again once the change has been
	// rolled back.
	Widenings string
}

// changesOnlySurroundings reports whether the candidate leaves the files and the kit's link as they are.
func (c Candidate) changesOnlySurroundings() bool { return c.Before != "" }

// ID is a hash of the change. Any edit yields a new ID, so earlier results and signatures no longer apply.
func (c Candidate) ID() string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Append(nil, c.EnvironmentID, " ", c.Base.Tree, " ", c.Base.KitID, " ", c.Content.Tree, " ", c.Content.KitID, c.Before, c.After)))
}

const selectCandidates = `SELECT environment_id, base_tree, base_kit_id, tree, kit_id, way, source, commit_id, authors, created_at,
	source_commit, digest_before, digest_after, widenings FROM candidates WHERE environment_id = $1`

// findCandidate returns a stored candidate, or a not-found problem.
func findCandidate(tx *db.Tx, environmentID, id string) (Candidate, error) {
	return db.Find[Candidate](tx, problem.NotFound("candidate", id), selectCandidates+" AND id = $2", environmentID, strings.ToLower(id))
}

// candidatesFrom lists the candidates that start from base, newest first.
func candidatesFrom(tx *db.Tx, environmentID string, base Content) ([]Candidate, error) {
	return db.All[Candidate](tx, selectCandidates+" AND base_tree = $2 AND base_kit_id = $3 ORDER BY created_at DESC", environmentID, base.Tree, base.KitID)
}

// isCandidateCommit reports whether a commit belongs to one of the environment's candidates.
func isCandidateCommit(tx *db.Tx, environmentID string, commit git.Hash) (bool, error) {
	return tx.Has(selectCandidates+" AND commit_id = $2", environmentID, commit)
}

// IsProposed reports whether a commit holds the files of one of the environment's candidates.
func (s *Service) IsProposed(env *content.EnvironmentTx, commit git.Hash) (bool, error) {
	return isCandidateCommit(env.Tx, env.ID, commit)
}

// Commits lists the commits of all of an agent's candidates, so that pruning keeps them.
func Commits(tx *db.Tx, agentID string) ([]git.Hash, error) {
	return db.All[git.Hash](tx, "SELECT c.commit_id FROM candidates c JOIN environments e ON e.id = c.environment_id WHERE e.agent_id = $1", agentID)
}

// withStored returns the candidate with its stored commit and authors, or unchanged if it is not stored yet.
func (c Candidate) withStored(tx *db.Tx) (Candidate, error) {
	stored, err := findCandidate(tx, c.EnvironmentID, c.ID())
	if problem.Missing(err) {
		return c, nil
	}
	if err != nil {
		return c, err
	}
	// Repeating a proposal does not make someone its author, but editing the draft does.
	if c.Way == ByPublish || c.Way == ByPromote || c.Way == ByDescendant {
		stored.Authors.V = lists.SortedSet(append(stored.Authors.V, c.Authors.V...))
	}
	stored.Way, stored.Source, stored.SourceCommit = c.Way, c.Source, c.SourceCommit
	return stored, nil
}

// save stores a candidate that withStored returned.
func (c Candidate) save(tx *db.Tx) error {
	return tx.Exec(`INSERT INTO candidates (id, environment_id, base_tree, base_kit_id, tree, kit_id, way, source, commit_id, authors, created_at,
		source_commit, digest_before, digest_after, widenings)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15) ON CONFLICT (id) DO UPDATE SET way = $7, source = $8, authors = $10, source_commit = $12`,
		c.ID(), c.EnvironmentID, c.Base.Tree, c.Base.KitID, c.Content.Tree, c.Content.KitID, c.Way, c.Source, c.Commit, c.Authors, c.CreatedAt,
		c.SourceCommit, c.Before, c.After, c.Widenings)
}

// delete deletes the candidate and its signatures.
func (c Candidate) delete(tx *db.Tx) error {
	return tx.Exec("DELETE FROM candidates WHERE id = $1", c.ID())
}

// Sweep deletes the candidates that have expired.
func Sweep(ctx context.Context, d *db.DB) error {
	return d.DeleteInBatches(ctx, "candidates", "created_at <= $1", d.Now().Plus(-candidateLifetime))
}
