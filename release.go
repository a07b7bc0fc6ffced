package archmax

import (
	"io/fs"

	"github.com/archmax/archmax/internal/analysis/release"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/spec/expr"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// As JSON, these are what `archmax verify --json` and `archmax diff --json` print.
type (
	// A Proof says whether a workflow's invariants hold, with a shortest path that breaks each that does not.
	Proof = release.Proof
	// An InvariantFinding is one rule of a Proof.
	InvariantFinding = release.InvariantFinding
	// An Invariant is a rule of invariants.yaml.
	Invariant = workflow.Invariant
	// Conditions are the items of a when or a require, which must all hold.
	Conditions = workflow.Conditions
	// A Condition is an Expression, with what the model is told if it does not hold.
	Condition = workflow.Condition
	// An Expression is written in CEL.
	Expression = expr.Expr
	// A Limit is an Invariant's bound on the number of calls, or on their total.
	Limit = workflow.Limit
	// An Approval is the decision that an Invariant asks for.
	Approval = workflow.Approval
	// A PermissionDiff lists what a version widens, narrows or otherwise changes.
	PermissionDiff = release.PermissionDiff
	// A PermissionChange is one line of a PermissionDiff.
	PermissionChange = release.PermissionChange
	// A Path is a way through the states that shows a broken rule or a bypass.
	Path = release.Path
	// A PathStep is one state on a Path.
	PathStep = release.PathStep
)

// Verify proves a workflow's invariants for every path, given the mounts and
// tools in c. It calls no model. A broken rule, or a workflow that does not
// load, is in the proof and not the error.
func Verify(c Config) (Proof, error) {
	slug, err := c.slug()
	if err != nil {
		return Proof{}, err
	}
	host, err := c.forRelease()
	if err != nil {
		return Proof{}, err
	}
	return release.Verify(c.authored(), slug, nil, host)
}

// Diff compares an older version's files with all workflows of the workspace in
// c, whose mounts and tools it takes for both.
func Diff(old fs.FS, c Config) (PermissionDiff, error) {
	host, err := c.forRelease()
	if err != nil {
		return PermissionDiff{}, err
	}
	return release.Compare(old, c.authored(), host)
}

func (c Config) forRelease() (release.Host, error) {
	tree, err := workspace.Open(c.mounts(), c.SkillSources)
	if err != nil {
		return release.Host{}, err
	}
	return release.Host{Mounts: tree.Mounts(), Tools: c.Tools, MaxDepth: c.MaxDepth}, nil
}
