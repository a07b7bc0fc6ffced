// Package conditions draws random conditions, and values of every type for them to read.
package conditions

import (
	"encoding/json"
	"math/rand/v2"
)

// Dice draw from so few names and constants that their conditions often overlap.
type Dice struct{ *rand.Rand }

func pick[T any](d Dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// Condition reads args and vars.
func (d Dice) Condition() string {
	switch d.IntN(9) {
	case 0:
		return "!(" + d.Condition() + ")"
	case 1, 2, 3:
		return "(" + d.Condition() + pick(d, " && ", " || ") + d.Comparison() + ")"
	}
	return d.Comparison()
}

// Comparison is a condition without && and ||.
func (d Dice) Comparison() string {
	name := pick(d, "args.n", "args.n", "args.n", "args.n", "args.m", "vars.n")
	operator := pick(d, " < ", " <= ", " > ", " >= ", " == ", " != ")
	switch d.IntN(14) {
	case 0:
		return name + pick(d, " in [1, 3]", " in [2.0]", " in ['a', 'b']", " in [null]", " in [1, 'a']", " in [true]")
	case 1:
		return name + pick(d, " == ", " != ") + pick(d, "null", "true", "false")
	case 2:
		return name + operator + pick(d, "'a'", "'b'")
	case 3:
		return pick(d, name, "has("+name+")", name+" * 2 > 3", "true", "false")
	case 4:
		return name + operator + pick(d, "args.n", "vars.n")
	case 5:
		return pick(d, "1", "2") + operator + name
	}
	return name + operator + pick(d, "1", "2", "2.5", "3")
}

// Values returns arguments or variables. Most are numbers, and some are missing.
func (d Dice) Values() map[string]any {
	values := map[string]any{}
	for _, name := range []string{"n", "m"} {
		if kind := d.IntN(10); kind < 6 {
			values[name] = pick[json.Number](d, "0", "1", "1.5", "2.0", "2.5", "2.75", "3", "4")
		} else if kind < 9 {
			values[name] = pick[any](d, nil, true, false, "a", "ab", "b", "2", []any{"a"}, map[string]any{})
		}
	}
	return values
}
