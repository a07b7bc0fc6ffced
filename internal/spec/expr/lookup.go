package expr

import (
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/archmax/archmax/internal/base/yamldoc"
)

// keyOf returns a string as it is, and a whole number as its digits.
func keyOf(v ref.Val) (string, bool) {
	if text, ok := v.(types.String); ok {
		return string(text), true
	}
	if number := ratOf(v); number != nil && number.IsInt() {
		return number.Num().String(), true
	}
	return "", false
}

// mapKey makes every key of a map a string, as in JSON.
func mapKey(r *run, args []ref.Val) ref.Val {
	key, ok := keyOf(args[0])
	if !ok {
		return fail("a key must be a string or a whole number, not %s", describe(args[0]))
	}
	r.spend(len(key) / bytesPerStep)
	if kindOf(args[0]) == aString {
		return args[0]
	}
	return types.String(key)
}

func describe(v ref.Val) string {
	if number, ok := v.(decimal); ok {
		return digits(number.rat)
	}
	return string(kindOf(v))
}

// find returns nil for what is not there, and an error for a container or a key of the wrong kind.
func (r *run) find(container, key ref.Val) ref.Val {
	switch container := container.(type) {
	case traits.Mapper:
		if key = mapKey(r, []ref.Val{key}); types.IsError(key) {
			return key
		}
		if found, ok := container.Find(key); ok {
			return found
		}
		return nil
	case traits.Lister:
		if position, ok := key.(types.Int); ok {
			if position < 0 || int(position) >= sizeOf(container) {
				return nil
			}
			return container.Get(position)
		}
	}
	if name, ok := key.(types.String); ok {
		return fail("%s has no field %s", kindOf(container), yamldoc.Quote(string(name)))
	}
	return fail("%s cannot be indexed by %s", kindOf(container), describe(key))
}

// index is x.key and x[key].
func index(r *run, args []ref.Val) ref.Val {
	if _, optional := args[0].(*types.Optional); optional {
		return optionalIndex(r, args)
	}
	if found := r.find(args[0], args[1]); found != nil {
		return found
	}
	return missingKey(args[0], args[1])
}

// optionalIndex is x.?key and x[?key].
func optionalIndex(r *run, args []ref.Val) ref.Val {
	container := args[0]
	if optional, ok := container.(*types.Optional); ok {
		if !optional.HasValue() {
			return optional
		}
		container = optional.GetValue()
	}
	if kindOf(container) == null {
		return types.OptionalNone
	}
	switch found := r.find(container, args[1]); {
	case found == nil:
		return types.OptionalNone
	case types.IsError(found):
		return found
	default:
		return types.OptionalOf(found)
	}
}

func has(r *run, args []ref.Val) ref.Val {
	found := optionalIndex(r, args)
	if optional, ok := found.(*types.Optional); ok {
		return types.Bool(optional.HasValue())
	}
	return found
}

func missingKey(container, key ref.Val) ref.Val {
	name, _ := keyOf(key)
	if o, ok := container.(*object); ok && o.path() != nil {
		return missing(append(o.path(), name))
	}
	if kindOf(container) == aList {
		return fail("a list of %d has no item %s", sizeOf(container), name)
	}
	return fail("a map has no key %s", yamldoc.Quote(name))
}

func missing(path []string) ref.Val {
	last := yamldoc.Quote(path[len(path)-1])
	wording := map[string]string{
		Args: "the argument %s is missing", Vars: "the variable %s is not set", Facts: "the fact %s is not known", Decisions: "nobody has decided %s",
	}[path[0]]
	var reason string
	switch {
	case len(path) == 1:
		reason = last + " is not known"
	case len(path) == 2 && wording != "":
		reason = fmt.Sprintf(wording, last)
	case len(path) == 3 && path[0] == Facts:
		reason = fmt.Sprintf("the fact %s has no entry %s", yamldoc.Quote(path[1]), last)
	default:
		reason = fmt.Sprintf("%s has no key %s", yamldoc.Quote(strings.Join(path[:len(path)-1], ".")), last)
	}
	return types.WrapErr(&Error{Reason: reason, Missing: path})
}

// items returns what a macro goes over, and spends the steps of its body for each. A map's keys are
// sorted, so that an expression gives the same result every time.
func (r *run) items(over ref.Val, steps int) ref.Val {
	switch over := over.(type) {
	case traits.Lister:
		r.spend(sizeOf(over) * steps)
		return over
	case traits.Mapper:
		var keys []string
		for key := range each(over) {
			r.spend(steps + 4)
			keys = append(keys, string(key.(types.String)))
		}
		slices.Sort(keys)
		return types.NewStringList(adapter{}, keys)
	}
	return fail("a macro goes over a list or a map, not over %s", kindOf(over))
}
