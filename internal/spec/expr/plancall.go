package expr

import (
	"regexp"
	"regexp/syntax"
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/decls"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/archmax/archmax/internal/base/yamldoc"
)

// maxPattern bounds the instructions of a regular expression, each of which may run for every character.
const maxPattern = 5000

func (p *planner) planCall(part ast.Expr) (ast.Expr, kind) {
	written := part.AsCall()
	name, parts, member := written.FunctionName(), written.Args(), written.IsMemberFunction()
	if member {
		space := written.Target().AsIdent()
		if slices.Contains([]string{"math", "sets", "lists", "strings", "optional", "cel"}, space) && !slices.Contains(p.locals, space) {
			name, member = space+"."+name, false
		} else {
			parts = append([]ast.Expr{written.Target()}, parts...)
		}
	}
	declared := library().functions[name]
	if declared == nil {
		return p.refuseFunction(part, name)
	}
	args, kinds := p.planAll(parts)
	gives, fits := resultOf(declared, member, kinds)
	if equality := name == operators.Equals || name == operators.NotEquals; !fits || equality && !kinds[0].compares(kinds[1]) {
		if _, fits := resultOf(declared, !member, kinds); fits && !equality {
			return p.refuse(part, "%s", map[bool]string{true: "write " + name + "(x), not x." + name + "()", false: "write x." + name + "(…), not " + name + "(x, …)"}[member])
		}
		return p.refuse(part, "%s", misfitReason(name, kinds))
	}
	switch name {
	case operators.LogicalAnd, operators.LogicalOr, operators.Conditional, operators.NotStrictlyFalse:
		return p.build.NewCall(p.id(), name, args...), gives
	case "or", "orValue":
		return p.build.NewMemberCall(p.id(), name, args[0], args[1]), gives
	case "optional.none":
		return p.literal(types.OptionalNone), gives
	case "matches":
		return p.planMatch(parts[1], args[0])
	}
	implementation := implement(name)
	// A slip in a constant such as duration('30d') would otherwise show only when a call is refused.
	if (name == "duration" || name == "timestamp" || name == "int" || name == "double") && kinds[0] == aString && args[0].Kind() == ast.LiteralKind {
		constant := implementation(&run{}, []ref.Val{args[0].AsLiteral()})
		if types.IsError(constant) {
			example := map[string]string{"duration": "'720h' or '90m'", "timestamp": "'2030-01-31T00:00:00Z'", "int": "'12'", "double": "'12.5'"}[name]
			return p.refuse(parts[0], "%s takes text such as %s", name, example)
		}
		return p.literal(constant), gives
	}
	return p.call(name, implementation, args...), gives
}

func (p *planner) refuseFunction(part ast.Expr, name string) (ast.Expr, kind) {
	meant := map[string]string{
		"len": "size", "length": "size", "count": "size", "includes": "contains", "lower": "lowerAscii", "toLowerCase": "lowerAscii",
		"upper": "upperAscii", "toUpperCase": "upperAscii", "every": "all", "some": "exists", "any": "exists",
		"min": "math.least", "math.min": "math.least", "max": "math.greatest", "math.max": "math.greatest",
	}[name]
	if library().functions["math."+name] != nil {
		meant = "math." + name
	} else if meant == "" {
		meant = yamldoc.Closest(name, library().names())
	}
	switch meant {
	case "":
		return p.refuse(part, "there is no function %s", yamldoc.Quote(name))
	case name:
		return p.refuse(part, "the macro %s has the wrong arguments; macros look like list.all(x, x > 0) and has(args.x)", yamldoc.Quote(name))
	}
	return p.refuse(part, "there is no function %s (did you mean %s?)", yamldoc.Quote(name), yamldoc.Quote(meant))
}

// resultOf reports whether a function takes such arguments, and what it then gives.
func resultOf(declared *decls.FunctionDecl, member bool, kinds []kind) (gives kind, fits bool) {
	takes := func(t *types.Type, got kind) bool {
		return got == unknown || kindOfType(t) == unknown || kindOfType(t) == got
	}
	for _, overload := range declared.OverloadDecls() {
		if overload.IsMemberFunction() != member || !slices.EqualFunc(overload.ArgTypes(), kinds, takes) {
			continue
		}
		result := kindOfType(overload.ResultType())
		if fits && result != gives {
			return unknown, true
		}
		gives, fits = result, true
	}
	return gives, fits
}

// planMatch takes only a constant pattern, so that it is compiled once and a model cannot choose it.
func (p *planner) planMatch(written, text ast.Expr) (ast.Expr, kind) {
	source, constant := written.AsLiteral().(types.String)
	if !constant {
		return p.refuse(written, "the pattern of matches must be written out as a string")
	}
	parsed, err := syntax.Parse(string(source), syntax.Perl)
	if err != nil {
		return p.refuse(written, "%s", oneLine(err.Error()))
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil || len(program.Inst) > maxPattern {
		return p.refuse(written, "the pattern is too large; lower its counts of repeats")
	}
	pattern, size := regexp.MustCompile(string(source)), len(program.Inst)
	return p.call("matches", func(r *run, args []ref.Val) ref.Val {
		text, ok := args[0].(types.String)
		if !ok {
			return misfit("matches", args[0], source)
		}
		r.spend(len(text) * size / bytesPerStep)
		return types.Bool(pattern.MatchString(string(text)))
	}, text), aBool
}
