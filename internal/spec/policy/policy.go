// Package policy decides every tool call. The engine, the prompt and the
// static checks all ask it, so they cannot disagree. It does no I/O.
package policy

import (
	"maps"
	"slices"

	"github.com/archmax/archmax/internal/spec/workflow"
)

// A Host lists what the host provides to a workflow.
type Host struct {
	Mounts []Mount
	Skills []Skill
	// SkillSources are the tree paths that hold the bundles; nil is SkillsDir.
	SkillSources []string
	// AlwaysOn names tools that join the workflow-wide grant, unguarded, unless the workflow grants them there with when or ask.
	AlwaysOn []string
	Rules    []Rule
}

// A Mount is a directory, or one file, laid over the session's folder.
type Mount struct {
	Name                                 string
	File, Writable, Governed, BrowseOnly bool
}

// A Skill is a bundle of files in the directory Dir, a canonical path.
type Skill struct {
	Slug, Description, Dir string
	// Broken marks a bundle that was skipped or shadowed. It is hidden and
	// never enabled, even if a working skill has the same slug.
	Broken bool
}

// A Policy holds one workflow's rules. It never changes, so sessions share it.
// A state that the workflow lacks has the workflow-wide lists alone.
type Policy struct {
	workflow *workflow.Workflow
	host     Host
	root     *lists
	states   map[string]*state

	mounts       dirIndex[Mount]
	bundles      dirIndex[Skill]
	skillsBySlug map[string]Skill
	// granted, grantedMounts and writtenMounts sum up every list of the workflow.
	granted, grantedMounts, writtenMounts set
	// segmentReferences holds, by variable, the references that fill whole
	// segments of a path guard.
	segmentReferences map[string][]reference

	ancestors []ancestor // the parent first
	// bindings are the invariants of the workflow, then of its ancestors.
	bindings []binding

	// conditional means that the workflow or an ancestor has facts, conditions or limits.
	conditional bool

	routes *routes
	// past is nil outside a session.
	past Past
	// starter marks the policy of a workflow whose session runs apart from those below it.
	starter bool
}

type state struct {
	*lists
	slug     string
	kind     workflow.StateType
	terminal bool
}

// An ancestor is a calling workflow. Its forbid_always lists apply to the workflows that it calls.
type ancestor struct {
	*lists
	slug      string
	variables map[string]any
	// policy is the ancestor's own, and call is how it started the next workflow of the chain.
	policy *Policy
	call   Call
}

var noState = &state{lists: &lists{}, kind: workflow.Agent}

// New indexes a workflow, in time linear in its size.
func New(w *workflow.Workflow, host Host) *Policy {
	p := &Policy{
		workflow:          w,
		host:              host,
		states:            make(map[string]*state, len(w.States)),
		skillsBySlug:      make(map[string]Skill, len(host.Skills)),
		segmentReferences: map[string][]reference{},
		routes:            &routes{},
	}
	wide := w.Access
	wide.AllowTools = slices.Clone(wide.AllowTools)
	for _, name := range host.AlwaysOn {
		limits := func(e workflow.ToolEntry) bool { return e.Tool == name && (e.When != nil || e.Ask != nil) }
		if !slices.ContainsFunc(w.Access.AllowTools, limits) {
			wide.AllowTools = append(wide.AllowTools, workflow.ToolEntry{Tool: name})
		}
	}
	p.root = p.index(wide)
	for _, s := range w.States {
		kind := s.Type
		if kind == workflow.Human {
			kind = workflow.Agent // it is the agent that speaks while a person decides
		}
		p.states[s.Slug] = &state{lists: p.index(s.Access), slug: s.Slug, kind: kind, terminal: s.Terminal()}
	}
	for _, written := range w.Invariants {
		p.bindings = append(p.bindings, binding{Invariant: NewInvariant(written), slug: w.Slug, lastingSlug: w.LastingSlug()})
	}
	p.conditional = p.hasConditions()
	for _, mount := range host.Mounts {
		p.mounts.add(mount.Name, mount, mount.File)
	}
	for _, skill := range host.Skills {
		p.bundles.add(skill.Dir, skill, false)
		if !skill.Broken {
			p.skillsBySlug[skill.Slug] = skill
		}
	}
	return p
}

// Under returns a copy of p for a sub-workflow that parent calls from a state. The forbid_always
// lists and invariants of parent and its ancestors then apply too. References in parent's denials
// resolve against parentVariables, so the child cannot change them.
func (p *Policy) Under(parent *Policy, state string, parentVariables map[string]any) *Policy {
	child := *p
	nearest := ancestor{lists: parent.root, slug: parent.workflow.Slug, variables: maps.Clone(parentVariables), policy: parent}
	nearest.call = Call{State: state, Caller: Agent, Tool: Tool{Name: workflow.DelegationPrefix + p.workflow.Slug}, Variables: nearest.variables}
	child.ancestors = append([]ancestor{nearest}, parent.ancestors...)
	child.bindings = slices.Concat(p.bindings, parent.inherited(state))
	child.conditional = p.conditional || parent.conditional
	return &child
}

// Conditional reports whether a decision can depend on a Call's Known, Callers and Now.
func (p *Policy) Conditional() bool { return p.conditional }

// Grants reports whether some list of the workflow, or the host's always-on
// tools, names the tool in a grant.
func (p *Policy) Grants(tool string) bool { return p.granted[tool] }

func (p *Policy) state(slug string) *state {
	if found, ok := p.states[slug]; ok {
		return found
	}
	return noState
}

// effective returns the entries that can allow a tool in a state.
func (p *Policy) effective(s *state, tool string) []*entry {
	if s.kind.Withholds(tool) {
		return nil
	}
	if own := s.allow.byTool[tool]; own != nil {
		return own
	}
	return p.root.allow.byTool[tool]
}

func (p *Policy) hasEntry(s *state, tool Tool) bool {
	return slices.ContainsFunc(p.effective(s, tool.Name), func(e *entry) bool { return e.reaches(tool) })
}

func (s *state) controls(tool string) bool {
	return slices.Contains(workflow.ControlTools, tool) && !s.kind.Withholds(tool)
}
