package policy

import (
	"encoding/json"
	"slices"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// An Allowance is a tool that acts, which a person's choice leads to.
type Allowance struct {
	To, Tool string
	// Where describes the limits on the tool's arguments. It is empty if there are none.
	Where string
	// Later means that the call needs another decision too.
	Later bool
}

// askedAbout returns the references that a decision at a human state is about, if it is asked with these variables.
func (p *Policy) askedAbout(human string, variables map[string]any) (references []value.Path) {
	for _, edge := range p.workflow.State(human).Transitions {
		c := p.choice(human, edge.To)
		for _, f := range c.frozenAt(variables) {
			references = append(references, f.path)
		}
		references = append(references, c.ofInvariants...)
	}
	return references
}

// Asks checks a change of variables while a decision is pending. It returns a reference that
// the person is being asked about and that would change, or nil.
func (p *Policy) Asks(human string, before, after map[string]any) value.Path {
	for _, path := range p.askedAbout(human, before) {
		if differs(path, before, after) {
			return path
		}
	}
	return nil
}

// maxExactDigits is what a browser reads of a JSON number without rounding it. A longer one is shown as text.
const maxExactDigits = 15

// Shown returns the references that a decision is about with their values, and nil for one that is not set.
// A list or an object is shown as its JSON.
func (p *Policy) Shown(human string, variables map[string]any) (shown map[string]any) {
	for _, path := range p.askedAbout(human, variables) {
		if shown == nil {
			shown = map[string]any{}
		}
		v := valueAt(path, variables)
		if number, ok := v.(json.Number); ok && len(number) > maxExactDigits {
			v = number.String()
		} else if _, usable := value.Text(v); !usable && v != nil {
			v = string(value.JSON(v))
		}
		shown[path.String()] = v
	}
	return shown
}

// SetBehind names the guarded variables that a decision leaves open, because a state behind it owns them.
func (p *Policy) SetBehind(human string) (names []string) {
	// Working out a choice is slow in a large graph, and only a lock on a guarded variable can give an answer.
	if !p.locksGuardedVariable() {
		return nil
	}
	for _, edge := range p.workflow.State(human).Transitions {
		names = append(names, p.choice(human, edge.To).setBehind...)
	}
	return names
}

func (p *Policy) locksGuardedVariable() bool {
	r := p.routes
	r.locksOnce.Do(func() {
		var locked set
		entries := slices.Concat(p.root.allow.inOrder, p.root.forbid.inOrder)
		for _, written := range p.workflow.States {
			locked.add(written.Locks...)
			entries = append(append(entries, p.states[written.Slug].allow.inOrder...), p.states[written.Slug].forbid.inOrder...)
		}
		r.locksGuarded = locked != nil &&
			slices.ContainsFunc(append(referencesOf(entries), p.ruleReferences(entries)...), func(path value.Path) bool { return locked[path[0]] })
	})
	return r.locksGuarded
}

// Allowances lists what each choice at a human state lets the agent do that it could not do
// without a decision. readOnly tells the host's tools that change nothing.
func (p *Policy) Allowances(human string, variables map[string]any, readOnly func(tool string) bool) (all []Allowance) {
	add := func(a Allowance) {
		if !slices.Contains(all, a) {
			all = append(all, a)
		}
	}
	for _, edge := range p.workflow.State(human).Transitions {
		c := p.choice(human, edge.To)
		known := c.variablesShown(variables)
		for _, field := range p.workflow.State(human).Fields {
			delete(known, field.Name) // The person may change it, so its reference is shown in place of a value.
		}
		addGrants := func(grants []*entry, later bool) {
			for _, e := range grants {
				if mayAct(e.tool) && !readOnly(e.tool) {
					matchers, _ := e.resolve(Builtin(e.tool), known)
					add(Allowance{edge.To, e.tool, e.describe(matchers, Builtin(e.tool), "every path"), later})
				}
			}
		}
		for _, s := range p.statesInOrder(c.holds) {
			addGrants(p.grantsBehind(s), !c.opens[s.slug])
			for _, mount := range p.mountsWrittenBehind(s) {
				add(Allowance{edge.To, "the file tools", "the path is in " + quote(mount+"/"), !c.opens[s.slug]})
			}
		}
		for _, s := range p.statesInOrder(func(state string) bool { return !c.within[state] }) {
			addGrants(p.grantsAfter(human, edge.To, s), false)
		}
	}
	return all
}

// variablesShown leaves out the variables that the agent can still change, so
// that the person is not shown a limit that may not hold.
func (c *choice) variablesShown(variables map[string]any) map[string]any {
	paths := slices.Clone(c.ofInvariants)
	for _, f := range c.frozenAt(variables) {
		paths = append(paths, f.path)
	}
	known := map[string]any{}
	for _, path := range paths {
		if v, set := variables[path[0]]; set {
			known[path[0]] = v
		}
	}
	return known
}

// mayAct reports whether some call of the tool acts, or starts a sub-workflow whose calls may.
func mayAct(tool string) bool {
	if isFileTool(tool) {
		return slices.ContainsFunc(Builtin(tool).Paths, func(arg PathArg) bool { return Changes(arg.Access) })
	}
	_, delegates := workflow.DelegationTarget(tool)
	return delegates || !isRuntimeTool(tool)
}

// mountsWrittenBehind names the mounts that a state's workflow-wide file tools can change, and no state before a decision can.
func (p *Policy) mountsWrittenBehind(s *state) (names []string) {
	if !slices.ContainsFunc(p.root.allow.inOrder, func(e *entry) bool {
		return isFileTool(e.tool) && mayAct(e.tool) && s.allow.byTool[e.tool] == nil && p.Offers(s.slug, Builtin(e.tool))
	}) {
		return nil
	}
	before := p.statesInOrder(func(state string) bool { return !p.behindDecision(state) })
	for _, mount := range p.host.Mounts {
		writes := func(s *state) bool { return p.mountAccessRule(s, Agent, mount, Write) == "" }
		if writes(s) && !slices.ContainsFunc(before, writes) {
			names = append(names, mount.Name)
		}
	}
	return names
}
