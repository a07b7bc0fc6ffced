package validate

import (
	"fmt"
	"maps"
	"slices"

	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/spec/expr"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A trustChecker finds the conditions that a model can meet just by setting a variable.
type trustChecker struct {
	*checker
	// settled has the variables that the model cannot choose freely anywhere.
	settled set
	// confirmed has those that a decision sets or freezes.
	confirmed       set
	declared, facts []string
}

func (c *checker) checkTrust() {
	reads := func(p workflow.Placed) bool { return p.Expr.Reads(expr.Vars) }
	if c.doc.Gaps.Routes || c.doc.Gaps.Requires || !slices.ContainsFunc(c.doc.Expressions, reads) {
		return
	}
	t := c.newTrustChecker()
	for _, s := range c.scopes {
		for _, entry := range slices.Concat(s.AllowTools, s.ForbidTools) {
			if entry.Ask == nil || entry.Ask.When != nil { // else a person sees every call
				t.check(expressionsOf(entry), t.decided(s), nil)
			}
		}
		if s.state == nil || s.state.Type == workflow.Human {
			continue
		}
		for _, edge := range s.state.Transitions {
			if to := c.w.State(edge.To); to != nil && to.Type != workflow.Human {
				t.check(expressionsIn(edge.When()), t.decided(s), s.state)
			}
		}
	}
	for _, rule := range c.w.Invariants {
		names := policy.NewInvariant(rule).Names
		undecided := slices.ContainsFunc(c.scopes, func(s *scope) bool {
			return !t.decided(s) && slices.ContainsFunc(s.AllowTools, func(e workflow.ToolEntry) bool { return names(e.Tool) })
		})
		t.check(expressionsOfRule(rule), !undecided, nil)
	}
}

func (c *checker) newTrustChecker() *trustChecker {
	t := &trustChecker{checker: c, settled: c.suppliedVariables(), confirmed: set{}}
	for _, fact := range c.w.Facts {
		t.facts = append(t.facts, fact.Name)
	}
	t.declared = slices.Sorted(maps.Keys(c.backedVariables()))
	bound := set{}
	for _, s := range c.scopes {
		for _, entry := range slices.Concat(s.AllowTools, s.ForbidTools) {
			names := variablesOf(expressionsOf(entry))
			for _, path := range policy.References(entry) {
				names.add(path[0])
			}
			if maps.Copy(bound, names); t.decided(s) {
				maps.Copy(t.confirmed, names)
			}
		}
	}
	for _, rule := range c.w.Invariants {
		maps.Copy(t.confirmed, variablesOf(expressionsOfRule(rule)))
	}
	for _, state := range c.w.States {
		checked := set{}
		for _, edge := range state.Transitions {
			maps.Copy(checked, variablesOf(expressionsIn(edge.When())))
		}
		for _, name := range state.Locks {
			// A value that is checked on leaving its owner, and then binds a call, is limited rather than trusted.
			t.settled[name] = t.settled[name] || state.Type == workflow.Code || checked[name] && bound[name]
			if !t.free[state.Slug] {
				delete(t.confirmed, name)
			}
		}
	}
	for _, state := range c.w.States {
		for _, field := range state.Fields {
			t.confirmed.add(field.Name)
		}
	}
	return t
}

func (c *checker) freeStates() set {
	free := set{}
	var pending []string
	for _, trigger := range c.w.Triggers {
		pending = append(pending, trigger.State)
	}
	for i := 0; i < len(pending); i++ {
		switch state := c.w.State(pending[i]); {
		case state == nil || !free.add(state.Slug):
		case state.Type == workflow.Human:
			pending = append(pending, state.Timeout.To)
		default:
			pending = append(pending, state.OnError)
			for _, edge := range state.Transitions {
				pending = append(pending, edge.To)
			}
		}
	}
	return free
}

// suppliedVariables returns those that are locked in every session, because every trigger requires them.
func (c *checker) suppliedVariables() set {
	supplied, counts := set{workflow.TriggerVariable: true}, map[string]int{}
	for _, trigger := range c.w.Triggers {
		for _, input := range trigger.Requires {
			if _, open := trigger.Returns.Param(input.Name); !open && input.Name != workflow.TitleVariable {
				counts[input.Name]++
				supplied[input.Name] = counts[input.Name] == len(c.w.Triggers)
			}
		}
	}
	return supplied
}

// decided reports whether a person has chosen before any call in the scope.
func (c *checker) decided(s *scope) bool { return s.state != nil && !c.free[s.state.Slug] }

// check warns once for each variable of an expression. leaving is the state whose transition it stands on, or nil.
func (t *trustChecker) check(expressions []*expr.Expr, decided bool, leaving *workflow.State) {
	for _, e := range expressions {
		seen := set{}
		for _, reference := range expr.References(e) {
			name := reference.Name()
			if reference.Root != expr.Vars || name == "" || t.settled[name] || !seen.add(name) {
				continue
			}
			at := t.places[e].At(reference)
			_, declared := slices.BinarySearch(t.declared, name)
			if meant := yamldoc.Closest(name, t.declared); !declared && meant != "" {
				at.Warnf("guard.unbacked", "The expression reads the variable %s, which nothing requires. Did you mean %s?", quote(name), quote(meant))
			} else if !decided || !t.confirmed[name] {
				at.Warnf("condition.untrusted", "The expression trusts the variable %s, which the model can set and no person confirms. %s", quote(name), t.remedy(name, leaving))
			}
		}
	}
}

func (t *trustChecker) remedy(name string, leaving *workflow.State) string {
	fact := fmt.Sprintf("Read it from a fact, declared as facts: { %s: { from: <tool> } }", name)
	if closest := yamldoc.Closest(name, t.facts); closest != "" {
		fact = "Read facts." + closest + " instead"
	} else if len(t.facts) > 0 {
		fact = "Read it from a fact (the workflow has " + yamldoc.Join(t.facts) + ")"
	}
	lock := fmt.Sprintf(", or lock it: add %s to the requires of every trigger, or to the locks of a code state.", name)
	if leaving != nil {
		lock += fmt.Sprintf(" To let the model choose it within this condition, give state %s locks: [%s], and bind the later call to it.", quote(leaving.Slug), name)
	}
	return fact + lock
}

func expressionsIn(conditions workflow.Conditions) (expressions []*expr.Expr) {
	for _, condition := range conditions {
		expressions = append(expressions, condition.That)
	}
	return expressions
}

func expressionsOf(entry workflow.ToolEntry) []*expr.Expr {
	if entry.Ask == nil {
		return expressionsIn(entry.When)
	}
	return expressionsIn(slices.Concat(entry.When, entry.Ask.When))
}

func expressionsOfRule(rule workflow.Invariant) []*expr.Expr {
	expressions := expressionsIn(slices.Concat(rule.When, rule.Require))
	if rule.Limit != nil {
		expressions = append(expressions, rule.Limit.Sum, rule.Limit.By)
	}
	return slices.DeleteFunc(expressions, func(e *expr.Expr) bool { return e == nil })
}

func variablesOf(expressions []*expr.Expr) set {
	names := set{}
	for _, e := range expressions {
		for _, reference := range expr.References(e) {
			if reference.Root == expr.Vars {
				names.add(reference.Name())
			}
		}
	}
	return names
}
