package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/spec/expr"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A scope is what one workflow's conditions see of a call.
type scope struct {
	expr.Env
	workflow *workflow.Workflow
	// inherited marks a calling workflow's scope, whose values the model must not be told.
	inherited bool
}

// scope returns what the conditions of the workflow see if up is 0, those of its parent if it is 1, and so on.
func (d *decision) scope(up int, args map[string]any) *scope {
	s := &scope{Env: expr.Env{Args: args, Vars: expr.Map(d.Variables), Now: d.Now}, workflow: d.policy.workflow, inherited: up > 0}
	if up > 0 {
		a := d.policy.ancestors[up-1]
		s.Vars, s.workflow = expr.Map(a.variables), a.policy.workflow
	}
	known := d.knownAt(up)
	s.Facts, s.Decisions = known.Facts, known.Decisions
	return s
}

func (d *decision) knownAt(up int) Known {
	switch {
	case up == 0:
		return d.Known
	case up <= len(d.Callers):
		return d.Callers[up-1]
	}
	return Known{}
}

// args returns the arguments as conditions see them. Paths are canonical, so that "a/../b" cannot pass for a file in a/.
func (d *decision) args() map[string]any {
	if len(d.paths) == 0 {
		return d.Args
	}
	if d.canonicalArgs == nil {
		d.canonicalArgs = d.canonicalCall().Args
	}
	return d.canonicalArgs
}

// An unmet condition is false or, if err is set, cannot be worked out.
type unmet struct {
	workflow.Condition
	scope *scope
	err   error
}

func (s *scope) holds(condition workflow.Condition) (bool, error) {
	if err := checkSpelling(condition.That, s.Args); err != nil {
		return false, err
	}
	return s.Bool(condition.That)
}

// require returns the first condition that is not sure to hold, or nil. It is for rules that allow a call.
func (s *scope) require(conditions workflow.Conditions) *unmet {
	for _, condition := range conditions {
		if holds, err := s.holds(condition); !holds {
			return &unmet{condition, s, err}
		}
	}
	return nil
}

// mayHold reports whether no condition is sure to be false. It is for rules that restrict
// a call. doubt is the first condition that cannot be worked out.
func (s *scope) mayHold(conditions workflow.Conditions) (may bool, doubt *unmet) {
	for _, condition := range conditions {
		holds, err := s.holds(condition)
		if err == nil && !holds {
			return false, nil
		}
		if err != nil && doubt == nil {
			doubt = &unmet{condition, s, err}
		}
	}
	return true, doubt
}

// explain tells the model why the condition fails, in whole sentences.
func (u *unmet) explain() string {
	source := "`" + workflow.Conditions{u.Condition}.String() + "`"
	if u.err != nil {
		text, lacksFact := u.scope.explainError("The condition "+source, u.err)
		if lacksFact {
			return text // the author's own text is about a value that is wrong, not one that is missing
		}
		return strings.TrimSpace(u.Else + " " + text)
	}
	if u.Else != "" {
		return strings.TrimSpace(u.Else)
	}
	text := "The condition " + source + " does not hold."
	for _, reference := range expr.References(u.That) {
		if fact := u.scope.workflow.Fact(reference.Name()); reference.Root == expr.Facts && fact != nil && !strings.Contains(text, origin(fact)) {
			text += " " + origin(fact)
		}
	}
	return text
}

// explainError says why an expression cannot be worked out, and which lookup would supply a fact that is missing.
func (s *scope) explainError(subject string, err error) (text string, lacksFact bool) {
	var missing []string
	problem, evaluated := errors.AsType[*expr.Error](err)
	if evaluated {
		missing = problem.Missing
	}
	text = fmt.Sprintf("%s cannot be checked, because %v.", subject, err)
	if s.inherited && evaluated && (len(missing) == 0 || missing[0] != expr.Args) {
		text = subject + " cannot be checked with what the calling workflow knows."
	}
	switch {
	case len(missing) == 2 && missing[0] == expr.Vars && !s.inherited:
		return text + " Set it with " + workflow.ToolSetVariables + ", then try again.", false
	case len(missing) < 2 || missing[0] != expr.Facts:
		return text, false
	}
	fact := s.workflow.Fact(missing[1])
	if fact == nil || len(missing) > 3 || len(missing) == 3 && fact.Key == nil {
		return text, false // the fact is there, and lacks a field
	}
	lookup := strings.Join(fact.From, " or ")
	if s.inherited {
		return text + " That workflow must call " + lookup + " first.", true
	}
	text += " Call " + lookup + " first, then try again."
	if stale := staleness(fact); stale != "" {
		text += " An earlier result no longer counts " + stale + "."
	}
	return text, true
}

// staleness says when a fact's value stops counting. It is empty if that never happens.
func staleness(fact *workflow.Fact) string {
	var causes []string
	if len(fact.OutdatedBy) > 0 {
		causes = append(causes, "after a call of "+strings.Join(fact.OutdatedBy, " or "))
	}
	if fact.MaxAge > 0 {
		causes = append(causes, "after "+workflow.FormatDuration(fact.MaxAge))
	}
	return strings.Join(causes, ", or ")
}

func origin(fact *workflow.Fact) string {
	return "facts." + fact.Name + " comes from " + strings.Join(fact.From, " or ") + "."
}

// CheckTransition refuses a transition whose conditions do not hold. It reads the call's Variables, Known and Now.
func (p *Policy) CheckTransition(edge workflow.Transition, call Call) error {
	if failed := p.begin(call).scope(0, nil).require(edge.When()); failed != nil {
		return fmt.Errorf("the transition to '%s' is closed. %s", edge.To, strings.TrimSuffix(failed.explain(), "."))
	}
	return nil
}

// hasConditions reports whether some rule of the workflow looks at more than arguments and variables, or a tool sets a fact.
func (p *Policy) hasConditions() bool {
	w := p.workflow
	return len(w.Facts) > 0 || p.root.conditional != nil ||
		slices.ContainsFunc(p.bindings, func(b binding) bool { return b.conditional() }) ||
		slices.ContainsFunc(w.States, func(s *workflow.State) bool {
			return p.states[s.Slug].conditional != nil || slices.ContainsFunc(s.Transitions, func(edge workflow.Transition) bool { return len(edge.When()) > 0 })
		})
}

// Ordered reports whether a call of the tool can depend on an earlier call's effect on facts and totals, or
// can change the verdict on a later one. Only lookups that fill separate entries of a fact need no order.
func (p *Policy) Ordered(state, tool string) bool {
	if !p.conditional {
		return false
	}
	orders := func(p *Policy) bool {
		return p.root.conditional[tool] || p.root.conditional[everyTool] || slices.ContainsFunc(p.workflow.Facts, func(fact *workflow.Fact) bool {
			return Outdates(fact, tool) || slices.Contains(fact.From, tool) && (fact.Key == nil || fact.Once)
		})
	}
	own := p.state(state).conditional
	return own[tool] || own[everyTool] || orders(p) ||
		slices.ContainsFunc(p.ancestors, func(a ancestor) bool { return orders(a.policy) }) ||
		slices.ContainsFunc(p.bindings, func(b binding) bool { return b.conditional() && b.Names(tool) })
}
