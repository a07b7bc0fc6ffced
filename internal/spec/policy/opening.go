package policy

import (
	"cmp"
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

// Opening names a tool, or the mount, through which a state's grants reach what
// an invariant is about. It is "" if they cannot. describe gives a tool by name.
func (p *Policy) Opening(state string, rule *Invariant, describe func(string) Tool) string {
	s := p.state(state)
	if rule.Mount != "" {
		if mount, served := p.mounts.byName[rule.Mount]; served && p.reachesMount(s, Agent, mount) {
			return rule.subject
		}
		return ""
	}
	if s.controls(rule.name) && p.Offers(state, Builtin(rule.name)) {
		return rule.name
	}
	for _, name := range p.Tools(state, rule.Names) {
		if rule.Paths == nil || p.mayName(s, describe(name), rule.paths.globs) {
			return name
		}
	}
	if rule.Names(workflow.ToolReadFile) && !p.readsDenied(s) {
		for _, name := range p.Tools(state, func(name string) bool { return name != workflow.ToolReadFile }) {
			if p.mayRead(s, describe(name), rule.paths.globs) {
				return name
			}
		}
	}
	return ""
}

// mayRead reports whether a tool might read a file that matches one of globs, or
// without globs any file. A grant that follows read_file's adds nothing to those.
func (p *Policy) mayRead(s *state, tool Tool, globs []string) bool {
	mayMeet := func(other string) bool {
		return globs == nil || slices.ContainsFunc(globs, func(own string) bool { return !disjoint(own, other) })
	}
	for _, arg := range readArgs(tool) {
		if arg.Access == Execute && !slices.ContainsFunc(p.Skills(s.slug), func(skill Skill) bool { return mayMeet(glob.Escape(skill.Dir) + "/**") }) {
			continue
		}
		if p.hasOpenZone(tool.Name) && arg.Access != Search && (mayMeet(Scratchpad+"/**") || mayMeet(LargeResults+"/**") || mayMeet(History+"/**")) {
			return true
		}
		// A search also reads what lies below the folder that it names.
		mayReach := func(named string) bool { return mayMeet(named) || arg.Access == Search && mayMeet(named+"/**") }
		for _, e := range p.effective(s, tool.Name) {
			if !p.follows(s, e) && !e.keepsOut(arg.Name, mayReach) {
				return true
			}
		}
	}
	return false
}

// mayName reports whether a call of the tool might have a path that matches one of globs.
func (p *Policy) mayName(s *state, tool Tool, globs []string) bool {
	if tool.Paths == nil && (strings.HasPrefix(tool.Name, "archmax_") || tool.Name == workflow.ToolWriteTodos) {
		return false // unlike a host's tool, a built-in is known to have none
	}
	mayMeet := func(other string) bool {
		return slices.ContainsFunc(globs, func(own string) bool { return !disjoint(own, other) })
	}
	if p.hasOpenZone(tool.Name) && (mayMeet(Scratchpad+"/**") || mayMeet(LargeResults+"/**") || mayMeet(History+"/**")) {
		return true
	}
	for _, e := range p.effective(s, tool.Name) {
		for _, arg := range GuardedPaths(tool) {
			if !e.keepsOut(arg.Name, mayMeet) {
				return true
			}
		}
	}
	return false
}
