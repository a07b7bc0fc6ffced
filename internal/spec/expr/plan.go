package expr

import (
	"fmt"
	"slices"
	"unicode"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"

	"github.com/archmax/archmax/internal/base/yamldoc"
)

// A planner checks a parsed expression, and copies it into the tree that cel-go runs. In the copy numbers
// are exact, and each lookup and call goes through a function of ours, which counts its steps before it takes them.
type planner struct {
	source []rune
	info   *ast.SourceInfo
	roots  []string
	// locals holds the names that the enclosing macros bind.
	locals []string
	// repeats is how often the current part runs, as far as the sizes of the enclosing loops are written out.
	repeats int64

	build     ast.ExprFactory
	lastID    int64
	functions map[int64]function
	problem   *CompileError
}

func newPlanner(source string, tree *ast.AST, roots []string) *planner {
	return &planner{source: []rune(source), info: tree.SourceInfo(), roots: roots, repeats: 1, build: ast.NewExprFactory(), functions: map[int64]function{}}
}

func (p *planner) id() int64 { p.lastID++; return p.lastID }

// refuse keeps the first problem, and returns a stand-in so that planning can go on.
func (p *planner) refuse(at ast.Expr, format string, args ...any) (ast.Expr, kind) {
	if p.problem == nil {
		place, _ := p.info.GetOffsetRange(at.ID())
		p.problem = &CompileError{Reason: fmt.Sprintf(format, args...), Offset: int(place.Start)}
	}
	return p.literal(types.NullValue), unknown
}

func (p *planner) literal(v ref.Val) ast.Expr { return p.build.NewLiteral(p.id(), v) }

// call makes a node that decorate replaces.
func (p *planner) call(name string, run function, args ...ast.Expr) ast.Expr {
	// cel-go appends to a macro's result in place only if it sees the operator.
	if name != operators.Add {
		name = "@" + name
	}
	node := p.build.NewCall(p.id(), name, args...)
	p.functions[node.ID()] = run
	return node
}

func (p *planner) decorate(planned interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	if written, ok := planned.(interpreter.InterpretableCall); ok && p.functions[written.ID()] != nil {
		return &call{id: written.ID(), args: written.Args(), function: p.functions[written.ID()]}, nil
	}
	return planned, nil
}

// plan returns the copy of a part, and its kind if that is plain to see.
func (p *planner) plan(part ast.Expr) (ast.Expr, kind) {
	switch part.Kind() {
	case ast.LiteralKind:
		return p.planLiteral(part)
	case ast.IdentKind:
		return p.planName(part)
	case ast.SelectKind:
		field := part.AsSelect()
		operand, got := p.plan(field.Operand())
		if got == aList || got == aString || got == aNumber || got == aBool || got == aTimestamp {
			return p.refuse(part, "%s has no field %s", got, yamldoc.Quote(field.FieldName()))
		}
		name := p.literal(types.String(field.FieldName()))
		if field.IsTestOnly() {
			return p.call("has", has, operand, name), aBool
		}
		return p.call("select", index, operand, name), unknown
	case ast.CallKind:
		return p.planCall(part)
	case ast.ListKind:
		items, _ := p.planAll(part.AsList().Elements())
		return p.build.NewList(p.id(), items, part.AsList().OptionalIndices()), aList
	case ast.MapKind:
		var entries []ast.EntryExpr
		for _, written := range part.AsMap().Entries() {
			entry := written.AsMapEntry()
			pair, _ := p.planAll([]ast.Expr{entry.Key(), entry.Value()})
			entries = append(entries, p.build.NewMapEntry(p.id(), p.call("key", mapKey, pair[0]), pair[1], entry.IsOptional()))
		}
		return p.build.NewMap(p.id(), entries), aMap
	case ast.ComprehensionKind:
		return p.planLoop(part)
	}
	return p.refuse(part, "there are no message types; write a map as {'key': value}")
}

func (p *planner) planAll(parts []ast.Expr) ([]ast.Expr, []kind) {
	planned, kinds := make([]ast.Expr, len(parts)), make([]kind, len(parts))
	for i, part := range parts {
		planned[i], kinds[i] = p.plan(part)
	}
	return planned, kinds
}

func (p *planner) planLiteral(part ast.Expr) (ast.Expr, kind) {
	literal := exact(part.AsLiteral())
	if _, isDouble := part.AsLiteral().(types.Double); isDouble {
		place, _ := p.info.GetOffsetRange(part.ID())
		if rounded(string(p.source[min(max(int(place.Start), 0), len(p.source)):]), literal) {
			return p.refuse(part, tooManyDigits)
		}
	}
	return p.literal(literal), kindOf(literal)
}

var typeNames = map[string]*types.Type{
	"int": types.DoubleType, "uint": types.DoubleType, "double": types.DoubleType, "bool": types.BoolType, "string": types.StringType,
	"bytes": types.BytesType, "list": types.ListType, "map": types.MapType, "null_type": types.NullType, "type": types.TypeType,
}

func (p *planner) planName(part ast.Expr) (ast.Expr, kind) {
	name := part.AsIdent()
	switch {
	case slices.Contains(p.locals, name):
		return p.build.NewIdent(p.id(), name), unknown
	case slices.Contains(p.roots, name):
		got := map[string]kind{Args: aMap, Vars: aMap, Facts: aMap, Decisions: aMap, Now: aTimestamp}[name]
		return p.call("root", root, p.literal(types.String(name))), got
	case typeNames[name] != nil:
		return p.literal(typeNames[name]), kindOf(typeNames[name])
	}
	if place, _ := p.info.GetOffsetRange(part.ID()); place.Start > 1 && p.source[place.Start-1] == '-' && unicode.IsLetter(p.source[place.Start-2]) {
		return p.refuse(part, "a name with a hyphen goes in brackets, as in decisions['first-check']")
	}
	hint := ""
	if closest := yamldoc.Closest(name, slices.Concat(p.roots, p.locals, []string{"true", "false", "null"})); closest != "" {
		hint = "did you mean " + yamldoc.Quote(closest) + "? "
	}
	return p.refuse(part, "%s is not known here (%sthe names are %s, and a string needs quotes)", yamldoc.Quote(name), hint, yamldoc.Join(p.roots))
}

// planLoop plans a macro such as all or map, and also cel.bind, which is a loop over nothing.
func (p *planner) planLoop(part ast.Expr) (ast.Expr, kind) {
	loop := part.AsComprehension()
	over, got := p.plan(loop.IterRange())
	if got != unknown && got != aList && got != aMap {
		return p.refuse(part, "a macro goes over a list or a map, not over %s", got)
	}
	start, startKind := p.plan(loop.AccuInit())
	outside, repeats, before := len(p.locals), p.repeats, p.lastID
	p.locals, p.repeats = append(p.locals, loop.AccuVar(), loop.IterVar()), repeats*min(writtenSize(loop.IterRange()), MaxSteps)
	if p.repeats >= MaxSteps {
		p.refuse(part, tooCostly)
		p.repeats = 1
	}
	body, _ := p.planAll([]ast.Expr{loop.LoopCondition(), loop.LoopStep()})
	steps := int(p.lastID - before)
	p.locals, p.repeats = p.locals[:outside+1], repeats
	result, resultKind := p.plan(loop.Result())
	p.locals = p.locals[:outside]
	if loop.Result().AsIdent() == loop.AccuVar() {
		resultKind = startKind
	}
	over = p.call("range", func(r *run, args []ref.Val) ref.Val { return r.items(args[0], steps) }, over)
	return p.build.NewComprehension(p.id(), over, loop.IterVar(), loop.AccuVar(), start, body[0], body[1], result), resultKind
}

// writtenSize returns the size of a list that is written out or is a constant range, and else 1.
func writtenSize(list ast.Expr) int64 {
	if call := list.AsCall(); call.FunctionName() == "range" && len(call.Args()) == 1 {
		if size, ok := call.Args()[0].AsLiteral().(types.Int); ok {
			return max(int64(size), 1)
		}
	}
	return max(int64(list.AsList().Size()), 1)
}
