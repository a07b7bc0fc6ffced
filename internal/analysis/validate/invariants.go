package validate

import (
	"slices"

	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// checkInvariants finds the rules that name what is not there. Whether they
// hold is for package release to prove.
func (c *checker) checkInvariants(mounts []policy.Mount) {
	if len(c.w.Invariants) == 0 {
		return
	}
	var states, served []string
	for _, state := range c.w.States {
		states = append(states, state.Slug)
	}
	for _, mount := range mounts {
		served = append(served, mount.Name)
	}
	granted := c.grantedWithDelegates()
	for i, rule := range c.w.Invariants {
		field := c.doc.InvariantFields[i]
		if !c.doc.Gaps.Routes {
			c.checkInvariantStates(rule, field, states)
		}
		switch {
		case rule.Mount != "" && !slices.Contains(served, rule.Mount):
			field.Get("mount").Errorf("mount.unknown", "The rule is about the mount %s, which the workspace lacks. %s",
				quote(rule.Mount), yamldoc.Choices{Got: rule.Mount, Label: "Mounts", Valid: served})
		case rule.Tool != "" && !rule.Never && !c.doc.Gaps.Tools && !slices.ContainsFunc(granted, policy.NewInvariant(rule).Names):
			field.Get("tool").Warnf("invariant.idle", "No grant of this workflow or its sub-workflows fits %s, so the rule limits only hooks. %s",
				quote(rule.Tool), yamldoc.Choices{Got: rule.Tool, Label: "Granted", Valid: granted[len(workflow.ControlTools):]})
		}
	}
}

func (c *checker) checkInvariantStates(rule workflow.Invariant, field *yamldoc.Field, states []string) {
	unknown := func(at *yamldoc.Field, slug string) {
		at.Errorf("invariant.state", "The rule names %s, which is not a state. %s", quote(slug), yamldoc.Choices{Got: slug, Label: "States", Valid: states})
	}
	for i, at := range field.Get("onlyIn").OneOrMany() {
		if c.w.State(rule.OnlyIn[i]) == nil {
			unknown(at, rule.OnlyIn[i])
		}
	}
	for _, at := range field.Get("onlyAfter").OneOrMany() {
		approval := workflow.Approval{State: at.Get("state").Node.Text, Edge: at.Get("edge").Node.Text}
		switch state := c.w.State(approval.State); {
		case c.w.Gives(approval):
		case state == nil:
			unknown(at.Get("state"), approval.State)
		case state.Type != workflow.Human:
			at.Get("state").Errorf("invariant.state", "State %s is not a human state, so nobody can give the approval that the rule asks for.", quote(state.Slug))
		default:
			at.Get("edge").Errorf("invariant.state", "State %s has no transition with 'type: %s', so nobody can give the approval that the rule asks for.", quote(state.Slug), approval.Edge)
		}
	}
}

// grantedWithDelegates names the control tools, then those that a session or its children may be granted.
func (c *checker) grantedWithDelegates() []string { return c.grantedThrough(c.w.GrantedTools()) }

// grantedThrough names the control tools, the given ones, and those of the workflows that they lead to.
func (c *checker) grantedThrough(tools []string) []string {
	names := slices.Clone(workflow.ControlTools)
	seen := setOf(names)
	add := func(more []string) {
		for _, name := range more {
			if seen.add(name) {
				names = append(names, name)
			}
		}
	}
	add(tools)
	for _, tool := range c.host.Tools {
		if tool.AlwaysOn {
			add([]string{tool.Name})
		}
	}
	for i := 0; i < len(names); i++ {
		if slug, delegates := workflow.DelegationTarget(names[i]); delegates {
			if child, _ := workflow.Load(c.authored, slug); child != nil {
				add(child.GrantedTools())
			}
		}
	}
	return names
}
