package validate

import (
	"slices"

	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// checkStarts finds the rules that a started session cannot keep, so that its calls under them would always be refused.
func (c *checker) checkStarts() {
	var inStarted []string
	for _, tool := range c.grantedWithDelegates() {
		if slug, _ := workflow.DelegationTarget(tool); workflow.Starts(tool) {
			if started, _ := workflow.Load(c.authored, slug); started != nil {
				inStarted = append(inStarted, started.GrantedTools()...)
			}
		}
	}
	if inStarted == nil {
		return
	}
	inStarted = c.grantedThrough(inStarted)[len(workflow.ControlTools):]
	for i, rule := range c.w.Invariants {
		if at := slices.IndexFunc(inStarted, policy.NewInvariant(rule).Names); at >= 0 && policy.CountsInSession(rule) {
			c.doc.InvariantFields[i].Warnf("start.rule", "The rule counts calls in this workflow's session, so %s is always refused in the sessions that it starts. "+
				"Use a limit per day or month, or move the rule to the started workflow.", quote(inStarted[at]))
		}
	}
	for _, fact := range c.w.Facts {
		if at := slices.IndexFunc(inStarted, func(tool string) bool { return policy.Outdates(fact, tool) }); at >= 0 {
			c.doc.Field(nil, "facts").Get(fact.Name).Warnf("start.rule", "%s outdates the fact %s, so it is always refused in the sessions that this workflow starts. "+
				"Move the fact and its rules to the started workflow.", quote(inStarted[at]), quote(fact.Name))
		}
	}
}
