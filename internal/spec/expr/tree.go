package expr

import (
	"fmt"
	"math"
	"math/big"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/parser"
)

// An Op says what a Node is.
type Op int

// Every part that is none of the others is an Other: a reference, a call, a sum or a macro.
const (
	Other Op = iota
	Constant
	List
	And
	Or
	Not
	Equal
	NotEqual
	Less
	LessOrEqual
	Greater
	GreaterOrEqual
	In
)

var ops = map[string]Op{
	operators.LogicalAnd: And, operators.LogicalOr: Or, operators.LogicalNot: Not, operators.In: In,
	operators.Equals: Equal, operators.NotEquals: NotEqual, operators.Less: Less, operators.LessEquals: LessOrEqual,
	operators.Greater: Greater, operators.GreaterEquals: GreaterOrEqual,
}

// A Node is a part of an expression, as far as a proof can look into it.
type Node struct {
	Op Op
	// Args holds the items of a List, the one operand of Not, or the two of another operator.
	Args []*Node
	// Value is that of a Constant: nil, a bool, a string or, for every number, a *big.Rat.
	Value any
	// Text is the part in a standard form, so parts that differ only in spaces, quotes or brackets have the same one.
	Text string
	// References lists what the part reads.
	References []Reference
}

// Tree builds the expression's syntax tree.
func Tree(e *Expr) *Node { return e.node(e.tree.Expr()) }

func (e *Expr) node(part ast.Expr) *Node {
	node := &Node{Text: e.text(part), References: e.referencesIn(part, nil)}
	var operands []ast.Expr
	if constant, ok := constantOf(part); ok {
		node.Op, node.Value = Constant, constant
	} else if part.Kind() == ast.ListKind && len(part.AsList().OptionalIndices()) == 0 {
		node.Op, operands = List, part.AsList().Elements()
	} else if op := ops[part.AsCall().FunctionName()]; op != Other {
		node.Op, operands = op, part.AsCall().Args()
	}
	for _, operand := range operands {
		node.Args = append(node.Args, e.node(operand))
	}
	return node
}

func constantOf(part ast.Expr) (any, bool) {
	switch literal := exact(part.AsLiteral()).(type) {
	case types.Null:
		return nil, true
	case types.Bool, types.String:
		return literal.Value(), true
	case types.Int, decimal:
		return new(big.Rat).Set(ratOf(literal)), true
	}
	return nil, false
}

// text falls back on a text that only this very part has, so that a proof takes no other part for it.
func (e *Expr) text(part ast.Expr) string {
	text, err := parser.Unparse(part, e.tree.SourceInfo(), parser.WrapOnColumn(math.MaxInt32))
	if err != nil {
		return fmt.Sprintf("part %d of %s", part.ID(), e.source)
	}
	return text
}
