package expr

import (
	"errors"
	"fmt"
	"math/big"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"

	"github.com/archmax/archmax/internal/base/value"
)

// An Error says why an expression cannot be worked out. Every error of an evaluation is an *Error.
type Error struct {
	// Reason is a phrase such as "the fact 'orders' has no entry '7'".
	Reason string
	// Missing is the path of what is not there, or nil for any other failure. [facts orders] is a whole fact,
	// [facts orders 7] an entry or a field of it, [vars amount] a variable and [args id] an argument.
	Missing []string
}

func (e *Error) Error() string { return e.Reason }

func fail(format string, args ...any) ref.Val {
	return types.WrapErr(&Error{Reason: fmt.Sprintf(format, args...)})
}

// oneLine makes a message of cel-go, which may quote any input, one short line.
func oneLine(message string) string {
	return strings.Join(strings.Fields(value.Shorten(message, 200)), " ")
}

// Bool evaluates a condition. It returns false with any error.
func (env *Env) Bool(e *Expr) (bool, error) {
	result, err := e.eval(&run{env: env}, BoolType)
	return result == types.True, err
}

// Value evaluates to a value of package value, which may share memory with env.
func (env *Env) Value(e *Expr) (any, error) {
	r := &run{env: env}
	result, err := e.eval(r, AnyType)
	if err != nil {
		return nil, err
	}
	return r.export(result)
}

// Number evaluates to an exact number, which the caller owns.
func (env *Env) Number(e *Expr) (*big.Rat, error) {
	result, err := e.eval(&run{env: env}, NumberType)
	if err != nil {
		return nil, err
	}
	return new(big.Rat).Set(ratOf(result)), nil
}

// Key evaluates to the key of a map: a string as it is, or a whole number's digits.
func (env *Env) Key(e *Expr) (string, error) {
	result, err := e.eval(&run{env: env}, KeyType)
	if err != nil {
		return "", err
	}
	key, ok := keyOf(result)
	if !ok {
		return "", &Error{Reason: "it gives a fraction, and a key must be a string or a whole number"}
	}
	return key, nil
}

func (e *Expr) eval(r *run, want Type) (ref.Val, error) {
	result, _, err := e.program.Eval(r)
	if err != nil {
		return nil, asError(err)
	}
	if reason := want.check(kindOf(result)); reason != "" {
		return nil, &Error{Reason: reason}
	}
	return result, nil
}

func asError(err error) *Error {
	if own, ok := errors.AsType[*Error](err); ok {
		return own
	}
	// The operators that cel-go runs itself are those that want a boolean or an optional.
	if strings.HasPrefix(err.Error(), "no such overload") {
		return &Error{Reason: "a part of it has the wrong type: &&, || and ? need true or false, and orValue needs an optional"}
	}
	return &Error{Reason: oneLine(err.Error())}
}

// A run is one evaluation.
type run struct {
	env   *Env
	steps int
}

// runName is how a call finds its run. No author can write it.
const runName = "@run"

// ResolveName implements interpreter.Activation.
func (r *run) ResolveName(name string) (any, bool) { return r, name == runName }

// Parent implements interpreter.Activation.
func (r *run) Parent() interpreter.Activation { return nil }

// root returns the value of a name such as Args.
func root(r *run, args []ref.Val) ref.Val {
	var v any
	name := string(args[0].(types.String))
	switch name {
	case Args:
		v = r.env.Args
	case Vars:
		v = orEmpty(r.env.Vars)
	case Facts:
		v = orEmpty(r.env.Facts)
	case Decisions:
		v = orEmpty(r.env.Decisions)
	case Result:
		v = r.env.Result
	case Now:
		if r.env.Now.IsZero() {
			return missing([]string{Now})
		}
		return types.Timestamp{Time: r.env.Now.UTC()}
	default:
		var found bool
		if v, found = r.env.Other[name]; !found {
			return missing([]string{name})
		}
	}
	return adapt(v, nil, name)
}

func orEmpty(o Object) Object {
	if o == nil {
		return Map(nil)
	}
	return o
}

// A function gets arguments of which none is an error.
type function func(r *run, args []ref.Val) ref.Val

// A call runs a function in cel-go's interpreter.
type call struct {
	id       int64
	args     []interpreter.InterpretableV2
	function function
}

func (c *call) ID() int64 { return c.id }

func (c *call) Eval(vars interpreter.Activation) ref.Val {
	return interpreter.EvalActivation(vars, c.Exec)
}

func (c *call) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	args := make([]ref.Val, len(c.args))
	for i, arg := range c.args {
		if args[i] = arg.Exec(frame); types.IsError(args[i]) {
			return args[i]
		}
	}
	r, _ := frame.ResolveName(runName)
	return c.function(r.(*run), args)
}
