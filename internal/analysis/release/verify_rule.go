package release

import (
	"fmt"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/spec/expr"
	"github.com/archmax/archmax/internal/spec/logic"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A demand is one of the things that an invariant asks for. Each is proved by a search of its own.
type demand struct {
	// clause is the part of require that must hold. It is nil for every other demand.
	clause *logic.Clause
	// onlyIn, approval, asked and limit say which other key of the rule is meant. With none of them, it is never.
	onlyIn, approval, asked, limit bool
}

// demandsOf lists what a rule asks for. scope names the workflow that has it.
func (t *tree) demandsOf(rule workflow.Invariant, scope string) (demands []demand) {
	add := func(has bool, d demand) {
		if has {
			demands = append(demands, d)
		}
	}
	add(rule.Never, demand{})
	add(rule.OnlyIn != nil, demand{onlyIn: true})
	add(rule.NeedsApproval(), demand{approval: true})
	for _, clause := range t.prover.Clauses(rule.Require, scope) {
		add(true, demand{clause: &clause})
	}
	add(rule.Asked, demand{asked: true})
	add(rule.Limit != nil, demand{limit: true})
	return demands
}

// atRisk claims that the rule applies to a call and, if the demand is a clause, that the clause does not hold.
func (t *tree) atRisk(rule workflow.Invariant, d demand, scope string) logic.Claim {
	applies := t.prover.Apply(rule.When, scope)
	if d.clause == nil {
		return applies
	}
	return logic.All(logic.Not(d.clause.Holds), applies)
}

// prove judges one rule. An inherited rule is not in the workflow's own file, so the engine would not enforce it.
func (t *tree) prove(m *loadedWorkflow, written workflow.Invariant, inherited bool) (InvariantFinding, error) {
	finding := InvariantFinding{Rule: written, Text: written.String(), Inherited: inherited, Holds: true, Status: Proved}
	rule := policy.NewInvariant(written)
	if written.NeedsApproval() && !slices.ContainsFunc(written.Approvals(), m.Gives) {
		finding.Note = "The workflow has no such decision, so every call would be refused."
	}
	if !written.Never {
		anyCall, err := t.searchFor(m, rule, func(*policy.Policy, string, policy.Opening) bool { return true }).fromTriggers()
		if anyCall == nil {
			finding.Note = "No path reaches it at all, so check its name."
			return finding, err
		}
	}
	for _, d := range t.demandsOf(written, m.Slug) {
		if d.limit && (!inherited || t.keepsLimit(written, m.Invariants)) {
			finding.Status = Enforced
			continue
		}
		found, err := t.refute(m, rule, d)
		if err != nil {
			return finding, err
		}
		if best := finding.Counterexample; found != nil && (best == nil || len(found.path.Steps) < len(best.Steps)) {
			finding.Counterexample, finding.Reason = found.path, t.explain(m, written, d, found)
		}
	}
	if finding.Counterexample != nil {
		finding.Holds, finding.Status = false, Broken
	}
	return finding, t.spend(0)
}

// searchFor looks for an opening of the rule that is wanted.
func (t *tree) searchFor(m *loadedWorkflow, rule *policy.Invariant, wanted func(*policy.Policy, string, policy.Opening) bool) *search {
	s := t.search(m, func(p *policy.Policy, state string) string {
		for opening := range p.Openings(state, rule, t.tool) {
			if wanted(p, state, opening) {
				return opening.Name
			}
		}
		return ""
	})
	s.effort += len(rule.Paths)
	return s
}

// A refutation is a path on which a call may miss a demand.
type refutation struct {
	path    *Path
	opening policy.Opening
	// risk is what the rule says of that call, and allowed is what the state's grants and denials say.
	risk, allowed logic.Claim
}

// refute returns nil if every path keeps the demand.
func (t *tree) refute(m *loadedWorkflow, rule *policy.Invariant, d demand) (*refutation, error) {
	var found refutation
	risk := t.atRisk(rule.Invariant, d, m.Slug)
	s := t.searchFor(m, rule, func(p *policy.Policy, state string, opening policy.Opening) bool {
		found = refutation{opening: opening, risk: risk, allowed: t.allowedBy(p, state, opening, d.asked)}
		if opening.Reads { // the rule's conditions then see the arguments of a read_file, and not this call's
			found.risk = logic.Claim{}
		}
		return t.possible(found.risk, found.allowed)
	})
	if d.onlyIn {
		s.exempt = rule.AllowedIn
	}
	approvals := rule.Approvals()
	s.barred = func(state *workflow.State, edge workflow.Transition) bool {
		// A path that loses an approval goes on as if it had never had it, so only those without one need trying.
		if d.approval && slices.ContainsFunc(approvals, func(a workflow.Approval) bool { return gate(a).stops(state, edge) }) {
			return true
		}
		return edge.When() != nil && !t.possible(t.prover.StillHold(edge.When(), m.Workflow), risk)
	}
	var err error
	if found.path, err = s.fromTriggers(); found.path == nil {
		return nil, err
	}
	return &found, err
}

// allowedBy claims that a call passes through an opening and, if unasked is set, that no grant asks a person about it.
func (t *tree) allowedBy(p *policy.Policy, state string, opening policy.Opening, unasked bool) logic.Claim {
	var claims []logic.Claim
	if !opening.Offload {
		claims = append(claims, t.prover.Hold(opening.Grant.When, opening.Workflow))
	}
	for when, owner := range p.DenialsOf(state, opening) {
		claims = append(claims, logic.Not(t.prover.Apply(when, owner)))
	}
	if unasked {
		claims = append(claims, logic.Not(t.asks(opening.Grant, opening.Workflow)))
	}
	// The rule is met if any grant asks. That does not help the tools that read whatever read_file may read unasked.
	if unasked && opening.Name != workflow.ToolReadFile {
		for _, other := range p.GrantsOf(state, opening.Name) {
			if t.steps++; other.Ask != nil && !other.Guarded() && policy.GrantGlobsWithin(opening.Grant, other) {
				claims = append(claims, logic.Not(t.asks(other, opening.Workflow)))
			}
		}
	}
	return logic.All(claims...)
}

// asks claims that a grant's conditions admit a call, and that it asks a person about it.
func (t *tree) asks(grant workflow.ToolEntry, scope string) logic.Claim {
	if grant.Ask == nil {
		return logic.Any()
	}
	return logic.All(t.prover.Hold(grant.When, scope), t.prover.Apply(grant.Ask.When, scope))
}

// explain adds the conditions to a refutation's path, and says what the path lacks.
func (t *tree) explain(m *loadedWorkflow, rule workflow.Invariant, d demand, found *refutation) string {
	path, grant := found.path, found.opening.Grant
	path.Text += conditionsOf(grant)
	if path.Condition = rule.When.String(); d.clause != nil {
		path.Condition = d.clause.Text
	}
	example, tooHard := t.prover.Example(found.risk, found.allowed)
	var sentences []string
	say := func(applies bool, format string, args ...any) {
		if applies {
			sentences = append(sentences, fmt.Sprintf(format, args...))
		}
	}
	switch calls := "a call where " + path.Condition; {
	case d.limit:
		return "The new version drops this limit, raises it, or starts its total again."
	case d.clause != nil:
		say(true, "No grant or denial on this path makes sure that %s.", path.Condition)
	case d.asked && path.Condition == "":
		say(true, "A call may run without a person being asked.")
	case d.asked:
		say(true, "No grant on this path is sure to ask a person about %s.", calls)
	case path.Condition != "":
		say(true, "No grant or denial on this path rules out %s.", calls)
	}
	path.Example = example
	say(example != "", "An example is %s.", example)
	say(tooHard, "The conditions are too intricate to compare; write the rule's condition on the grant, word for word.")
	say(found.opening.Offload && grant.When != nil, "A grant's when does not hold in %s/ and %s/; give the rule paths, or use a denial.", policy.LargeResults, policy.History)
	say(path.Condition != "" && len(grant.Args) > 0, "A glob in args does not count as a condition.")
	say(path.Condition != "" && hasConditionalStep(m, path),
		"A transition's condition does not count, since what it reads may change before the call; put it on the grant too.")
	say(path.Condition != "" && found.opening.Workflow != m.Slug && readsOwnValues(slices.Concat(rule.Require, rule.When)),
		"A sub-workflow has facts and variables of its own, so use a denial in forbid_always of '%s'.", m.Slug)
	return strings.Join(sentences, " ")
}

func hasConditionalStep(m *loadedWorkflow, path *Path) bool {
	for i, step := range path.Steps[1:] {
		leadsOn := func(edge workflow.Transition) bool { return edge.To == step.State && edge.When() != nil }
		if step.Via == ViaTransition && step.Workflow == m.Slug && slices.ContainsFunc(m.State(path.Steps[i].State).Transitions, leadsOn) {
			return true
		}
	}
	return false
}

// readsOwnValues reports whether conditions read something that each workflow has for itself.
func readsOwnValues(conditions workflow.Conditions) bool {
	return slices.ContainsFunc(conditions, func(c workflow.Condition) bool {
		return c.That.Reads(expr.Vars) || c.That.Reads(expr.Facts) || c.That.Reads(expr.Decisions)
	})
}
