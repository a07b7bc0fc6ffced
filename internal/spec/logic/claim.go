// Package logic reasons about conditions without running them. A Claim says how some conditions come out for one
// call, and a Prover finds out whether any call could make it true.
//
// A condition has three outcomes: it holds, it fails, or it cannot be worked out. So "does not hold" is not "fails".
//
// The prover understands &&, || and !, comparisons with a constant, membership in a list of constants, and comparisons
// of the same two parts. Any other part is an unknown value, which is the same wherever it is written alike. Unknown
// values are taken to be independent, so a claim may be called possible that is not, but never the reverse.
package logic

import (
	"slices"
	"strings"
	"unicode"

	"github.com/archmax/archmax/internal/spec/expr"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A Claim is a statement about one call. The zero Claim is true.
type Claim struct {
	negated bool
	// parts must all be true, unless node is set.
	parts []Claim
	// node comes out as outcome. It reads the variables, facts and decisions of the workflow that scope names.
	node    *expr.Node
	outcome bool
	scope   string
}

// All claims that each of the claims is true.
func All(claims ...Claim) Claim { return Claim{parts: claims} }

// Any claims that at least one of the claims is true.
func Any(claims ...Claim) Claim {
	opposites := make([]Claim, len(claims))
	for i, claim := range claims {
		opposites[i] = Not(claim)
	}
	return Not(All(opposites...))
}

// Not claims the opposite.
func Not(claim Claim) Claim {
	claim.negated = !claim.negated
	return claim
}

// A Clause is one of the parts that && or a list joins.
type Clause struct {
	// Text is the clause in a standard form.
	Text string
	// Holds claims that it is worked out as true.
	Holds Claim
}

// Clauses splits the conditions of a workflow, which scope names.
func (p *Prover) Clauses(conditions workflow.Conditions, scope string) (clauses []Clause) {
	var split func(node *expr.Node)
	split = func(node *expr.Node) {
		if node.Op != expr.And {
			clauses = append(clauses, Clause{node.Text, Claim{node: node, outcome: true, scope: scope}})
			return
		}
		for _, operand := range node.Args {
			split(operand)
		}
	}
	for _, condition := range conditions {
		split(p.tree(condition.That))
	}
	return clauses
}

// Hold claims that every condition is worked out as true, as a grant needs.
func (p *Prover) Hold(conditions workflow.Conditions, scope string) Claim {
	return All(p.each(conditions, scope, true)...)
}

// Apply claims that no condition is worked out as false, which is when a denial, an ask or an invariant applies.
func (p *Prover) Apply(conditions workflow.Conditions, scope string) Claim {
	return Not(Any(p.each(conditions, scope, false)...))
}

func (p *Prover) each(conditions workflow.Conditions, scope string, outcome bool) (claims []Claim) {
	for _, condition := range conditions {
		claims = append(claims, Claim{node: p.tree(condition.That), outcome: outcome, scope: scope})
	}
	return claims
}

// StillHold claims what is known at any later time, if the conditions have held once in a session of the workflow.
// Variables, decisions, the time and most facts change. Only a fact with once and no key keeps its value.
func (p *Prover) StillHold(conditions workflow.Conditions, w *workflow.Workflow) Claim {
	var lasting []Claim
	for _, clause := range p.Clauses(conditions, w.Slug) {
		if keeps(clause.Holds.node, true, w) {
			lasting = append(lasting, clause.Holds)
		}
	}
	return All(lasting...)
}

// keeps reports whether a part that has had an outcome always has it.
func keeps(node *expr.Node, outcome bool, w *workflow.Workflow) bool {
	switch node.Op {
	case expr.Constant:
		return true
	case expr.Not:
		return keeps(node.Args[0], !outcome, w)
	case expr.And, expr.Or:
		return !slices.ContainsFunc(node.Args, func(operand *expr.Node) bool { return !keeps(operand, outcome, w) })
	case expr.Other:
		if inner, isTest := strings.CutPrefix(node.Text, "has("); isTest { // a missing fact may be set later
			return outcome && inFixedFact(strings.TrimSuffix(inner, ")"), w)
		}
		return inFixedFact(node.Text, w)
	}
	// An operand may have either outcome.
	return !slices.ContainsFunc(node.Args, func(operand *expr.Node) bool { return !isFixed(operand, w) })
}

// isFixed reports whether a value that could be worked out once stays the same.
func isFixed(node *expr.Node, w *workflow.Workflow) bool {
	if node.Op == expr.List {
		return !slices.ContainsFunc(node.Args, func(item *expr.Node) bool { return !isFixed(item, w) })
	}
	return node.Op == expr.Constant || inFixedFact(node.Text, w)
}

func inFixedFact(text string, w *workflow.Workflow) bool {
	path := strings.Split(text, ".")
	if !isPath(text) || len(path) < 2 || path[0] != expr.Facts {
		return false
	}
	fact := w.Fact(path[1])
	return fact != nil && fact.Once && fact.Key == nil
}

// isPath reports whether a part only names a value, as args.order.total does.
func isPath(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r != '.' && r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
