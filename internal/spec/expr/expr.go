// Package expr compiles and evaluates the CEL expressions of a workflow. It is the only package that imports cel-go.
//
// It is stricter than CEL where a loose reading would let a call past a rule:
//
//   - There is one kind of number, and it is exact: 1 == 1.0, 0.1 + 0.2 == 0.3 and 7 / 2 == 3.5.
//   - Comparing values of different types is an error, for ==, != and in as well. Only null compares with anything.
//   - A map's keys are strings, as in JSON, and a whole number stands for its digits.
package expr

import (
	"maps"
	"slices"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
)

// The names that an expression starts from.
const (
	Args      = "args"
	Vars      = "vars"
	Facts     = "facts"
	Decisions = "decisions"
	Now       = "now"
	Result    = "result"
)

// An Expr is a compiled expression. It never changes, so sessions share it. As JSON it is its source.
// The library shows this type to programs, so what only we do with it is not a method.
type Expr struct {
	source string
	roots  []string
	// tree is as written, with its macros expanded. The program runs a copy.
	tree       *ast.AST
	program    cel.Program
	references []Reference
	innerKeys  []string
}

// String returns the expression as it was written, without space at either end.
func (e *Expr) String() string { return e.source }

// MarshalText implements encoding.TextMarshaler.
func (e *Expr) MarshalText() ([]byte, error) { return []byte(e.source), nil }

// UnmarshalText implements encoding.TextUnmarshaler. It allows every name and type.
func (e *Expr) UnmarshalText(text []byte) error {
	compiled, err := Compile(string(text), AnyType, Args, Vars, Facts, Decisions, Now, Result)
	if err == nil {
		*e = *compiled
	}
	return err
}

// An Object is a map that is read on demand, so that its owner need not build one for each call.
type Object interface {
	// Get returns a value of package value, or another Object.
	Get(key string) (any, bool)
	// Keys lists the keys for which Get succeeds, in any order. The caller may change the result.
	Keys() []string
}

// Map makes a plain map an Object. Its values may be Objects.
type Map map[string]any

// Get implements Object.
func (m Map) Get(key string) (any, bool) { v, ok := m[key]; return v, ok }

// Keys implements Object.
func (m Map) Keys() []string { return slices.Collect(maps.Keys(m)) }

// An Env is what an expression sees. Nothing in it is copied or changed. A nil map or Object is empty.
type Env struct {
	Args map[string]any
	// In Facts, a fact with a key is a map or an Object whose keys come from Expr.Key.
	Vars, Facts, Decisions Object
	Result                 any
	// Now is missing if it is zero.
	Now time.Time
	// Other holds the values of any other names that Compile was given, such as a webhook's payload.
	Other map[string]any
}
