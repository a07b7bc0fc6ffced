package expr

import (
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
)

// A Reference is one place where an expression reads a root, such as Args.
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

// References lists what the expression reads. Do not change the result.
func References(e *Expr) []Reference { return e.references }

// Reads reports whether the expression refers to a root, such as Args.
func (e *Expr) Reads(root string) bool {
	return slices.ContainsFunc(e.references, func(r Reference) bool { return r.Root == root })
}

// InnerKeys lists the constant keys that may be read inside the arguments, below the end of a Reference's Path.
// In args.items.all(item, item.price < 5), that is price. Do not change the result.
func (e *Expr) InnerKeys() []string { return e.innerKeys }

func (e *Expr) findInnerKeys() (keys []string) {
	ast.PreOrderVisit(e.tree.Expr(), ast.NewExprVisitor(func(part ast.Expr) {
		base, key, ok := constantLookup(part)
		if !ok || slices.Contains(keys, key) {
			return
		}
		for operand, _, ok := constantLookup(base); ok; operand, _, ok = constantLookup(base) {
			base = operand
		}
		// A name that a macro binds has no references, and may stand for an argument.
		if read := e.referencesIn(base, nil); len(read) == 0 || read[0].Root == Args && base.Kind() != ast.IdentKind {
			keys = append(keys, key)
		}
	}))
	return keys
}

// referencesIn lists what a part reads. locals holds the names that macros around it bind.
func (e *Expr) referencesIn(part ast.Expr, locals []string) (found []Reference) {
	var path []string
	for {
		operand, key, ok := constantLookup(part)
		if !ok {
			break
		}
		part, path = operand, append(path, key)
	}
	var inside []ast.Expr
	switch part.Kind() {
	case ast.IdentKind:
		if name := part.AsIdent(); slices.Contains(e.roots, name) && !slices.Contains(locals, name) {
			slices.Reverse(path)
			place, _ := e.tree.SourceInfo().GetOffsetRange(part.ID())
			return []Reference{{Root: name, Path: path, Offset: int(place.Start)}}
		}
	case ast.CallKind:
		if inside = part.AsCall().Args(); part.AsCall().IsMemberFunction() {
			inside = append([]ast.Expr{part.AsCall().Target()}, inside...)
		}
	case ast.ListKind:
		inside = part.AsList().Elements()
	case ast.MapKind:
		for _, entry := range part.AsMap().Entries() {
			inside = append(inside, entry.AsMapEntry().Key(), entry.AsMapEntry().Value())
		}
	case ast.ComprehensionKind:
		loop := part.AsComprehension()
		bound := append(slices.Clip(locals), loop.AccuVar())
		return slices.Concat(e.referencesIn(loop.IterRange(), locals), e.referencesIn(loop.AccuInit(), locals),
			e.referencesIn(loop.LoopStep(), append(slices.Clip(bound), loop.IterVar())), e.referencesIn(loop.Result(), bound))
	}
	for _, child := range inside {
		found = append(found, e.referencesIn(child, locals)...)
	}
	return found
}

// constantLookup takes apart x.key, x['key'], their optional forms, and 'key' in x.
func constantLookup(part ast.Expr) (operand ast.Expr, key string, ok bool) {
	if part.Kind() == ast.SelectKind {
		return part.AsSelect().Operand(), part.AsSelect().FieldName(), true
	}
	switch call := part.AsCall(); call.FunctionName() {
	case operators.Index, operators.OptIndex, operators.OptSelect:
		name, ok := call.Args()[1].AsLiteral().(types.String)
		return call.Args()[0], string(name), ok
	case operators.In:
		// Only a root is sure to be a map. Anything deeper may be a list, whose items are no keys.
		name, ok := call.Args()[0].AsLiteral().(types.String)
		return call.Args()[1], string(name), ok && call.Args()[1].Kind() == ast.IdentKind
	}
	return nil, "", false
}
