package gate

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
)

// Lifetime is how long a candidate is kept, with its results and signatures.
const Lifetime = 30 * 24 * time.Hour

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
	// These three change no files, only the environment's Surroundings.
	ByKitEdit  = "kit-edit"
	ByTerminal = "terminal"
	ByParent   = "parent"
)

// A Content is what an environment runs: its files and its kit.
type Content struct {
	Tree git.Hash
	// KitID is empty if no kit is linked.
	KitID string
}

// A Candidate is a proposed change from one Content to another. The same change is the same candidate, whether it is
// published, promoted or pushed.
type Candidate struct {
	EnvironmentID string
	Base          Content
	// The empty tag reads tree and kit_id, without a prefix.
	Content Content `db:""`
	Way     string
	// Source names the child environment, the branch or the kit that the change comes from.
	Source string
	// Commit is a commit whose tree is Content.Tree. It is zero until the candidate is stored.
	Commit    git.Hash `db:"commit_id"`
	Authors   db.JSON[[]string]
	CreatedAt db.Time
	// SourceCommit is set for a descendant's content that was chosen by its commit.
	SourceCommit string
	Surroundings
}

// Surroundings is a change to what an environment has beside its files: inherited connections, its kit and its terminal.
type Surroundings struct {
	// Before and After are digests of the surroundings. Linking a kit sets only After, and a change of files sets neither.
	Before string `db:"digest_before"`
	After  string `db:"digest_after"`
	// Widenings is the permission diff as JSON. It is stored because it cannot be computed again once the change has been
	// rolled back.
	Widenings string
}

// LeavesFiles reports whether the candidate changes only the surroundings, and no files.
func (c Candidate) LeavesFiles() bool { return c.Before != "" }

// ID is a hash of the change. Any edit yields a new ID, so earlier results and signatures no longer apply.
func (c Candidate) ID() string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Append(nil, c.EnvironmentID, " ", c.Base.Tree, " ", c.Base.KitID, " ", c.Content.Tree, " ", c.Content.KitID, c.Before, c.After)))
}

const selectCandidates = `SELECT environment_id, base_tree, base_kit_id, tree, kit_id, way, source, commit_id, authors, created_at,
	source_commit, digest_before, digest_after, widenings FROM candidates WHERE environment_id = $1`

// Find returns a stored candidate, or a not-found problem.
func Find(tx *db.Tx, environmentID, id string) (Candidate, error) {
	return db.Find[Candidate](tx, problem.NotFound("candidate", id), selectCandidates+" AND id = $2", environmentID, strings.ToLower(id))
}

// Open lists the candidates that start from base, newest first.
func Open(tx *db.Tx, environmentID string, base Content) ([]Candidate, error) {
	return db.All[Candidate](tx, selectCandidates+" AND base_tree = $2 AND base_kit_id = $3 ORDER BY created_at DESC", environmentID, base.Tree, base.KitID)
}

// HasCommit reports whether a commit belongs to one of the environment's candidates.
func HasCommit(tx *db.Tx, environmentID string, commit git.Hash) (bool, error) {
	return tx.Has(selectCandidates+" AND commit_id = $2", environmentID, commit)
}

// Commits lists the commits of all of an agent's candidates, so that pruning keeps them.
func Commits(tx *db.Tx, agentID string) ([]git.Hash, error) {
	return db.All[git.Hash](tx, "SELECT c.commit_id FROM candidates c JOIN environments e ON e.id = c.environment_id WHERE e.agent_id = $1", agentID)
}

// Known returns the candidate with its stored commit and authors, or unchanged if it is not stored yet.
func (c Candidate) Known(tx *db.Tx) (Candidate, error) {
	stored, err := Find(tx, c.EnvironmentID, c.ID())
	if problem.Missing(err) {
		return c, nil
	}
	// Repeating a proposal does not make someone its author, but editing the draft does.
	if c.Way == ByPublish || c.Way == ByPromote || c.Way == ByDescendant {
		stored.Authors.V = slices.Compact(slices.Sorted(slices.Values(append(stored.Authors.V, c.Authors.V...))))
	}
	stored.Way, stored.Source, stored.SourceCommit = c.Way, c.Source, c.SourceCommit
	return stored, err
}

// Save stores a candidate that Known returned.
func (c Candidate) Save(tx *db.Tx) error {
	return tx.Exec(`INSERT INTO candidates (id, environment_id, base_tree, base_kit_id, tree, kit_id, way, source, commit_id, authors, created_at,
		source_commit, digest_before, digest_after, widenings)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15) ON CONFLICT (id) DO UPDATE SET way = $7, source = $8, authors = $10, source_commit = $12`,
		c.ID(), c.EnvironmentID, c.Base.Tree, c.Base.KitID, c.Content.Tree, c.Content.KitID, c.Way, c.Source, c.Commit, c.Authors, c.CreatedAt,
		c.SourceCommit, c.Before, c.After, c.Widenings)
}

// Delete deletes the candidate and its signatures.
func (c Candidate) Delete(tx *db.Tx) error {
	return tx.Exec("DELETE FROM candidates WHERE id = $1", c.ID())
}

// Sweep deletes the candidates that are older than Lifetime.
func Sweep(tx *db.Tx) error {
	return tx.Exec("DELETE FROM candidates WHERE created_at <= $1", tx.Now.Plus(-Lifetime))
}

// A Signature approves a candidate that widens permissions. A signature with a reason overrides the gate instead.
type Signature struct {
	By     string  `json:"by" doc:"An e-mail address." db:"email"`
	Reason string  `json:"reason,omitempty"`
	At     db.Time `json:"at"`
}

// Signatures are the approvals and the override of one candidate.
type Signatures struct {
	Approvals []Signature `json:"approvals" nullable:"false"`
	Override  *Signature  `json:"override,omitempty"`
}

// Signatures returns the candidate's signatures that counts accepts. Of several overrides, it returns the latest.
func (c Candidate) Signatures(tx *db.Tx, counts func(Signature) (bool, error)) (Signatures, error) {
	all := Signatures{Approvals: []Signature{}}
	stored, err := db.All[Signature](tx, "SELECT email, reason, at FROM candidate_signatures WHERE candidate_id = $1 ORDER BY at", c.ID())
	for _, s := range stored {
		switch valid, err := counts(s); {
		case err != nil:
			return all, err
		case !valid:
		case s.Reason == "":
			all.Approvals = append(all.Approvals, s)
		default:
			all.Override = &s
		}
	}
	return all, err
}

// Sign records an approval, or an override if there is a reason. A candidate's only author cannot approve it.
func (c Candidate) Sign(tx *db.Tx, email, reason string) error {
	if reason == "" && slices.Equal(c.Authors.V, []string{email}) {
		return problem.Conflict("approval.own", "This is your own change. Another member with agent:write must approve it.")
	}
	return tx.Exec("INSERT INTO candidate_signatures (candidate_id, email, reason, at) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING", c.ID(), email, reason, tx.Now)
}

// Approved reports whether each author's work has been approved by someone else.
func (c Candidate) Approved(by Signatures) bool {
	return len(by.Approvals) > 1 || len(by.Approvals) == 1 && !slices.Contains(c.Authors.V, by.Approvals[0].By)
}
