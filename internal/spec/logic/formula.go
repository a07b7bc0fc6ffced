package logic

import (
	"math/big"
	"slices"

	"github.com/archmax/archmax/internal/spec/expr"
)

// A formula is a Claim with its negations moved to the leaves. It is a test, or else joins its parts.
type formula struct {
	// either means that one part must be true. Otherwise all must be.
	either bool
	parts  []*formula
	test   *test
}

// A test says that a comparison of an unknown has an outcome or, if it is negated, that it has not.
type test struct {
	unknown          int
	op               expr.Op
	constants        []constant
	outcome, negated bool
	// cases are those of the unknown in which the test is true.
	cases *big.Int
}

// A problem holds the formulas of one question, and the unknowns that they share.
type problem struct {
	unknowns []*unknown
	byKey    map[unknownKey]int
	tests    []*test
	steps    int
	scratch  big.Int
}

type unknownKey struct{ first, second, scope string }

func (p *problem) translate(claim Claim, negated bool) *formula {
	if p.steps++; p.steps > maxSteps {
		return &formula{}
	}
	negated = negated != claim.negated
	if claim.node != nil {
		return p.translateNode(claim.node, claim.scope, claim.outcome, negated)
	}
	f := &formula{either: negated}
	for _, part := range claim.parts {
		f.parts = append(f.parts, p.translate(part, negated))
	}
	return f
}

// translateNode says that a part of an expression has an outcome or, if negated, that it has not.
func (p *problem) translateNode(node *expr.Node, scope string, outcome, negated bool) *formula {
	p.steps += stepsPerNode
	switch node.Op {
	case expr.Constant:
		return &formula{either: (node.Value == outcome) == negated} // without parts, either is false
	case expr.Not:
		return p.translateNode(node.Args[0], scope, !outcome, negated)
	case expr.And, expr.Or:
		// One false operand makes && false and one true operand makes || true, even if the other is an error.
		f := &formula{either: (node.Op == expr.Or) == outcome != negated}
		for _, operand := range node.Args {
			f.parts = append(f.parts, p.translateNode(operand, scope, outcome, negated))
		}
		return f
	}
	operands, t := compared(node)
	t.unknown, t.outcome, t.negated = p.unknownFor(operands, scope), t.outcome == outcome, negated
	if u, k := p.unknowns[t.unknown], t.constants[0].kind; k != null {
		u.constants[k] = append(u.constants[k], t.constants...)
	}
	p.steps += len(t.constants)
	p.tests = append(p.tests, t)
	return &formula{test: t}
}

// compared returns a test that has its outcome exactly where the part is true, and what it tests. Two values are
// tested as if their difference were compared with zero, and a part that is not understood is compared with true.
func compared(node *expr.Node) (operands []*expr.Node, t *test) {
	switch node.Op {
	case expr.In:
		if members := membersOf(node.Args[1]); members != nil {
			return node.Args[:1], &test{op: expr.Equal, constants: members, outcome: true}
		}
	case expr.Equal, expr.NotEqual, expr.Less, expr.LessOrEqual, expr.Greater, expr.GreaterOrEqual:
		left, right, op := node.Args[0], node.Args[1], node.Op
		_, leftIsConstant := constantOf(left)
		if _, rightIsConstant := constantOf(right); !rightIsConstant && (leftIsConstant || left.Text > right.Text) {
			left, right, op = right, left, mirrored(op)
		}
		c, isConstant := constantOf(right)
		if operands = []*expr.Node{left}; !isConstant {
			operands, c = append(operands, right), constant{kind: number, number: new(big.Rat)}
		}
		op, outcome := basic(op)
		if op == expr.Equal || c.kind != null && c.kind != boolean {
			return operands, &test{op: op, constants: []constant{c}, outcome: outcome}
		}
	}
	// Unlike == true, this test is an error for null.
	return []*expr.Node{node}, &test{op: expr.Less, constants: []constant{yes}, outcome: false}
}

// mirrored returns the operator that means the same with its operands swapped.
func mirrored(op expr.Op) expr.Op {
	switch op {
	case expr.Less:
		return expr.Greater
	case expr.LessOrEqual:
		return expr.GreaterOrEqual
	case expr.Greater:
		return expr.Less
	case expr.GreaterOrEqual:
		return expr.LessOrEqual
	}
	return op
}

// basic returns Equal, Less or LessOrEqual, and the outcome that it has where op is true.
func basic(op expr.Op) (expr.Op, bool) {
	switch op {
	case expr.NotEqual:
		return expr.Equal, false
	case expr.Greater:
		return expr.LessOrEqual, false
	case expr.GreaterOrEqual:
		return expr.Less, false
	}
	return op, true
}

// membersOf returns the items of a list of constants that are of one kind, and nil for anything else.
func membersOf(list *expr.Node) (members []constant) {
	if list.Op != expr.List {
		return nil
	}
	for _, item := range list.Args {
		c, ok := constantOf(item)
		if members = append(members, c); !ok || c.kind != members[0].kind {
			return nil
		}
	}
	return members
}

func (p *problem) unknownFor(operands []*expr.Node, scope string) int {
	key := unknownKey{first: operands[0].Text}
	texts := []string{key.first}
	if len(operands) > 1 {
		key.second, texts = operands[1].Text, append(texts, operands[1].Text)
	}
	// A sub-workflow and its caller see the same arguments and the same time, and nothing else alike.
	for _, operand := range operands {
		if slices.ContainsFunc(operand.References, func(r expr.Reference) bool { return r.Root != expr.Args && r.Root != expr.Now }) {
			key.scope = scope
		}
	}
	p.steps += (len(key.first) + len(key.second)) / 64
	i, known := p.byKey[key]
	if !known {
		i, p.unknowns = len(p.unknowns), append(p.unknowns, &unknown{operands: texts})
		if p.byKey == nil {
			p.byKey = map[unknownKey]int{}
		}
		p.byKey[key] = i
	}
	return i
}

// layOut works out the cases of every test, and returns those of every unknown.
func (p *problem) layOut() (cases []*big.Int) {
	for _, u := range p.unknowns {
		u.layOut()
		cases = append(cases, u.cases())
	}
	for _, t := range p.tests {
		if p.steps += len(cases[t.unknown].Bits()); p.steps > maxSteps {
			return nil
		}
		if t.cases = p.unknowns[t.unknown].where(t.op, t.constants, t.outcome); t.negated {
			t.cases.AndNot(cases[t.unknown], t.cases)
		}
	}
	return cases
}
