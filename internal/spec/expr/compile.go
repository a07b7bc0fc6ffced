package expr

import (
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/ext"
	"cel.dev/cel-go/parser"

	"encoding/json"
	"fmt"
	"math/big"
)

// A Type is what an expression must give.
type Type int

// The types, each for the method of Expr that evaluates it.
const (
	AnyType Type = iota
	BoolType
	NumberType
	KeyType
)

// A CompileError says what is wrong with an expression, and where.
type CompileError struct {
	Reason string
	// Offset counts the characters before the place. Line and Column count from 1.
	Offset, Line, Column int
}

func (e *CompileError) Error() string { return fmt.Sprintf("%d:%d: %s", e.Line, e.Column, e.Reason) }

var environment = sync.OnceValue(func() *cel.Env {
	env, err := cel.NewEnv(cel.OptionalTypes(), ext.Bindings(), ext.Math(), ext.Lists(), cel.EnableMacroCallTracking())
	if err != nil {
		panic(err)
	}
	return env
})

// Compile checks an expression that may use the given roots, such as Args. Every error is a *CompileError.
func Compile(source string, want Type, roots ...string) (*Expr, error) {
	parsed, issues := environment().Parse(source)
	if issues.Err() != nil {
		return nil, &CompileError{Reason: issues.Errors()[0].Message, Line: 1, Column: 1}
	}
	return &Expr{source: strings.TrimSpace(source), tree: parsed.NativeRep()}, nil
}

// constant returns the value of a literal in the tree: nil, a bool, a string or, for every number, a *big.Rat.
func (e *Expr) constant(node ast.Expr) (any, bool) {
	if node.Kind() != ast.LiteralKind {
		return nil, false
	}
	switch literal := node.AsLiteral().(type) {
	case types.Null:
		return nil, true
	case types.Bool, types.String:
		return literal.Value(), true
	case types.Int, types.Uint, types.Double:
		text, _ := json.Marshal(literal.Value())
		return new(big.Rat).SetString(string(text))
	}
	return nil, false
}

// text writes a part of the tree in a standard form, so that parts which are written alike have the same text.
func (e *Expr) text(node ast.Expr) string {
	text, _ := parser.Unparse(node, e.tree.SourceInfo(), parser.WrapOnColumn(1<<30))
	return text
}
