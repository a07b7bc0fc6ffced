package expr

import (
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// implement returns cel-go's function of that name, or one of ours where that would round a number,
// compare values of different kinds, or lose the path of what is missing.
func implement(name string) function {
	switch name {
	case operators.Index:
		return index
	case operators.OptIndex, operators.OptSelect:
		return optionalIndex
	case operators.In:
		return in
	case operators.Equals:
		return func(r *run, args []ref.Val) ref.Val { return r.equal(name, args[0], args[1]) }
	case operators.NotEquals:
		return func(r *run, args []ref.Val) ref.Val {
			equal := r.equal(name, args[0], args[1])
			if truth, ok := equal.(types.Bool); ok {
				return !truth
			}
			return equal
		}
	case operators.Less:
		return comparison(name, -1)
	case operators.LessEquals:
		return comparison(name, -1, 0)
	case operators.Greater:
		return comparison(name, 1)
	case operators.GreaterEquals:
		return comparison(name, 0, 1)
	case operators.Add, operators.Subtract, operators.Multiply, operators.Divide, operators.Modulo:
		return arithmetic(name)
	case "math.@min":
		return extreme(name, -1)
	case "math.@max":
		return extreme(name, 1)
	case "sort", "@sortByAssociatedKeys":
		return sorted
	case "sum":
		return sum
	case "size":
		return size
	case "type":
		return func(_ *run, args []ref.Val) ref.Val {
			if kindOf(args[0]) == aNumber {
				return types.DoubleType
			}
			return args[0].Type().(*types.Type)
		}
	}
	return borrowed(name)
}

// borrowed runs cel-go's function, unless its one argument is a number that we can treat exactly.
func borrowed(name string) function {
	own, theirs := ofOneNumber(name), library().binding(name)
	return func(r *run, args []ref.Val) ref.Val {
		r.spendOn(name, args)
		switch name {
		case "int", "uint", "double":
			if text, ok := args[0].(types.String); ok {
				if args[0] = parseNumber(string(text)); types.IsError(args[0]) {
					return args[0]
				} else if name != "double" && !ratOf(args[0]).IsInt() {
					return fail("'%s' does not work with the text of a fraction", name)
				}
			}
		case "distinct", "hasOnly", "hasAny", "hasAll", "hasExactly", "sets.contains", "sets.equivalent", "sets.intersects":
			if err := mixed(name, args); err != nil {
				return err
			}
		case "format":
			args[1] = printable(args[1])
		}
		if own != nil && kindOf(args[0]) == aNumber {
			return own(ratOf(args[0]))
		}
		return theirs(r, args)
	}
}

// printable turns the decimals of a list into doubles, which format knows.
func printable(v ref.Val) ref.Val {
	switch v := v.(type) {
	case decimal:
		if v.rat.IsInt() {
			return types.String(digits(v.rat))
		}
		near, _ := v.rat.Float64()
		return types.Double(near)
	case traits.Lister:
		var items []ref.Val
		for item := range each(v) {
			items = append(items, printable(item))
		}
		return types.NewRefValList(adapter{}, items)
	}
	return v
}

// arithmetic leaves texts, lists and times to cel-go.
func arithmetic(operator string) function {
	theirs := library().binding(operator)
	return func(r *run, args []ref.Val) ref.Val {
		if kindOf(args[0]) == aNumber || kindOf(args[1]) == aNumber {
			return r.calculate(operator, args[0], args[1])
		}
		if _, inPlace := args[0].(traits.MutableLister); !inPlace {
			size := sizeOf(args[0]) + sizeOf(args[1])
			if kindOf(args[0]) != aList {
				size /= bytesPerStep
			}
			r.spend(size)
		}
		return theirs(r, args)
	}
}

func sum(r *run, args []ref.Val) ref.Val {
	list, ok := args[0].(traits.Lister)
	if !ok {
		return misfit("sum", args[0])
	}
	r.spend(sizeOf(list))
	var total ref.Val = types.IntZero
	for item := range each(list) {
		if kindOf(item) != aNumber {
			return misfit("sum", item)
		}
		if total = r.calculate(operators.Add, total, item); types.IsError(total) {
			break
		}
	}
	return total
}

func size(r *run, args []ref.Val) ref.Val {
	sizer, ok := args[0].(traits.Sizer)
	if !ok {
		return misfit("size", args[0])
	}
	// Characters and an Object's keys must be counted.
	count := sizer.Size()
	if kindOf(args[0]) != aList {
		r.spend(int(count.(types.Int)) / 4)
	}
	return count
}
