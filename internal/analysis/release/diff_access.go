package release

import (
	"maps"
	"slices"
	"strings"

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
