package gates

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

// The ways into an environment.
const (
	ByPublish = "publish"
	ByPromote = "promote"
	ByPush    = "push"
	ByBranch  = "branch"
	ByKit     = "kit"
	// ByDescendant is a descendant's content that is not ready to be promoted. Its approval lets it use inherited credentials.
	ByDescendant = "descendant"
	// These three change no file, only what surrounds the files.
	ByKitEdit  = "kit-edit"
	ByTerminal = "terminal"
	ByParent   = "parent"
)

// A Content is what an environment executes.
type Content struct {
	Tree git.Hash
	// KitID is empty without a link.
	KitID string
}

// A Candidate is a step from one content to another. It is the same by whichever way it comes.
type Candidate struct {
	EnvironmentID string
	Base, Content Content
	Way           string
	// Source is the child, the branch or the kit that it comes from.
	Source string
	// Commit has the tree. It is zero until the candidate is stored.
	Commit    git.Hash
	Authors   db.JSON[[]string]
	CreatedAt db.Time
	// SourceCommit is set for a descendant's content that was chosen by its commit.
	SourceCommit string
	Surroundings
}

// Surroundings is a change to what an environment has beside its files: inherited connections, its kit and its terminal.
type Surroundings struct {
	// Before and After are digests. Linking a kit has only After, and a change of files has neither.
	Before, After string
	// Widenings is JSON: the permission diff, which cannot be worked out again once the change is rolled back.
	Widenings string
}

// LeavesFiles reports whether it changes only what surrounds them.
func (c Candidate) LeavesFiles() bool { return c.Before != "" }

// ID changes with any edit, which is what voids results and signatures.
func (c Candidate) ID() string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Append(nil, c.EnvironmentID, " ", c.Base.Tree, " ", c.Base.KitID, " ", c.Content.Tree, " ", c.Content.KitID, c.Before, c.After)))
}

const selectCandidates = `SELECT environment_id, base_tree, base_kit_id, tree, kit_id, way, source, commit_id, authors, created_at,
	source_commit, digest_before, digest_after, widenings FROM candidates WHERE environment_id = $1`

// Find fails with a problem.
func Find(tx *db.Tx, environmentID, id string) (Candidate, error) {
	return db.Find[Candidate](tx, problem.NotFound("candidate", id), selectCandidates+" AND id = $2", environmentID, strings.ToLower(id))
}

// Open lists those that start from a content, newest first.
func Open(tx *db.Tx, environmentID string, base Content) ([]Candidate, error) {
	return db.All[Candidate](tx, selectCandidates+" AND base_tree = $2 AND base_kit_id = $3 ORDER BY created_at DESC", environmentID, base.Tree, base.KitID)
}

// HasCommit reports whether a commit is a candidate's.
func HasCommit(tx *db.Tx, environmentID string, commit git.Hash) (bool, error) {
	return tx.Has(selectCandidates+" AND commit_id = $2", environmentID, commit)
}

// Commits lists those of all an agent's candidates, whose objects must stay.
func Commits(tx *db.Tx, agentID string) ([]git.Hash, error) {
	return db.All[git.Hash](tx, "SELECT c.commit_id FROM candidates c JOIN environments e ON e.id = c.environment_id WHERE e.agent_id = $1", agentID)
}

// Known gives the candidate with the commit and the authors that it was stored with, if it was.
func (c Candidate) Known(tx *db.Tx) (Candidate, error) {
	stored, err := Find(tx, c.EnvironmentID, c.ID())
	if problem.Missing(err) {
		return c, nil
	}
	// Whoever repeats a proposal does not become its author, but whoever has edited the draft is one.
	if c.Way == ByPublish || c.Way == ByPromote || c.Way == ByDescendant {
		stored.Authors.V = slices.Compact(slices.Sorted(slices.Values(append(stored.Authors.V, c.Authors.V...))))
	}
	stored.Way, stored.Source, stored.SourceCommit = c.Way, c.Source, c.SourceCommit
	return stored, err
}

// Save stores what Known gave.
func (c Candidate) Save(tx *db.Tx) error {
	return tx.Exec(`INSERT INTO candidates (id, environment_id, base_tree, base_kit_id, tree, kit_id, way, source, commit_id, authors, created_at,
		source_commit, digest_before, digest_after, widenings)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15) ON CONFLICT (id) DO UPDATE SET way = $7, source = $8, authors = $10, source_commit = $12`,
		c.ID(), c.EnvironmentID, c.Base.Tree, c.Base.KitID, c.Content.Tree, c.Content.KitID, c.Way, c.Source, c.Commit, c.Authors, c.CreatedAt,
		c.SourceCommit, c.Before, c.After, c.Widenings)
}

// Delete takes its signatures too.
func (c Candidate) Delete(tx *db.Tx) error {
	return tx.Exec("DELETE FROM candidates WHERE id = $1", c.ID())
}

// Sweep deletes what has run out.
func Sweep(tx *db.Tx) error {
	return tx.Exec("DELETE FROM candidates WHERE created_at <= $1", tx.Now.Plus(-Lifetime))
}

// A Signature approves a candidate's widening, or with a reason overrides the gate.
type Signature struct {
	By     string  `json:"by" doc:"An e-mail address."`
	Reason string  `json:"reason,omitempty"`
	At     db.Time `json:"at"`
}

// Signatures are a candidate's.
type Signatures struct {
	Approvals []Signature `json:"approvals" nullable:"false"`
	Override  *Signature  `json:"override,omitempty"`
}

// Signatures gives those that still count, and of the overrides the latest.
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

// Sign refuses an approval by the only author.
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
