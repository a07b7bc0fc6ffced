package expr

import (
	"fmt"
	"strings"

	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// A kind is a type as a message names it. All numbers are of one kind.
type kind string

const (
	unknown    kind = ""
	null       kind = "null"
	aBool      kind = "a boolean"
	aNumber    kind = "a number"
	aString    kind = "a string"
	aList      kind = "a list"
	aMap       kind = "a map"
	aTimestamp kind = "a timestamp"
)

func kindOfType(t *types.Type) kind {
	switch t.Kind() {
	case types.NullTypeKind:
		return null
	case types.BoolKind:
		return aBool
	case types.IntKind, types.UintKind, types.DoubleKind:
		return aNumber
	case types.StringKind:
		return aString
	case types.ListKind:
		return aList
	case types.MapKind:
		return aMap
	case types.TimestampKind:
		return aTimestamp
	case types.DurationKind:
		return "a duration"
	case types.BytesKind:
		return "bytes"
	case types.OpaqueKind:
		return "an optional"
	case types.TypeKind:
		return "a type"
	}
	return unknown
}

func kindOf(v ref.Val) kind {
	if t, ok := v.Type().(*types.Type); ok {
		return kindOfType(t)
	}
	return unknown
}

// compares reports whether values of two kinds can be tested for equality.
func (k kind) compares(other kind) bool {
	return k == other || k == null || other == null || k == unknown || other == unknown
}

// misfit is the error of a function that got arguments of the wrong kinds. An argument that is an error comes first.
func misfit(name string, args ...ref.Val) ref.Val {
	kinds := make([]kind, len(args))
	for i, arg := range args {
		if types.IsError(arg) {
			return arg
		}
		kinds[i] = kindOf(arg)
	}
	return fail("%s", misfitReason(name, kinds))
}

func misfitReason(name string, kinds []kind) string {
	words := make([]string, len(kinds))
	for i, k := range kinds {
		if words[i] = string(k); k == unknown {
			words[i] = "a value"
		}
	}
	if len(words) == 0 {
		words = []string{"no arguments"}
	}
	return fmt.Sprintf("'%s' does not work with %s", spelling(name), strings.Join(words, " and "))
}

// spelling returns the name of an operator or function as an author writes it.
func spelling(name string) string {
	if symbol, _ := operators.FindReverse(name); symbol != "" {
		return symbol
	}
	return strings.NewReplacer("@min", "least", "@max", "greatest", "@sortByAssociatedKeys", "sortBy", "_", "").Replace(name)
}
