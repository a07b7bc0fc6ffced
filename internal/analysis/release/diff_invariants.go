package release

import (
	"fmt"
	"slices"

	"github.com/archmax/archmax/internal/base/amount"
	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/spec/logic"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

func (c *comparison) invariants(before []workflow.Invariant) {
	after := c.new.Invariants
	removed, added := edited(before, after), edited(after, before)
	// counterpart finds what an edit has made of a rule, if it is the only edit of its sort.
	counterpart := func(rule workflow.Invariant, others map[string][]workflow.Invariant) *workflow.Invariant {
		if sort := sortOf(rule); len(removed[sort]) == 1 && len(added[sort]) == 1 {
			return &others[sort][0]
		}
		return nil
	}
	for _, rule := range before {
		if c.after.implied(rule, after) {
			continue
		}
		message := fmt.Sprintf(`The invariant "%s" is dropped or weakened.`, rule)
		if next := counterpart(rule, added); next != nil {
			message += fmt.Sprintf(` It is now "%s".`, next)
			if rule.Limit != nil && next.Limit != nil && rule.TotalID() != next.TotalID() {
				message += " That limit counts something else, so its total starts again from zero."
			}
		}
		c.add(Widened, "invariant", "%s", message)
	}
	for _, rule := range after {
		if c.after.implied(rule, before) {
			continue
		}
		if earlier := counterpart(rule, removed); earlier == nil {
			c.add(Narrowed, "invariant", `The invariant "%s" is new.`, rule)
		} else if c.after.implied(*earlier, after) {
			c.add(Narrowed, "invariant", `The invariant "%s" is stricter than "%s", which it replaces.`, rule, earlier)
		}
	}
}

// sortOf is the same for rules that have the same subject, and ask for the same kinds of things.
func sortOf(rule workflow.Invariant) string {
	return fmt.Sprint(workflow.SubjectOf(rule), rule.Never, rule.OnlyIn != nil, rule.NeedsApproval(), rule.Require != nil, rule.Asked, rule.Limit != nil)
}

// edited returns, by sortOf, the rules that the others do not have word for word.
func edited(rules, others []workflow.Invariant) map[string][]workflow.Invariant {
	written, bySort := map[string]bool{}, map[string][]workflow.Invariant{}
	for _, other := range others {
		written[other.String()] = true
	}
	for _, rule := range rules {
		if sort := sortOf(rule); !written[rule.String()] {
			bySort[sort] = append(bySort[sort], rule)
		}
	}
	return bySort
}

// implied reports whether others refuse every call that the rule does.
func (t *tree) implied(rule workflow.Invariant, others []workflow.Invariant) bool {
	own := policy.NewInvariant(rule)
	others = lists.Filter(others, func(other workflow.Invariant) bool {
		return policy.NewInvariant(workflow.Invariant{Tool: other.Tool, Paths: other.Paths, Mount: other.Mount}).Covers(own)
	})
	// A rule that is kept as it was needs no reasoning, however intricate its conditions are.
	sameCalls := lists.Filter(others, func(other workflow.Invariant) bool { return other.When == nil || other.When.Alike(rule.When) })
	sameRequire := slices.ContainsFunc(sameCalls, func(other workflow.Invariant) bool { return other.Require.Alike(rule.Require) })
	return !slices.ContainsFunc(t.demandsOf(rule, ""), func(d demand) bool {
		makes := func(other workflow.Invariant) bool { return other.Never || t.makesDemand(other, own, d) }
		if d.limit && t.keepsLimit(rule, others) || d.clause != nil && sameRequire || slices.ContainsFunc(sameCalls, makes) {
			return false
		}
		// Look for a call that misses the demand, and that each of the others lets pass.
		claims := []logic.Claim{t.atRisk(rule, d, "")}
		for _, other := range others {
			if exempt := logic.Not(t.prover.Apply(other.When, "")); makes(other) {
				claims = append(claims, exempt)
			} else if other.Require != nil {
				claims = append(claims, logic.Any(exempt, t.prover.Hold(other.Require, "")))
			}
		}
		return t.possible(claims...)
	})
}

// makesDemand reports whether another rule makes a rule's demand too, or a stricter one, of the calls that it applies to.
func (t *tree) makesDemand(other workflow.Invariant, rule *policy.Invariant, d demand) bool {
	switch {
	case d.onlyIn:
		return other.OnlyIn != nil && !slices.ContainsFunc(other.OnlyIn, func(state string) bool { return !rule.AllowedIn(state) })
	case d.approval:
		allowed, theirs := rule.Approvals(), other.Approvals()
		if theirs == nil || slices.ContainsFunc(theirs, func(a workflow.Approval) bool { return !slices.Contains(allowed, a) }) {
			return false
		}
		return rule.MaxCalls == 0 || t.countsAsStrictly(other, rule.Invariant)
	}
	return d.asked && other.Asked
}

// countsAsStrictly reports whether another rule counts each call that a rule counts for maxCalls, and allows no more.
func (t *tree) countsAsStrictly(other, rule workflow.Invariant) bool {
	// The order of alternatives decides which approval a call uses up.
	return other.MaxCalls > 0 && other.MaxCalls <= rule.MaxCalls && (other.OrAfter == nil || slices.Equal(other.Approvals(), rule.Approvals())) &&
		(other.When.Alike(rule.When) || !t.possible(t.prover.Apply(rule.When, ""), logic.Not(t.prover.Apply(other.When, ""))))
}

// keepsLimit reports whether one of the others goes on with the rule's total, and allows no more.
func (t *tree) keepsLimit(rule workflow.Invariant, others []workflow.Invariant) bool {
	return slices.ContainsFunc(others, func(other workflow.Invariant) bool {
		return other.Limit != nil && t.totalOf(other) == t.totalOf(rule) && amount.Compare(other.Limit.Max, rule.Limit.Max) <= 0
	})
}

func (t *tree) totalOf(rule workflow.Invariant) string {
	if t.totals[rule.Limit] == "" {
		t.totals[rule.Limit] = rule.TotalID()
	}
	return t.totals[rule.Limit]
}
