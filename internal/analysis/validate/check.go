// Package validate finds what is wrong with a workflow without running it. The
// parser reports what workflow.yaml alone shows; this package adds what takes
// the policy, the workspace or other files to see.
package validate

import (
	"cmp"
	"io/fs"
	"slices"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/spec/expr"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A Host lists what the host provides to the workflow when it runs.
type Host struct {
	Mounts       []workspace.Mount
	SkillSources []string
	// Tools need not be all that the workflow grants.
	Tools       []engine.Tool
	TriggerKeys []string
}

// A Report is valid exactly when it has no error.
type Report struct {
	Workflow string `json:"workflow"`
	Valid    bool   `json:"valid"`
	// Diagnostics are sorted by file, line and code, and never nil.
	Diagnostics []diag.Diagnostic `json:"diagnostics"`
}

// A checker collects findings. Those about the workflow go to the fields of
// doc, and those about other files go to elsewhere.
type checker struct {
	authored fs.FS
	host     Host
	doc      *workflow.Document
	w        *workflow.Workflow
	policy   *policy.Policy
	// scopes has the root first, then each state.
	scopes []*scope
	places map[*expr.Expr]workflow.Placed
	// free has the states that a session can reach without a person's choice.
	free      set
	elsewhere []diag.Diagnostic
}

// Validate reports all that it can find in one pass. Its error is about the
// host's mounts or skill sources, with which no workflow could start.
func Validate(authored fs.FS, slug string, host Host) (Report, error) {
	tree, err := workspace.Open(host.Mounts, host.SkillSources)
	if err == nil {
		err = tree.Protect(authored)
	}
	if err != nil {
		return Report{}, err
	}
	return In(tree, authored, slug, host), nil
}

// In is Validate with the host's mounts opened already, so that many workflows can share them.
func In(tree *workspace.Workspace, authored fs.FS, slug string, host Host) Report {
	c := &checker{authored: authored, host: host, doc: workflow.Open(authored, slug, host.TriggerKeys)}
	if c.w = c.doc.Partial; c.w != nil {
		c.run(tree)
	}
	findings := append(append([]diag.Diagnostic{}, c.doc.Diagnostics()...), c.elsewhere...)
	slices.SortStableFunc(findings, func(a, b diag.Diagnostic) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Code, b.Code))
	})
	isError := func(d diag.Diagnostic) bool { return d.Severity == diag.Error }
	return Report{Workflow: slug, Valid: !slices.ContainsFunc(findings, isError), Diagnostics: findings}
}

func (c *checker) run(tree *workspace.Workspace) {
	c.policy = policy.New(c.w, policy.Host{
		Mounts: tree.Mounts(), Skills: tree.Skills(), SkillSources: c.host.SkillSources, AlwaysOn: engine.AlwaysOn(c.host.Tools),
	})
	c.scopes, c.free = scopesOf(c.doc), c.freeStates()
	c.places = map[*expr.Expr]workflow.Placed{}
	for _, placed := range c.doc.Expressions {
		c.places[placed.Expr] = placed
	}
	skills, mounts := c.skills(tree.Skills()), c.mounts(tree.Mounts())
	skills.check()
	mounts.check()
	c.checkAPIs()
	c.checkTools(&pathChecker{checker: c, skills: skills, mounts: mounts})
	c.checkDefaultTools()
	c.checkAdvance()
	c.checkReferences()
	c.checkFacts()
	c.checkTrust()
	c.checkArguments()
	c.checkIdleConditions()
	c.checkDecisions()
	c.checkSchedules()
	c.checkScripts()
	c.checkDelegations()
	c.checkStarts()
	c.checkInvariants(tree.Mounts())
	c.checkCases()
	c.elsewhere = append(c.elsewhere, tree.Diagnostics()...)
}
