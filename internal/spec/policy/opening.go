package policy

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/glob"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// Tools lists the tools that a state may call with at least some arguments, and that wanted accepts. It leaves
// out control tools. A guarded grant counts as open, and a guarded denial as absent.
func (p *Policy) Tools(state string, wanted func(string) bool) (names []string) {
	s := p.state(state)
	for _, l := range [...]*lists{s.lists, p.root} {
		for _, e := range l.allow.inOrder {
			grants := p.effective(s, e.tool)
			if len(grants) == 0 || grants[0] != e || !wanted(e.tool) || slices.Contains(workflow.ControlTools, e.tool) {
				continue
			}
			// A grant without a connection covers every connection. No denial names "*", so only a denial of all of them counts.
			if slices.ContainsFunc(grants, func(e *entry) bool { return p.Offers(state, Tool{Name: e.tool, Connection: cmp.Or(e.connection, "*")}) }) {
				names = append(names, e.tool)
			}
		}
	}
	return names
}

// An Opening is a way in which a state reaches what an invariant is about.
type Opening struct {
	// Name is the tool, or the mount.
	Name string
	// Grant opens it, and belongs to Workflow. It is zero for a mount and for a control tool.
	Grant    workflow.ToolEntry
	Workflow string
	// Reads means that the rule is about read_file, and binds this tool because it reads a file.
	Reads bool
	// Offload means that the call may only read the offload folders, which are open whatever the grant's when says.
	Offload bool
}

// Openings yields the ways in which a state's grants reach what an invariant is about, whatever their conditions
// say. describe gives a tool by name.
func (p *Policy) Openings(state string, rule *Invariant, describe func(string) Tool) iter.Seq[Opening] {
	s, slug := p.state(state), p.workflow.Slug
	return func(yield func(Opening) bool) {
		if rule.Mount != "" {
			if mount, served := p.mounts.byName[rule.Mount]; served && p.reachesMount(s, Agent, mount) {
				yield(Opening{Name: rule.subject, Workflow: slug})
			}
			return
		}
		if s.controls(rule.name) && p.Offers(state, Builtin(rule.name)) && !yield(Opening{Name: rule.name, Workflow: slug}) {
			return
		}
		for _, name := range p.Tools(state, rule.Names) {
			offload := p.hasOpenZone(name) && mayOffload(describe(name), rule.paths.globs)
			for _, e := range p.effective(s, name) {
				opening := Opening{Name: name, Grant: e.written, Workflow: slug, Offload: offload}
				if (rule.Paths == nil || p.grantMayName(e, describe(name), rule.paths.globs)) && !yield(opening) {
					return
				}
			}
		}
		if !rule.Names(workflow.ToolReadFile) || p.readsDenied(s) {
			return
		}
		unnamed := func(name string) bool {
			return name != workflow.ToolReadFile && (rule.Paths != nil || !rule.Names(name))
		}
		for _, name := range p.Tools(state, unnamed) {
			offload := p.hasOpenZone(name) && mayOffload(describe(name), rule.paths.globs)
			for _, e := range p.effective(s, name) {
				// A grant that follows read_file's adds nothing to those.
				opening := Opening{Name: name, Grant: e.written, Workflow: slug, Reads: true, Offload: offload}
				if !p.follows(s, e) && p.mayRead(s, e, describe(name), rule) && !yield(opening) {
					return
				}
			}
		}
	}
}

// DenialsOf yields the conditions of each denial that has no globs, and so closes an opening wherever they apply.
// With them comes the workflow that has the denial, which may be a caller.
func (p *Policy) DenialsOf(state string, opening Opening) iter.Seq2[workflow.Conditions, string] {
	tool := Tool{Name: opening.Name, Connection: cmp.Or(opening.Grant.Connection, "*")}
	return func(yield func(workflow.Conditions, string) bool) {
		owners := append([]ancestor{{lists: p.root, slug: p.workflow.Slug}, {lists: p.state(state).lists, slug: p.workflow.Slug}}, p.ancestors...)
		for _, owner := range owners {
			for e := range owner.denials(tool) {
				if len(e.guards) == 0 && !yield(e.written.When, owner.slug) {
					return
				}
			}
		}
	}
}

// meeting returns a function that says whether a glob might match a path that one of globs does. nil stands for all paths.
func meeting(globs []string) func(other string) bool {
	return func(other string) bool {
		return globs == nil || slices.ContainsFunc(globs, func(own string) bool { return !disjoint(own, other) })
	}
}

func meetsOffload(globs []string) bool {
	return meeting(globs)(LargeResults+"/**") || meeting(globs)(History+"/**")
}

func meetsOpenZone(globs []string) bool {
	return meeting(globs)(Scratchpad+"/**") || meetsOffload(globs)
}

// mayOffload reports whether a call of the tool might only look at an offload folder, on a path that matches one of globs.
func mayOffload(tool Tool, globs []string) bool {
	looks := func(arg PathArg) bool { return arg.Access == Read || arg.Access == List }
	return slices.ContainsFunc(tool.Paths, looks) && meetsOffload(globs)
}

// mayRead reports whether a grant might let its tool read a file that a rule about read_file is about.
func (p *Policy) mayRead(s *state, e *entry, tool Tool, rule *Invariant) bool {
	mayMeet := meeting(rule.paths.globs)
	for _, arg := range readArgs(tool) {
		if arg.Access == Search && rule.conditional() { // the search leaves those files out, and is not refused
			continue
		}
		if arg.Access == Execute && !slices.ContainsFunc(p.Skills(s.slug), func(skill Skill) bool { return mayMeet(glob.Escape(skill.Dir) + "/**") }) {
			continue
		}
		if p.hasOpenZone(tool.Name) && arg.Access != Search && meetsOpenZone(rule.paths.globs) {
			return true
		}
		// A search also reads what lies below the folder that it names.
		if !e.keepsOut(arg.Name, func(named string) bool { return mayMeet(named) || arg.Access == Search && mayMeet(named+"/**") }) {
			return true
		}
	}
	return false
}

// mayName reports whether a call of the tool might have a path that matches one of globs.
func (p *Policy) mayName(s *state, tool Tool, globs []string) bool {
	return slices.ContainsFunc(p.effective(s, tool.Name), func(e *entry) bool { return p.grantMayName(e, tool, globs) })
}

func (p *Policy) grantMayName(e *entry, tool Tool, globs []string) bool {
	if tool.Paths == nil && (strings.HasPrefix(tool.Name, "archmax_") || tool.Name == workflow.ToolWriteTodos) {
		return false // unlike a host's tool, a built-in is known to have none
	}
	return p.hasOpenZone(tool.Name) && meetsOpenZone(globs) ||
		slices.ContainsFunc(GuardedPaths(tool), func(arg PathArg) bool { return !e.keepsOut(arg.Name, meeting(globs)) })
}
