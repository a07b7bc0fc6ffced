package expr

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/decls"
	"cel.dev/cel-go/common/functions"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/ext"
	"cel.dev/cel-go/parser"
)

// A language is CEL with the libraries that expressions may use.
type language struct {
	env       *cel.Env
	parser    *parser.Parser
	functions map[string]*decls.FunctionDecl
}

// library is built on first use, so that a workflow without expressions does not wait for it.
var library = sync.OnceValue(func() *language {
	env := must(cel.NewEnv(
		cel.OptionalTypes(), ext.Strings(), ext.Lists(), ext.Sets(), ext.Math(), ext.Bindings(),
		cel.Function("sum", cel.Overload("sum_list", []*cel.Type{cel.ListType(cel.DynType)}, cel.DoubleType)),
	))
	// The Pratt parser needs none of the tables that the default one builds for its first expression.
	return &language{env: env, functions: env.Functions(), parser: must(parser.NewParser(
		parser.EnablePrattParser(true), parser.Macros(env.Macros()...), parser.EnableOptionalSyntax(true),
		parser.PopulateMacroCalls(true), parser.MaxRecursionDepth(MaxDepth),
	))}
})

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// names lists the functions and macros that an author can write.
func (l *language) names() []string {
	names := slices.Sorted(maps.Keys(l.functions))
	for _, macro := range l.env.Macros() {
		names = append(names, macro.Function())
	}
	return slices.DeleteFunc(names, func(name string) bool { return strings.ContainsAny(name, "@_") })
}

// binding returns cel-go's own implementation of a function, which fails on arguments that it does not take.
func (l *language) binding(name string) function {
	bindings, _ := l.functions[name].Bindings()
	bound := &functions.Overload{}
	if i := slices.IndexFunc(bindings, func(o *functions.Overload) bool { return o.Operator == name }); i >= 0 {
		bound = bindings[i]
	}
	return func(_ *run, args []ref.Val) ref.Val {
		var result ref.Val
		switch {
		case len(args) > 0 && !args[0].Type().HasTrait(bound.OperandTrait):
		case len(args) == 1 && bound.Unary != nil:
			result = bound.Unary(args[0])
		case len(args) == 2 && bound.Binary != nil:
			result = bound.Binary(args[0], args[1])
		case bound.Function != nil:
			result = bound.Function(args...)
		}
		if err, failed := result.(*types.Err); result == nil || failed && strings.HasPrefix(err.Error(), "no such overload") {
			return misfit(name, args...)
		}
		return exact(result)
	}
}
