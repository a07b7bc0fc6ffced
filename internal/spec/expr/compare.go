package expr

import (
	"cmp"
	"slices"

	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// equal is an error for values of different kinds, at any depth. In CEL they are merely unequal,
// so the string "5" would pass both args.amount != 5 and a denial of args.amount == 5.
func (r *run) equal(operator string, a, b ref.Val) ref.Val {
	r.spend(1)
	if types.IsError(a) || types.IsError(b) || !kindOf(a).compares(kindOf(b)) {
		r.spend(10) // an error takes longer to make, and in may make one for each item
		return misfit(operator, a, b)
	}
	if kindOf(a) != kindOf(b) {
		return types.False
	}
	switch a := a.(type) {
	case traits.Lister:
		if sizeOf(a) != sizeOf(b) {
			return types.False
		}
		others := b.(traits.Lister).Iterator()
		return settle(types.False, a, func(item ref.Val) ref.Val { return r.equal(operator, item, others.Next()) })
	case traits.Mapper:
		keys, otherKeys := r.items(a, 1), r.items(b, 1)
		if r.equal(operator, keys, otherKeys) != types.True {
			return types.False
		}
		return settle(types.False, keys.(traits.Lister), func(key ref.Val) ref.Val { return r.equal(operator, a.Get(key), b.(traits.Mapper).Get(key)) })
	case *types.Optional:
		other := b.(*types.Optional)
		if a.HasValue() && other.HasValue() {
			return r.equal(operator, a.GetValue(), other.GetValue())
		}
	default:
		r.weigh(a)
	}
	return a.Equal(b)
}

// settle returns decisive if the test of any item does. Else it returns the first error, or else the opposite.
// So it is || over the items with true, and && with false.
func settle(decisive types.Bool, list traits.Lister, test func(item ref.Val) ref.Val) ref.Val {
	var outcome ref.Val = !decisive
	for item := range each(list) {
		if result := test(item); result == decisive {
			return decisive
		} else if !types.IsError(outcome) {
			outcome = result
		}
	}
	return outcome
}

func in(r *run, args []ref.Val) ref.Val {
	switch container := args[1].(type) {
	case traits.Lister:
		return settle(types.True, container, func(item ref.Val) ref.Val { return r.equal(operators.In, args[0], item) })
	case traits.Mapper:
		found := r.find(container, args[0])
		if found != nil && types.IsError(found) {
			return found
		}
		return types.Bool(found != nil)
	}
	return misfit(operators.In, args...)
}

// order returns -1, 0 or 1, or else an error.
func (r *run) order(name string, a, b ref.Val) (int, ref.Val) {
	x, small := a.(types.Int)
	if y, ok := b.(types.Int); ok && small {
		return cmp.Compare(x, y), nil
	}
	if kindOf(a) == kindOf(b) {
		r.weigh(a)
		if kindOf(a) == aNumber {
			r.weigh(b)
			return ratOf(a).Cmp(ratOf(b)), nil
		}
		if comparer, ok := a.(traits.Comparer); ok {
			if sign, ok := comparer.Compare(b).(types.Int); ok {
				return int(sign), nil
			}
		}
	}
	return 0, misfit(name, a, b)
}

// comparison makes an operator that holds if order gives one of the signs.
func comparison(operator string, signs ...int) function {
	return func(r *run, args []ref.Val) ref.Val {
		sign, err := r.order(operator, args[0], args[1])
		if err != nil {
			return err
		}
		return types.Bool(slices.Contains(signs, sign))
	}
}

// sorted orders a list, which is the first argument, by the keys in the last.
func sorted(r *run, args []ref.Val) ref.Val {
	list, isList := args[0].(traits.Lister)
	keys, areKeys := args[len(args)-1].(traits.Lister)
	if !isList || !areKeys {
		return misfit("sort", args[0])
	}
	r.spend(sizeOf(list))
	var pairs [][2]ref.Val
	for key := range each(keys) {
		pairs = append(pairs, [2]ref.Val{key, list.Get(types.Int(len(pairs)))})
	}
	var failure ref.Val
	slices.SortStableFunc(pairs, func(a, b [2]ref.Val) int {
		r.spend(1)
		sign, err := r.order("sort", a[0], b[0])
		failure = cmp.Or(failure, err)
		return sign
	})
	if failure != nil {
		return failure
	}
	items := make([]ref.Val, len(pairs))
	for i, pair := range pairs {
		items[i] = pair[1]
	}
	return types.NewRefValList(adapter{}, items)
}

// extreme makes math.least, with the sign -1, and math.greatest.
func extreme(name string, sign int) function {
	return func(r *run, args []ref.Val) ref.Val {
		list, ok := args[0].(traits.Lister)
		if !ok || len(args) > 1 {
			list = types.NewRefValList(adapter{}, args)
		}
		r.spend(sizeOf(list))
		var best ref.Val
		for item := range each(list) {
			if kindOf(item) != aNumber {
				return misfit(name, item)
			}
			if got, _ := r.order(name, item, cmp.Or(best, item)); best == nil || got == sign {
				best = item
			}
		}
		if best == nil {
			return fail("'%s' does not work with an empty list", spelling(name))
		}
		return best
	}
}

// mixed returns an error if the lists hold values that cannot be compared with each other, and else nil.
func mixed(name string, lists []ref.Val) ref.Val {
	var first ref.Val = types.NullValue
	for _, arg := range lists {
		list, ok := arg.(traits.Lister)
		if !ok {
			return misfit(name, lists...)
		}
		for item := range each(list) {
			if types.IsError(item) || !kindOf(item).compares(kindOf(first)) {
				return misfit(name, first, item)
			} else if kindOf(first) == null {
				first = item
			}
		}
	}
	return nil
}
