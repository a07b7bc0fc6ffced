package policy

import (
	"fmt"
	"strings"

	"github.com/archmax/archmax/internal/spec/workflow"
)

// ShowConditions words conditions for the prompt. The author's own text follows a condition that has one.
func ShowConditions(conditions workflow.Conditions) string {
	return join(conditions, " and ", func(c workflow.Condition) string {
		text := "`" + workflow.Conditions{c}.String() + "`"
		if c.Else != "" {
			text += " (otherwise: " + strings.Join(strings.Fields(c.Else), " ") + ")"
		}
		return text
	})
}

// conditionLines words what a grant demands beside its globs.
func conditionLines(e *entry) (lines []string) {
	calls := e.tool
	if len(e.guards) > 0 {
		calls = "Such a call of " + e.tool
	}
	if len(e.written.When) > 0 {
		lines = append(lines, calls+" is allowed if "+ShowConditions(e.written.When)+".")
	}
	if ask := e.written.Ask; ask != nil && len(ask.When) > 0 {
		lines = append(lines, calls+" waits for a person's approval if `"+ask.When.String()+"`.")
	} else if ask != nil {
		lines = append(lines, calls+" waits for a person's approval.")
	}
	return lines
}

// invariantLines words the requirements and limits on the tools that a state offers.
func (p *Policy) invariantLines(state string) (lines []string) {
	for _, b := range p.bindings {
		if b.up == 0 && (len(b.Require) > 0 || b.Limit != nil) && p.Tools(state, b.Names) != nil {
			lines = append(lines, "In every state: "+b.String()+".")
		}
	}
	return lines
}

// FactLines tells the model where each fact comes from. It shows no values, so
// that the prompt stays the same, and cached, while they change.
func (p *Policy) FactLines() (lines []string) {
	for _, fact := range p.workflow.Facts {
		subject := "facts." + fact.Name
		if fact.Key != nil {
			subject += "[" + fact.Key.String() + "]"
		}
		which := "latest"
		if fact.Once {
			which = "first"
		}
		line := fmt.Sprintf("`%s` is kept from the %s successful call of %s.", subject, which, strings.Join(fact.From, " or "))
		if stale := staleness(fact); stale != "" {
			line += " Look it up again " + stale + "."
		}
		lines = append(lines, line)
	}
	return lines
}
