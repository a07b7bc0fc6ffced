package release

import (
	"cmp"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/spec/logic"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

func (c *comparison) grants(tool string, was, is []workflow.ToolEntry) {
	kind, call := "tool", "call "+tool
	if slug, delegates := workflow.DelegationTarget(tool); delegates {
		kind, call = "delegation", "run the workflow '"+slug+"'"
		if workflow.Starts(tool) {
			call = "start sessions of the workflow '" + slug + "'"
		}
	}
	who := "The state"
	if c.state == "" {
		who = "Every state"
	}
	switch {
	case len(was) == 0 && len(is) > 0:
		c.add(Widened, kind, "%s may now %s%s.", who, call, entriesText(is))
	case len(is) == 0 && len(was) > 0 && c.state == "":
		c.add(Narrowed, kind, "The right of every state to %s is removed.", call)
	case len(is) == 0 && len(was) > 0:
		c.add(Narrowed, kind, "%s may no longer %s.", who, call)
	default:
		wider := c.allowsMore(is, was)
		if wider || c.allowsMore(was, is) {
			c.add(widenedIf(wider), "guard", "%s may %s%s; before,%s.", who, call, limits(is), limits(was))
		}
		c.asks(tool, was, is)
	}
}

// allowsMore reports whether some grants may admit a call that the others do not, or run one that the others ask about.
func (c *comparison) allowsMore(grants, others []workflow.ToolEntry) bool {
	admits := func(grant workflow.ToolEntry) logic.Claim { return c.after.prover.Hold(grant.When, "") }
	runs := func(grant workflow.ToolEntry) logic.Claim {
		return logic.All(admits(grant), logic.Not(c.after.asks(grant, "")))
	}
	return c.notCovered(grants, others, policy.GrantGlobsWithin, admits) != nil ||
		slices.ContainsFunc(others, hasAsk) && c.notCovered(grants, others, policy.GrantGlobsWithin, runs) != nil
}

// denials compares two lists of denials. A workflow-wide denial can replace a state's, but not the
// reverse, since only the workflow-wide ones apply to hooks and sub-workflows.
func (c *comparison) denials(was, is []workflow.ToolEntry) {
	notIn := func(entries, others []workflow.ToolEntry) []workflow.ToolEntry {
		return c.notCovered(entries, others, policy.DenialGlobsWithin, func(e workflow.ToolEntry) logic.Claim { return c.after.prover.Apply(e.When, "") })
	}
	lifted, imposed := notIn(was, is), notIn(is, was)
	if c.state != "" {
		lifted, imposed = notIn(lifted, c.new.Access.ForbidTools), notIn(imposed, c.old.Access.ForbidTools)
	}
	for _, entry := range lifted {
		c.add(Widened, "denial", "The denial of %s is lifted or loosened.", denied(entry))
	}
	for _, entry := range imposed {
		c.add(Narrowed, "denial", "There is a new denial of %s.", denied(entry))
	}
}

// notCovered returns the entries that may match a call which none of the others matches. within compares the globs
// of two entries, and matches claims that an entry's conditions match.
func (c *comparison) notCovered(entries, others []workflow.ToolEntry, within func(inner, outer workflow.ToolEntry) bool,
	matches func(workflow.ToolEntry) logic.Claim,
) (left []workflow.ToolEntry) {
	if len(entries) == 0 {
		return nil
	}
	alike := map[string]bool{}
	for _, other := range others {
		alike[policy.Spelling(other)] = true
	}
	covered := func(entry workflow.ToolEntry) bool {
		claims := []logic.Claim{matches(entry)}
		for _, other := range others {
			if !within(entry, other) {
				continue
			}
			if other.When == nil && other.Ask == nil {
				return true
			}
			claims = append(claims, logic.Not(matches(other)))
		}
		return len(claims) > 1 && !c.after.possible(claims...)
	}
	for _, entry := range entries {
		if !alike[policy.Spelling(entry)] && (len(entries)*len(others) > policy.MaxPairs || !covered(entry)) {
			left = append(left, entry)
		}
	}
	return left
}

func denied(entry workflow.ToolEntry) string {
	if entry.Tool == "*" {
		entry.Tool = "every tool"
	}
	return entry.Tool + entriesText([]workflow.ToolEntry{entry})
}

func limits(entries []workflow.ToolEntry) string {
	return cmp.Or(entriesText(entries), " with any arguments")
}

// entriesText words entries that are alternatives, with a leading space. It is
// empty if one of them has no condition.
func entriesText(entries []workflow.ToolEntry) string {
	var alternatives []string
	for _, entry := range entries {
		var guards []string
		if entry.Connection != "" {
			guards = append(guards, "the connection is "+yamldoc.Quote(entry.Connection))
		}
		text := conditionsOf(entry)
		if guards = append(guards, policy.Conditions(entry)...); guards != nil {
			text = " where " + strings.Join(guards, " and ") + text
		}
		if text == "" {
			return ""
		}
		alternatives = append(alternatives, text)
	}
	return strings.Join(alternatives, ", or")
}

// conditionsOf words an entry's when and ask, with a leading space.
func conditionsOf(entry workflow.ToolEntry) string {
	text := whenText(entry.When)
	if entry.Ask != nil {
		text += " (asking a person" + whenText(entry.Ask.When) + ")"
	}
	return text
}

func whenText(when workflow.Conditions) string {
	if when == nil {
		return ""
	}
	return " when " + when.String()
}
