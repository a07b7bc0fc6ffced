package policy

import (
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/spec/workflow"
)

// grants decides what nothing has blocked. If every grant that admits the call wants a person to see it, it sets d.ask.
func (d *decision) grants() Verdict {
	if d.Caller == Hook || d.state.controls(d.Tool.Name) {
		return Verdict{Allowed: true, Rule: RuleAllowed}
	}
	zone := d.openZone()
	if zone == RuleOffloadRead {
		return Verdict{Allowed: true, Rule: zone}
	}
	allowed := Verdict{Allowed: true, Rule: RuleAllowed}
	if zone != "" {
		allowed.Rule = zone
	}
	var unresolved error
	var failed []*unmet
	for _, e := range d.policy.effective(d.state, d.Tool.Name) {
		admitted, condition, err := d.admittedBy(e, zone)
		if condition != nil {
			failed = append(failed, condition)
		}
		if unresolved == nil {
			unresolved = err
		}
		if !admitted {
			continue
		}
		if !d.asks(e, d.args()) {
			d.ask = nil
			return allowed
		}
		if d.ask == nil {
			d.ask = e.written.Ask
		}
	}
	switch {
	case d.ask != nil:
		return allowed
	case failed != nil:
		return *d.block(RuleCondition, nil, "%s", explainAll(failed))
	case unresolved != nil:
		return *d.block(RuleUnresolvedVariable, nil, "its grant cannot be checked, because %v. Set the variable with %s, then try again.",
			unresolved, workflow.ToolSetVariables)
	}
	return *d.notAllowed()
}

// admittedBy reports whether a grant matches the call. In an open zone its globs do not count, but its conditions do.
func (d *decision) admittedBy(e *entry, zone string) (admitted bool, failed *unmet, unresolved error) {
	if !e.reaches(d.Tool) {
		return false, nil, nil
	}
	if zone == "" {
		if admitted, unresolved = e.admits(&d.Call); !admitted {
			return false, nil, unresolved
		}
	}
	if len(e.written.When) > 0 {
		failed = d.scope(0, d.args()).require(e.written.When)
	}
	return failed == nil, failed, nil
}

// asks reports whether a grant wants a person to see a call with these arguments.
func (d *decision) asks(e *entry, args map[string]any) bool {
	if e.written.Ask == nil {
		return false
	}
	due, _ := d.scope(0, args).mayHold(e.written.Ask.When)
	return due
}

// findAsk looks for a grant that admits the call and asks about it, although another grant admits it unasked.
func (d *decision) findAsk() *workflow.Ask {
	if d.Caller == Hook {
		return nil
	}
	for _, e := range d.policy.effective(d.state, d.Tool.Name) {
		if admitted, _, _ := d.admittedBy(e, d.openZone()); admitted && d.asks(e, d.args()) {
			return e.written.Ask
		}
	}
	return nil
}

// askFirst holds back a call that a person must see before it runs.
func (d *decision) askFirst() *Verdict {
	switch {
	case d.ask == nil || d.Approved:
		return nil
	case d.Caller == Script:
		d.ask = nil
		return d.block(RuleAskScript, nil, "a person must approve this call, and a script cannot wait for that. The agent must make the call itself.")
	}
	return d.block(RuleAsk, nil, "a person must approve this call before it runs.")
}

// explainAll says why each of several grants does not admit a call.
func explainAll(failed []*unmet) string {
	var reasons []string
	for _, condition := range failed {
		if reason := condition.explain(); !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	return strings.Join(reasons, " Another grant of the tool does not fit either: ")
}

func (p *Policy) hasOpenZone(tool string) bool {
	return isFileTool(tool) || slices.Contains(p.host.AlwaysOn, tool)
}

// openZone returns the rule, if any, that allows a call whatever its grant's globs say. It does so
// for a call that stays in the scratchpad, or only reads the offload folders.
func (d *decision) openZone() string {
	if len(d.paths) == 0 || !d.policy.hasOpenZone(d.Tool.Name) || !d.policy.hasEntry(d.state, d.Tool) {
		return ""
	}
	rule := RuleOffloadRead
	for _, p := range d.paths {
		looks := p.Access == Read || p.Access == List
		switch {
		case (looks || Changes(p.Access)) && Within(p.canonical, Scratchpad):
			rule = RuleScratchpad
		case looks && (Within(p.canonical, LargeResults) || Within(p.canonical, History)):
		default:
			return ""
		}
	}
	return rule
}
