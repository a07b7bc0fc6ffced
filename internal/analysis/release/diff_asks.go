package release

import (
	"slices"

	"github.com/archmax/archmax/internal/spec/logic"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

func hasAsk(grant workflow.ToolEntry) bool { return grant.Ask != nil }

// asks compares what happens to the calls of a tool that a person is asked about.
func (c *comparison) asks(tool string, was, is []workflow.ToolEntry) {
	if !slices.ContainsFunc(is, hasAsk) {
		return
	}
	// The first grant that asks about a call says who decides, so the grants before the first edit act as they did.
	same := 0
	for same < min(len(was), len(is)) && policy.Spelling(was[same]) == policy.Spelling(is[same]) {
		same++
	}
	if same == len(is) {
		return
	}
	c.newlyAsked(tool, was, is)
	if len(was)*len(is) > policy.MaxPairs {
		c.add(Widened, "approvers", "The grants of %s are too many to compare whom they ask.", tool)
		return
	}
	start := len(c.changes)
	for i := same; i < len(is); i++ {
		for j := same; j < len(was); j++ {
			if hasAsk(is[i]) && hasAsk(was[j]) && c.after.possible(c.asksFirst(is, i), c.asksFirst(was, j)) {
				c.askTerms(was[j].Ask, is[i].Ask)
			}
		}
	}
	found, seen := slices.Clone(c.changes[start:]), map[string]bool{}
	c.changes = c.changes[:start]
	for _, change := range found {
		if !seen[change.Message] {
			seen[change.Message] = true
			c.add(change.Direction, change.Kind, "When a person is asked about %s: %s", tool, change.Message)
		}
	}
}

// asksFirst claims that one of the grants asks about a call, and that no earlier one is known to.
func (c *comparison) asksFirst(grants []workflow.ToolEntry, i int) logic.Claim {
	return logic.All(c.after.asks(grants[i], ""), c.noneAsks(grants[:i], grants[i]))
}

// noneAsks claims that those of the grants whose globs admit all of another's calls do not ask about one.
func (c *comparison) noneAsks(grants []workflow.ToolEntry, other workflow.ToolEntry) logic.Claim {
	var claims []logic.Claim
	for _, grant := range grants {
		if c.after.steps++; hasAsk(grant) && policy.GrantGlobsWithin(other, grant) {
			claims = append(claims, logic.Not(c.after.asks(grant, "")))
		}
	}
	return logic.All(claims...)
}

func (c *comparison) askTerms(was, is *workflow.Ask) {
	c.deciders(deciders{was.Approvers, was.Quorum, was.NotBy}, deciders{is.Approvers, is.Quorum, is.NotBy})
	c.deadline(was.Timeout.After, is.Timeout.After, true)
}

// newlyAsked reports the calls that an invariant with asked refused, since no grant asked about
// them, and that a person can now approve. The invariant may be a caller's.
func (c *comparison) newlyAsked(tool string, was, is []workflow.ToolEntry) {
	for _, slug := range c.before.slugs {
		owner, scope := c.before.load(slug), slug
		if slug == c.slug {
			scope = ""
		} else if owner.Workflow == nil || !slices.ContainsFunc(owner.GrantedTools(), delegates) {
			continue
		}
		for _, rule := range owner.Invariants {
			if !rule.Asked || !policy.NewInvariant(rule).Names(tool) {
				continue
			}
			if slices.ContainsFunc(is, func(grant workflow.ToolEntry) bool {
				return c.after.possible(c.after.prover.Apply(rule.When, scope), c.after.asks(grant, ""), c.noneAsks(was, grant))
			}) {
				c.add(Widened, "approval", `A person can now approve calls of %s that the invariant "%s" refused.`, tool, rule)
				return
			}
		}
	}
}
