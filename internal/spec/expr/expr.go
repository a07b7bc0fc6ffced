// Package expr compiles and evaluates the CEL expressions of a workflow. It is the only package that imports cel-go.
//
// It is stricter than CEL where a loose reading would let a call past a rule:
//
//   - There is one kind of number, and it is exact: 1 == 1.0, 0.1 + 0.2 == 0.3 and 7 / 2 == 3.5.
//   - Comparing values of different types is an error, for ==, != and in as well. Only null compares with anything.
//   - A whole number finds the key of a map that is its digits.
package expr

import (
	"maps"
	"math/big"
	"slices"
	"time"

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
type Expr struct {
	source string
	// tree has its macros expanded. Read a literal with constant, since the tree rounds decimals.
	tree       *ast.AST
	references []Reference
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

// A Reference is one place where an expression reads Args, Vars, Facts, Decisions, Now or Result.
type Reference struct {
	Root string
	// Path holds the constant keys that follow: [orders] for facts.orders[args.id].total. It is empty if
	// the root is used whole or with a computed key, so that anything in it may be read.
	Path []string
	// Offset counts the characters before the reference, in the text that Compile was given.
	Offset int
}

// Name returns the argument, variable, fact or state that is read, or "" if it may be any.
func (r Reference) Name() string {
	if len(r.Path) == 0 {
		return ""
	}
	return r.Path[0]
}

// References lists what the expression reads, in written order. Do not change the result.
func (e *Expr) References() []Reference { return e.references }

// Reads reports whether the expression refers to a root, such as Args.
func (e *Expr) Reads(root string) bool {
	return slices.ContainsFunc(e.references, func(r Reference) bool { return r.Root == root })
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

// An Error says why an expression cannot be worked out. Every error of an evaluation is an *Error.
type Error struct {
	// Reason is a phrase such as "the fact 'orders' has no entry '7'".
	Reason string
	// Missing is the path of what is not there, or nil for any other failure. [facts orders] is a whole fact,
	// [facts orders 7] an entry or a field of it, [vars amount] a variable and [args id] an argument.
	Missing []string
}

func (e *Error) Error() string { return e.Reason }

// Bool evaluates a condition. It returns false with any error.
func (e *Expr) Bool(env *Env) (bool, error) { return false, errPending }

// Value evaluates to a value of package value, which may share memory with env.
func (e *Expr) Value(env *Env) (any, error) { return nil, errPending }

// Number evaluates to an exact number, which the caller owns.
func (e *Expr) Number(env *Env) (*big.Rat, error) { return nil, errPending }

// Key evaluates to the key of a map: a string as it is, or a whole number's digits.
func (e *Expr) Key(env *Env) (string, error) { return "", errPending }

var errPending = &Error{Reason: "expressions are not evaluated yet"}
