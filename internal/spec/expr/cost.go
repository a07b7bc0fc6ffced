package expr

import (
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/interpreter"
)

// cel-go's own cost limit counts a call after it has run, which is too late for one that takes minutes or
// gigabytes. So each function here spends its steps first.

const (
	bytesPerStep = 16
	tooCostly    = "it takes more than the limit of 1,000,000 steps; go over fewer or smaller values"
)

// afford counts steps, and reports whether they are within the limit.
func (r *run) afford(steps int) bool {
	r.steps += min(steps, MaxSteps+1)
	return r.steps <= MaxSteps
}

// spend ends the whole evaluation at the limit, in the way that cel-go provides. An error value would not do, since || can absorb one.
func (r *run) spend(steps int) {
	if !r.afford(steps) {
		panic(interpreter.EvalCancelledError{Cause: interpreter.CostLimitExceeded, Message: tooCostly})
	}
}

// sizeOf returns the bytes of a text or the items of a list, and 0 for any other value.
func sizeOf(v ref.Val) int {
	switch v := v.(type) {
	case types.String:
		return len(v)
	case types.Bytes:
		return len(v)
	case traits.Lister:
		return int(v.Size().(types.Int))
	}
	return 0
}

// weigh spends the steps of reading all of a value, and returns them.
func (r *run) weigh(v ref.Val) int {
	before := r.steps
	r.spend(1)
	switch v := v.(type) {
	case types.String, types.Bytes:
		r.spend(sizeOf(v) / bytesPerStep)
	case decimal:
		r.spend(v.steps())
	case *types.Optional:
		if v.HasValue() {
			r.weigh(v.GetValue())
		}
	case traits.Lister:
		for item := range each(v) {
			r.weigh(item)
		}
	case traits.Mapper:
		for key := range each(v) {
			r.weigh(key)
			r.weigh(v.Get(key))
		}
	}
	return r.steps - before
}

// spendOn spends the steps of a call to one of cel-go's functions.
func (r *run) spendOn(name string, args []ref.Val) {
	switch name {
	case "dyn", "first", "last", "value", "optional.of":
		return
	case "hasValue":
		if len(args) == 1 {
			return
		}
	}
	weight := 0
	for _, arg := range args {
		weight += r.weigh(arg)
	}
	text := func(i int) string { s, _ := args[i].(types.String); return string(s) }
	switch name {
	case "distinct", "hasOnly", "hasAny", "hasAll", "hasExactly", "sets.contains", "sets.equivalent", "sets.intersects":
		r.spend(weight * min(sizeOf(args[0]), sizeOf(args[len(args)-1])))
	case "indexOf", "lastIndexOf":
		r.spend(sizeOf(args[0]) * sizeOf(args[1]) / bytesPerStep)
	case "join":
		if len(args) == 2 {
			r.spend(sizeOf(args[0]) * sizeOf(args[1]) / bytesPerStep)
		}
	case "replace":
		r.spend(strings.Count(text(0), text(1)) * (1 + sizeOf(args[2])/4))
	case "split":
		r.spend(strings.Count(text(0), text(1)))
	case "format":
		r.spend(strings.Count(text(0), "%") * 50)
	case "lists.range":
		size, _ := args[0].(types.Int)
		r.spend(int(max(size, 0)))
	}
	// Such a call reads a time zone's file.
	if len(args) == 2 && kindOf(args[0]) == aTimestamp && kindOf(args[1]) == aString {
		r.spend(1000)
	}
}
