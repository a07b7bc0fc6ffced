package versions

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
)

// The kinds of version.
const (
	Publish = "publish"
	Promote = "promote"
	Restore = "restore"
)

// shortestCommit is the length to which git abbreviates a commit id.
const shortestCommit = 7

// A Version is a published commit. The newest is the current one.
type Version struct {
	Number       int64    `json:"number" doc:"Counts from 1 in each environment."`
	Commit       git.Hash `json:"commit" db:"commit_id"`
	Kind         string   `json:"kind" enum:"publish,promote,restore"`
	Description  string   `json:"description"`
	Author       string   `json:"author" doc:"An e-mail address."`
	AuthorName   string   `json:"authorName"`
	Source       string   `json:"source,omitempty" doc:"The name of the environment that was promoted, or the commit that was restored."`
	SourceID     string   `json:"sourceId,omitempty" doc:"The id of the environment that was promoted, which outlasts a rename."`
	CreatedAt    db.Time  `json:"createdAt"`
	Current      bool     `json:"current" db:"is_current"`
	ApprovedBy   string   `json:"approvedBy,omitempty" doc:"Who approved its widening at an enforced gate: e-mail addresses, with commas between."`
	OverriddenBy string   `json:"overriddenBy,omitempty" doc:"The administrator who let it through the gate."`
	Override     string   `json:"override,omitempty" doc:"Their reason."`
	Share        Share    `json:"-" db:"rollout"`
}

// A Share says which new sessions open on a version while it is current. The zero Share means all.
type Share struct {
	// Base is the version that the others open on.
	Base    git.Hash
	Percent int
	// Rollback means that Base is restored once the version does clearly worse.
	Rollback bool
}

// Partial reports whether a rollout is under way.
func (s Share) Partial() bool { return !s.Base.IsZero() }

const (
	newestNumber   = "(SELECT COALESCE(MAX(number), 0) FROM versions WHERE environment_id = $1)"
	selectVersions = "SELECT number, commit_id, kind, description, author, author_name, source, source_id, created_at, number = " + newestNumber +
		" AS is_current, approved_by, overridden_by, override, rollout_base, rollout_percent, rollout_rollback FROM versions WHERE environment_id = $1"
)

// A History is an environment's versions.
type History struct {
	Tx            *db.Tx
	EnvironmentID string
}

// Add makes v the current version.
func (h History) Add(v Version) (_ Version, err error) {
	v.CreatedAt, v.Current = h.Tx.Now, true
	v.Number, err = db.Get[int64](h.Tx, `INSERT INTO versions (environment_id, number, commit_id, kind, description, author, author_name, source, source_id, created_at, approved_by, overridden_by, override)
		VALUES ($1, `+newestNumber+` + 1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12) RETURNING number`,
		h.EnvironmentID, v.Commit, v.Kind, v.Description, v.Author, v.AuthorName, v.Source, v.SourceID, v.CreatedAt, v.ApprovedBy, v.OverriddenBy, v.Override)
	return v, err
}

// SetShare starts, changes or ends the rollout of a version.
func (h History) SetShare(number int64, s Share) error {
	return h.Tx.Exec("UPDATE versions SET rollout_base = $3, rollout_percent = $4, rollout_rollback = $5 WHERE environment_id = $1 AND number = $2",
		h.EnvironmentID, number, s.Base, s.Percent, s.Rollback)
}

// Before returns the version before a number. The first version has none.
func (h History) Before(number int64) (Version, bool, error) {
	return db.Maybe[Version](h.Tx, selectVersions+" AND number = $2", h.EnvironmentID, number-1)
}

// Current returns the newest version. An environment that was never published has none.
func (h History) Current() (Version, bool, error) {
	return db.Maybe[Version](h.Tx, selectVersions+" AND number = "+newestNumber, h.EnvironmentID)
}

// Received lists the commits whose changes the environment has received: its own versions, and those that other
// environments had published when they last promoted into it. A restore may have undone a promotion, so only promotions
// after the last restore count.
func (h History) Received() ([]git.Hash, error) {
	return db.All[git.Hash](h.Tx, `SELECT commit_id FROM versions WHERE environment_id = $1
		UNION SELECT v.commit_id FROM versions v JOIN (
			SELECT source_id, MAX(created_at) AS promoted_at FROM versions WHERE environment_id = $1 AND source_id <> ''
			AND number > (SELECT COALESCE(MAX(number), 0) FROM versions WHERE environment_id = $1 AND kind = $2) GROUP BY source_id
		) p ON p.source_id = v.environment_id AND v.created_at < p.promoted_at`, h.EnvironmentID, Restore)
}

// Numbers gives the number of each version's commit.
func (h History) Numbers() (map[git.Hash]int64, error) {
	type row struct {
		CommitID git.Hash
		Number   int64
	}
	numbers := map[git.Hash]int64{}
	err := db.Each(h.Tx, func(r row) error {
		numbers[r.CommitID] = r.Number
		return nil
	}, "SELECT commit_id, number FROM versions WHERE environment_id = $1 ORDER BY number", h.EnvironmentID)
	return numbers, err
}

// List returns the versions, newest first.
func (h History) List(c db.Cursor) (db.Page[Version], error) {
	before, _ := strconv.ParseInt(c.After, 10, 64)
	list, err := db.All[Version](h.Tx, selectVersions+" AND number < $2 ORDER BY number DESC LIMIT $3", h.EnvironmentID, cmp.Or(before, math.MaxInt64), c.Fetch())
	return db.PageOf(c, list, func(v Version) string { return strconv.FormatInt(v.Number, 10) }), err
}

// CommitPrefix checks a commit id that may be abbreviated.
func CommitPrefix(typed string) (string, error) {
	prefix := strings.ToLower(strings.TrimSpace(typed))
	if len(prefix) < shortestCommit || strings.Trim(prefix, "0123456789abcdef") != "" {
		return "", problem.Invalid("commit.invalid", "Give a commit id, or at least its first %d digits.", shortestCommit)
	}
	return prefix, nil
}

// Find returns the newest version with a commit id, which may be abbreviated.
func (h History) Find(commit string) (Version, error) {
	prefix, err := CommitPrefix(commit)
	if err != nil {
		return Version{}, err
	}
	found, err := db.All[Version](h.Tx, selectVersions+" AND commit_id >= $2 AND commit_id < $3 ORDER BY commit_id, number", h.EnvironmentID, prefix, prefix+"g")
	switch {
	case err != nil:
		return Version{}, err
	case len(found) == 0:
		return Version{}, problem.NotFound("version", commit)
	case found[0].Commit != found[len(found)-1].Commit:
		return Version{}, problem.Invalid("commit.invalid", "Several versions start with %s. Give more digits.", prefix)
	}
	return found[len(found)-1], nil
}
