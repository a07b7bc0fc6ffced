package workspace

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
)

// A param is one argument of a file tool. Both the schema that the model gets
// and the check of its calls come from it.
type param struct {
	name, about string
	kind        kind
	fallback    any // nil if the argument is required
	choices     []string
}

type kind struct {
	schemaType, wanted string
	parse              func(any) (any, bool)
}

var (
	text    = kind{"string", "a string", as[string]}
	boolean = kind{"boolean", "true or false", as[bool]}
	integer = kind{"integer", "a whole number", func(v any) (any, bool) { return wholeNumber(v) }}
	count   = kind{"integer", "a whole number from 1 up", func(v any) (any, bool) {
		n, ok := wholeNumber(v)
		return n, ok && n >= 1
	}}
)

func as[T any](v any) (any, bool) {
	_, ok := v.(T)
	return v, ok
}

// wholeNumber also takes a numeric string, which models often send.
func wholeNumber(v any) (int, bool) {
	written, _ := value.Text(v)
	n, err := strconv.ParseFloat(strings.TrimSpace(written), 64)
	if err != nil || n != math.Trunc(n) || math.IsInf(n, 0) {
		return 0, false
	}
	return int(max(math.MinInt32, min(n, math.MaxInt32))), true
}

// schema keeps the properties in their declared order, which is the order in
// which a model then writes them.
func schema(params []param) []byte {
	var properties []string
	required := []string{}
	for _, p := range params {
		property := map[string]any{"type": p.kind.schemaType}
		if p.about != "" {
			property["description"] = p.about
		}
		if p.choices != nil {
			property["enum"] = p.choices
		}
		if p.fallback == nil {
			required = append(required, p.name)
		} else if p.fallback != "" {
			property["default"] = p.fallback
		}
		properties = append(properties, fmt.Sprintf("%q:%s", p.name, value.JSON(property)))
	}
	return fmt.Appendf(nil, `{"type":"object","properties":{%s},"required":%s}`, strings.Join(properties, ","), value.JSON(required))
}

// arguments has a value of the right Go type for every parameter.
type arguments map[string]any

// parseArguments reads a null as a missing argument, and ignores unknown ones.
func parseArguments(params []param, given map[string]any) (arguments, error) {
	args := make(arguments, len(params))
	for _, p := range params {
		v := given[p.name]
		if v == nil {
			if p.fallback == nil {
				return nil, fmt.Errorf("'%s' is required", p.name)
			}
			args[p.name] = p.fallback
			continue
		}
		parsed, ok := p.kind.parse(v)
		if !ok {
			return nil, fmt.Errorf("'%s' must be %s, got %s", p.name, p.kind.wanted, clip(string(value.JSON(v)), 40))
		}
		if p.choices != nil && !slices.Contains(p.choices, parsed.(string)) {
			return nil, fmt.Errorf("'%s' must be one of %s", p.name, strings.Join(p.choices, ", "))
		}
		args[p.name] = parsed
	}
	return args, nil
}

func (a arguments) text(name string) string { return a[name].(string) }
func (a arguments) number(name string) int  { return a[name].(int) }
func (a arguments) flag(name string) bool   { return a[name].(bool) }
