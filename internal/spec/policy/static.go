package policy

import "github.com/archmax/archmax/internal/spec/workflow"

// The questions in this file have the same answer in every session, so a static check can ask
// them. They use the rules of Decide, but return only the rule's id.

// DeniesTool returns the rule, if any, by which an unguarded denial blocks every
// call of the tool in a state.
func (p *Policy) DeniesTool(state string, tool Tool) (rule string) {
	return p.firstDenial(state, func(l *lists) bool { return l.deniesOutright(tool) })
}

// DeniesReading returns the rule, if any, by which an unguarded denial of read_file
// blocks every call of another tool in a state.
func (p *Policy) DeniesReading(state string, tool Tool) (rule string) {
	if !alwaysReads(tool.Name) {
		return ""
	}
	return p.DeniesTool(state, Builtin(workflow.ToolReadFile))
}

// DeniesPath returns the rule, if any, by which a denial blocks every call of the
// tool that has this path in the argument, whatever the variables hold.
func (p *Policy) DeniesPath(state string, tool Tool, arg PathArg, path string) (rule string) {
	call := &Call{Tool: tool, Args: map[string]any{arg.Name: path}}
	return p.firstDenial(state, func(l *lists) bool {
		for e := range l.denials(tool) {
			if denied, unresolved := e.denies(call, nil); denied && unresolved == nil && len(e.written.When) == 0 {
				return true
			}
		}
		return false
	})
}

func (p *Policy) firstDenial(state string, denies func(*lists) bool) string {
	switch {
	case denies(p.root):
		return RuleForbidden
	case denies(p.state(state).lists):
		return RuleForbiddenHere
	}
	return ""
}

// SkillAt returns the bundle that holds a canonical path, and the rule, if any,
// that closes it in a state. Outside every bundle both are zero.
func (p *Policy) SkillAt(state, canonical string) (skill Skill, rule string) {
	skill, found := p.bundles.at(canonical)
	if !found {
		return Skill{}, ""
	}
	return skill, p.skillRule(p.state(state), Agent, skill)
}

// MountAt returns the mount that serves a canonical path, and the rule, if any,
// that blocks the access in a state. Outside every mount both are zero.
func (p *Policy) MountAt(state, canonical string, access Access) (mount Mount, rule string) {
	mount, found := p.mounts.at(canonical)
	switch {
	case !found:
		return Mount{}, ""
	case Changes(access) && !mount.Writable:
		return mount, RuleReadOnly
	}
	return mount, p.mountAccessRule(p.state(state), Agent, mount, access)
}
