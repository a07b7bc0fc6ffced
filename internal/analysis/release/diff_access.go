package release

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// access compares the lists of c.state, or of the root. What a state merely
// takes over from the root is reported there, once.
func (c *comparison) access(was, is workflow.Access) {
	var named []string
	for _, entry := range slices.Concat(is.AllowTools, was.AllowTools) {
		named = append(named, entry.Tool)
	}
	for _, tool := range missing(named, workflow.ControlTools) {
		c.grants(tool, c.old.policy.GrantsOf(c.state, tool), c.new.policy.GrantsOf(c.state, tool))
	}
	c.readers()
	c.denials(was.ForbidTools, is.ForbidTools)
	c.reach("skill", skillsIn)
	c.reach("mount", mountsIn)
	if c.state == "" {
		const dropped, added = " no longer forbidden to hooks and sub-workflows: %s.", " now forbidden everywhere, sub-workflows included: %s."
		c.fewerWidens("skill", was.ForbidSkills, is.ForbidSkills, "Skills"+dropped, "Skills"+added)
		c.fewerWidens("mount", was.ForbidMounts, is.ForbidMounts, "Mounts"+dropped, "Mounts"+added)
	}
}

func (c *comparison) grants(tool string, was, is []workflow.ToolEntry) {
	kind, call := "tool", "call "+tool
	if slug, delegates := workflow.DelegationTarget(tool); delegates {
		kind, call = "delegation", "run the workflow '"+slug+"'"
	}
	who := "The state"
	if c.state == "" {
		who = "Every state"
	}
	switch {
	case len(was) == 0 && len(is) > 0:
		c.add(Widened, kind, "%s may now %s%s.", who, call, conditions(is))
	case len(is) == 0 && len(was) > 0 && c.state == "":
		c.add(Narrowed, kind, "The right of every state to %s is removed.", call)
	case len(is) == 0 && len(was) > 0:
		c.add(Narrowed, kind, "%s may no longer %s.", who, call)
	default:
		wider := notCovered(is, was, policy.GrantWithin) != nil
		if wider || notCovered(was, is, policy.GrantWithin) != nil {
			c.add(widenedIf(wider), "guard", "%s may %s%s; before,%s.", who, call, limits(is), limits(was))
		}
	}
}

// readers reports the file tools that a narrow grant of read_file no longer limits.
func (c *comparison) readers() {
	freed, who := c.new.policy.ReadsPastReadFile(c.old.policy, c.state), "every state"
	if c.state != "" {
		freed, who = missing(freed, c.new.policy.ReadsPastReadFile(c.old.policy, "")), "the state"
	}
	if len(freed) > 0 {
		c.add(Widened, "guard", "In %s, read_file's grants no longer limit what these read: %s.", who, strings.Join(freed, ", "))
	}
}

// denials compares two lists of denials. A workflow-wide denial can replace a state's, but not the
// reverse, since only the workflow-wide ones apply to hooks and sub-workflows.
func (c *comparison) denials(was, is []workflow.ToolEntry) {
	lifted, imposed := notCovered(was, is, policy.DenialWithin), notCovered(is, was, policy.DenialWithin)
	if c.state != "" {
		lifted, imposed = notCovered(lifted, c.new.Access.ForbidTools, policy.DenialWithin), notCovered(imposed, c.old.Access.ForbidTools, policy.DenialWithin)
	}
	for _, entry := range lifted {
		c.add(Widened, "denial", "The denial of %s is lifted or loosened.", denied(entry))
	}
	for _, entry := range imposed {
		c.add(Narrowed, "denial", "There is a new denial of %s.", denied(entry))
	}
}

// notCovered returns the entries that none of the others covers.
func notCovered(entries, others []workflow.ToolEntry, within func(inner, outer workflow.ToolEntry) bool) (left []workflow.ToolEntry) {
	if len(entries) == 0 {
		return nil
	}
	alike := map[string]bool{}
	for _, other := range others {
		alike[policy.Spelling(other)] = true
	}
	for _, entry := range entries {
		if !alike[policy.Spelling(entry)] && (len(entries)*len(others) > policy.MaxPairs ||
			!slices.ContainsFunc(others, func(other workflow.ToolEntry) bool { return within(entry, other) })) {
			left = append(left, entry)
		}
	}
	return left
}

func denied(entry workflow.ToolEntry) string {
	if entry.Tool == "*" {
		entry.Tool = "every tool"
	}
	return entry.Tool + conditions([]workflow.ToolEntry{entry})
}

func limits(entries []workflow.ToolEntry) string {
	return cmp.Or(conditions(entries), " with any arguments")
}

// conditions words entries that are alternatives, with a leading space. It is
// empty if one of them has no condition.
func conditions(entries []workflow.ToolEntry) string {
	var alternatives []string
	for _, entry := range entries {
		var guards []string
		if entry.Connection != "" {
			guards = append(guards, "the connection is "+yamldoc.Quote(entry.Connection))
		}
		guards = append(guards, policy.Conditions(entry)...)
		if guards == nil {
			return ""
		}
		alternatives = append(alternatives, " where "+strings.Join(guards, " and "))
	}
	return strings.Join(alternatives, ", or")
}

// A level is how far a skill or a mount is open.
type level int

const (
	closed level = iota
	readable
	writable
)

func (l level) String() string { return [...]string{"no access", "read", "read and write"}[l] }

func skillsIn(m *loadedWorkflow, state string) map[string]level {
	levels := map[string]level{}
	for _, skill := range m.policy.Skills(state) {
		levels[skill.Slug] = readable
	}
	return levels
}

func mountsIn(m *loadedWorkflow, state string) map[string]level {
	return levelsOf(m.policy.Mounts(state))
}

func levelsOf(mounts []policy.Mount) map[string]level {
	levels := map[string]level{}
	for _, mount := range mounts {
		if levels[mount.Name] = readable; mount.Writable {
			levels[mount.Name] = writable
		}
	}
	return levels
}

// reach compares the skills or mounts that a state has. It asks the policy, since a
// list elsewhere in the workflow can open a mount here.
func (c *comparison) reach(kind string, levels func(*loadedWorkflow, string) map[string]level) {
	was, is := levels(c.old, c.state), levels(c.new, c.state)
	if maps.Equal(was, is) {
		return
	}
	rootWas, rootIs := levels(c.old, ""), levels(c.new, "")
	for _, name := range union(was, is) {
		switch before, after := was[name], is[name]; {
		case before == after || c.state != "" && before == rootWas[name] && after == rootIs[name]:
		case kind == "mount":
			c.add(widenedIf(after > before), kind, "The mount %s goes from %s to %s.", name, before, after)
		case after > before:
			c.add(Widened, kind, "The skill %s is now enabled.", name)
		default:
			c.add(Narrowed, kind, "The skill %s is no longer enabled.", name)
		}
	}
}

// hookMounts reports what opens for hooks although it opens in no state.
func (c *comparison) hookMounts() {
	if slices.ContainsFunc(c.changes, func(change PermissionChange) bool { return change.Kind == "mount" && change.Direction == Widened }) {
		return
	}
	was, is := levelsOf(c.old.policy.HookMounts()), levelsOf(c.new.policy.HookMounts())
	for _, name := range union(is, nil) {
		if is[name] > was[name] {
			c.add(Widened, "mount", "For hooks, the mount %s goes from %s to %s.", name, was[name], is[name])
		}
	}
}
