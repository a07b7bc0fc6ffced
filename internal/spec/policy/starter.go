package policy

import (
	"fmt"
	"slices"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/spec/expr"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A started session is bound by its starter's rules as a sub-workflow is, but the two run apart. It cannot write to
// its starter's session, so a call that would have to be recorded there is refused.

// AsStarter returns a copy of p that a started session can be put [Policy.Under].
func (p *Policy) AsStarter() *Policy {
	starter := *p
	starter.starter = true
	return &starter
}

// HandedDown reports which variables and facts the workflow's denials and invariants read.
func (p *Policy) HandedDown() (readsVariable, readsFact func(name string) bool) {
	variables, conditions := referencesOf(p.root.forbid.inOrder), workflow.Conditions{}
	for _, e := range p.root.forbid.inOrder {
		conditions = append(conditions, e.written.When...)
	}
	for _, b := range p.bindings {
		if b.up > 0 {
			continue
		}
		variables, conditions = append(variables, b.references()...), slices.Concat(conditions, b.When, b.Require)
		if b.Limit != nil {
			conditions = append(conditions, workflow.Condition{That: b.Limit.Sum}, workflow.Condition{That: b.Limit.By})
		}
	}
	return namedIn(variables), namedIn(readFrom(expr.Facts, conditions))
}

func namedIn(paths []value.Path) func(name string) bool {
	return func(name string) bool {
		return slices.ContainsFunc(paths, func(path value.Path) bool { return path[0] == name || path[0] == everyVariable })
	}
}

// CountsInSession reports whether a rule counts calls in its own session, which a started session cannot add to.
func CountsInSession(rule workflow.Invariant) bool {
	return rule.MaxCalls > 0 || rule.Limit != nil && rule.Limit.Per == workflow.PerSession
}

// starters refuses a call that one of the session's starters would have to know of.
func (d *decision) starters() *Verdict {
	for _, a := range d.policy.ancestors {
		if !a.policy.starter {
			continue
		}
		for _, fact := range a.policy.workflow.Facts {
			if Outdates(fact, d.Tool.Name) {
				return d.block(RuleStarter, nil, "it would outdate the fact '%s' of the workflow '%s', which started this session and would not learn of it. Go on without it.", fact.Name, a.slug)
			}
		}
	}
	return nil
}

// uncountable says why a rule refuses every call that it is about, if it is a starter's and counts in that session.
func (d *decision) uncountable(b binding) (cause string) {
	if b.up == 0 || !d.policy.ancestors[b.up-1].policy.starter || !CountsInSession(b.Invariant.Invariant) {
		return ""
	}
	return fmt.Sprintf("It counts calls in the session of '%s', and a session that runs by itself cannot be counted there. Go on without it.", b.slug)
}
