package validate

import (
	"slices"

	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A grant is one entry of an allow list.
type grant struct {
	workflow.ToolEntry
	scope *scope
	tool  policy.Tool
	at    *yamldoc.Field
}

// denyingLists names, for a message, the list behind a rule of the policy.
var denyingLists = map[string]string{
	policy.RuleForbidden:      "tools.forbid_always",
	policy.RuleForbiddenHere:  "its own tools.forbid",
	policy.RuleMountForbidden: "the denial of its mount",
}

func (c *checker) checkTools(paths *pathChecker) {
	for _, s := range c.scopes {
		written, dead, denied := s.grants("tools"), set{}, set{}
		for i, entry := range s.AllowTools {
			g := grant{ToolEntry: entry, scope: s, tool: c.toolOf(entry), at: written.item(i)}
			if dead[g.Tool] || c.checkUsable(g) {
				dead.add(g.Tool)
			} else if paths.check(g) {
				denied.add(g.Tool)
			}
		}
		if s.state != nil {
			checkOverlap(s, func(tool string) bool { return dead[tool] || denied[tool] })
		}
	}
}

func (c *checker) toolOf(entry workflow.ToolEntry) policy.Tool {
	tool := policy.Granted(entry)
	if workflow.IsBuiltIn(entry.Tool) {
		return tool
	}
	for _, own := range c.host.Tools {
		if own.Name != entry.Tool {
			continue
		}
		if tool.Paths = own.Paths; own.Connection == "" {
			tool.Connection = ""
		}
	}
	return tool
}

// checkUsable reports a grant of a tool that can never run, and whether it is one.
func (c *checker) checkUsable(g grant) (dead bool) {
	state := g.scope.state
	switch {
	case g.Tool == "task":
		g.at.Errorf("tool.ungrantable", "%s grants 'task', which no workflow can have. To delegate, grant %s<slug>.", g.scope, workflow.DelegationPrefix)
	case g.Tool == "eval":
		g.at.Errorf("tool.ungrantable", "%s grants 'eval', which no workflow can have. Code runs through %s.", g.scope, workflow.ToolEval)
	case state == nil:
		return false
	case state.Type.Withholds(g.Tool):
		g.at.Errorf("tool.ungrantable", "%s grants %s, which no %s state is given; remove it.", g.scope, quote(g.Tool), state.Type)
	default:
		if rule := c.policy.DeniesReading(state.Slug, g.tool); rule != "" && g.Tool != workflow.ToolReadFile {
			g.at.Errorf("tool.denied", "%s grants %s, which reads files, but %s denies read_file and with it all reading. Give that denial paths, or remove the grant.", g.scope, quote(g.Tool), denyingLists[rule])
			return true
		}
		rule := c.policy.DeniesTool(state.Slug, g.tool)
		if rule != "" && (g.Tool != workflow.ToolAdvance || !advances(state)) { // checkAdvance has a better word for that
			g.at.Errorf("tool.denied", "%s grants %s, which %s blocks, and a denial beats every grant.", g.scope, quote(g.Tool), denyingLists[rule])
		}
		return rule != ""
	}
	return true
}

func checkOverlap(s *scope, reported func(tool string) bool) {
	written, forbidden := s.grants("tools"), set{}
	for _, entry := range s.ForbidTools {
		if entry.When == nil { // a condition says plainly which calls are meant
			forbidden.add(entry.Tool)
		}
	}
	for i, entry := range s.AllowTools {
		if forbidden[entry.Tool] && !reported(entry.Tool) {
			written.item(i).Warnf("tool.overlap", "%s both allows and forbids %s. Where the two meet, the denial wins.", s, quote(entry.Tool))
			delete(forbidden, entry.Tool)
		}
	}
}

func (c *checker) checkDefaultTools() {
	switch written := c.scopes[0].grants("tools"); {
	case c.doc.Gaps.Tools:
	case c.doc.AddsDefaultTools:
		written.Warnf("tool.defaults-added", "Under runtime.version %d, a tools.allow_always that names no default tool adds to them, so every state keeps %s. To replace them, list those you want.",
			c.w.Contract, yamldoc.Join(workflow.DefaultTools))
	case !slices.ContainsFunc(workflow.DefaultTools, c.policy.Grants):
		written.Warnf("tool.no-defaults", "tools.allow_always replaces the default tools, and no list grants any of them, so no state can read a file. The defaults: %s.",
			yamldoc.Join(workflow.DefaultTools))
	}
}

func (c *checker) checkReferences() {
	if c.doc.Gaps.Requires {
		return
	}
	backed := c.backedVariables()
	for _, s := range c.scopes {
		checkBacked(s, s.grants("tools"), s.AllowTools, backed)
		checkBacked(s, s.denials("tools"), s.ForbidTools, backed)
	}
}

// backedVariables returns those that a trigger or a state requires, or that a decision sets.
func (c *checker) backedVariables() set {
	backed := set{workflow.TriggerVariable: true}
	for _, trigger := range c.w.Triggers {
		for _, input := range trigger.Requires {
			backed.add(input.Name)
		}
	}
	for _, state := range c.w.States {
		for _, name := range state.Requires {
			backed.add(name)
		}
		for _, field := range state.Fields {
			backed.add(field.Name)
		}
	}
	return backed
}

func checkBacked(s *scope, written list, entries []workflow.ToolEntry, backed set) {
	seen := set{}
	for i, entry := range entries {
		for _, reference := range policy.References(entry) {
			if name := reference[0]; !backed[name] && seen.add(name) {
				written.item(i).Warnf("guard.unbacked", "%s guards %s with the variable %s, which may be unset, and then calls are blocked. Add it to the requires of a trigger or of an earlier state.",
					s, quote(entry.Tool), quote(name))
			}
		}
	}
}
