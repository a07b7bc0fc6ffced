package agents

import (
	"regexp"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/names"
)

// An Environment is a named branch of an agent's repository.
type Environment struct {
	ID             string  `json:"id"`
	Name           string  `json:"name"`
	Branch         string  `json:"branch"`
	Default        bool    `json:"default" db:"is_default"`
	Status         string  `json:"status" enum:"provisioning,ready,failed"`
	Reason         string  `json:"reason,omitempty" doc:"Why it failed."`
	RecursionLimit int     `json:"recursionLimit"`
	CreatedAt      db.Time `json:"createdAt"`
	CreatedBy      string  `json:"-"`
	AgentID        string  `json:"-"`
	// SourceID is the environment that it was forked from.
	SourceID string `json:"-"`
	// Base is the commit that it was forked from, or the one that its last promotion created.
	Base     git.Hash `json:"-" db:"base_commit"`
	ParentID string   `json:"-"`
	Parent   string   `json:"parent,omitempty" doc:"The name of the environment that it inherits from and promotes into."`
}

// The statuses of an environment.
const (
	Provisioning = "provisioning"
	Ready        = "ready"
	Failed       = "failed"
)

// CheckReady fails if the environment is still being provisioned, or could not be.
func (e Environment) CheckReady() error {
	switch e.Status {
	case Provisioning:
		return problem.Conflict("environment.not_ready", "%s is still being provisioned. Try again in a moment.", e.Name)
	case Failed:
		return problem.Conflict("environment.not_ready", "%s could not be provisioned. Delete it and create it again. %s", e.Name, e.Reason)
	}
	return nil
}

const (
	// DefaultRecursionLimit is the recursion limit of a new agent.
	DefaultRecursionLimit = 100
	maxEnvironments       = 200
	maxBranch             = 100
)

const selectEnvironments = `SELECT e.id, e.name, e.branch, e.is_default, e.status, e.reason, e.recursion_limit, e.created_at, e.created_by,
	e.agent_id, e.source_id, e.base_commit, COALESCE(p.id, '') AS parent_id, COALESCE(p.name, '') AS parent
	FROM environments e LEFT JOIN environments p ON p.id = e.parent_id WHERE e.deleted = 0`

// A Family is all of an agent's environments, oldest first.
type Family []Environment

// Environments reads all of the agent's environments.
func (a Agent) Environments(tx *db.Tx) (Family, error) {
	return db.All[Environment](tx, selectEnvironments+" AND e.agent_id = $1 ORDER BY e.id", a.ID)
}

// Unprovisioned returns an environment, if it is still being provisioned.
func Unprovisioned(tx *db.Tx, id string) (Environment, bool, error) {
	return db.Maybe[Environment](tx, selectEnvironments+" AND e.id = $1 AND e.status = $2", id, Provisioning)
}

// UnprovisionedIDs lists the environments of all agents that are still being provisioned.
func UnprovisionedIDs(tx *db.Tx) ([]string, error) {
	return db.All[string](tx, "SELECT id FROM environments WHERE status = $1 AND deleted = 0", Provisioning)
}

// Where returns the first environment that matches.
func (f Family) Where(matches func(Environment) bool) (Environment, bool) {
	if at := slices.IndexFunc(f, matches); at >= 0 {
		return f[at], true
	}
	return Environment{}, false
}

// ByID returns the environment with an id.
func (f Family) ByID(id string) (Environment, bool) {
	return f.Where(func(e Environment) bool { return e.ID == id })
}

// Find returns the environment with a name, in any letter case, or with an id.
func (f Family) Find(which string) (Environment, error) {
	e, found := f.Where(func(e Environment) bool { return strings.EqualFold(e.Name, which) || e.ID == which })
	if !found {
		return e, problem.NotFound("environment", which)
	}
	return e, nil
}

// Ancestors lists an environment's parent, then the parent's parent, and so on.
func (f Family) Ancestors(e Environment) (ancestors []Environment) {
	for parent, found := f.ByID(e.ParentID); found; parent, found = f.ByID(parent.ParentID) {
		ancestors = append(ancestors, parent)
	}
	return ancestors
}

// Save stores an environment, which is new if it has no id.
func (f Family) Save(tx *db.Tx, e *Environment) (err error) {
	if e.Name, err = names.Name("environment", e.Name); err != nil {
		return err
	}
	if err := f.check(*e); err != nil {
		return err
	}
	if e.ID == "" {
		e.ID, e.CreatedAt = db.NewID(), tx.Now
	}
	return tx.Exec(`INSERT INTO environments (id, agent_id, name, branch, parent_id, is_default, status, reason, recursion_limit, source_id, base_commit, created_by, created_at)
		VALUES ($1, $2, $3, $4, NULLIF($5, ''), $6, $7, $8, $9, $10, $11, $12, $13) ON CONFLICT (id) DO UPDATE SET name = excluded.name, branch = excluded.branch,
		parent_id = excluded.parent_id, status = excluded.status, reason = excluded.reason, recursion_limit = excluded.recursion_limit, base_commit = excluded.base_commit`,
		e.ID, e.AgentID, e.Name, e.Branch, e.ParentID, e.Default, e.Status, e.Reason, e.RecursionLimit, e.SourceID, e.Base, e.CreatedBy, e.CreatedAt)
}

// Branch names are a subset of what git allows, so that they are safe in a shell and as file names.
var (
	branchShape   = regexp.MustCompile(`^\w[\w.-]*(/\w[\w.-]*)*$`)
	branchRefused = regexp.MustCompile(`(?i)\.\.|\.(lock)?(/|$)|^head$|^refs/`)
)

func (f Family) check(e Environment) error {
	switch {
	case e.ID == "" && len(f) >= maxEnvironments:
		return problem.TooLarge("An agent has at most %d environments. Delete one first.", maxEnvironments)
	case strings.ContainsAny(e.Name, `/\`) || strings.Trim(e.Name, ".") == "":
		return problem.Invalid("name.invalid", "An environment's name goes in URLs, so it holds no slash and more than dots.")
	case len(e.Branch) > maxBranch || !branchShape.MatchString(e.Branch) || branchRefused.MatchString(e.Branch):
		return problem.Invalid("branch.invalid", "%.120q cannot name a branch. Use up to %d letters, digits and . _ - / as in release/1.2.", e.Branch, maxBranch)
	case e.ID != "" && slices.ContainsFunc(f.Ancestors(e), func(a Environment) bool { return a.ID == e.ID }):
		return problem.Conflict("environment.cycle", "%s would be its own ancestor. Choose another parent.", e.Name)
	}
	for _, other := range f {
		switch {
		case other.ID == e.ID:
		case strings.EqualFold(other.Name, e.Name):
			return problem.Conflict("environment.exists", "The agent has an environment named %s already.", other.Name)
		case strings.EqualFold(other.Branch, e.Branch):
			return problem.Conflict("branch.exists", "The branch %s belongs to the environment %s. Choose another.", other.Branch, other.Name)
		}
	}
	return nil
}

// CheckDelete fails if an environment is the default or has children.
func (f Family) CheckDelete(e Environment) error {
	if e.Default {
		return problem.Conflict("environment.default", "The default environment cannot be deleted.")
	}
	if child, found := f.Where(func(other Environment) bool { return other.ParentID == e.ID }); found {
		return problem.Conflict("environment.has_children", "%s is the parent of %s. Delete that first, or give it another parent.", e.Name, child.Name)
	}
	return nil
}

// Hide begins the environment's deletion. Nothing finds it any more, and its name and its branch are free.
func (e Environment) Hide(tx *db.Tx) error {
	return tx.Exec("UPDATE environments SET deleted = 1, name = '/' || id, branch = '/' || id, parent_id = NULL WHERE id = $1", e.ID)
}
