package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/spec/expr"
)

// checkSpelling refuses to read an argument that the call also has in another letter case. A tool that
// uses encoding/json takes "Amount" for "amount", so it could act on a value that no rule has seen.
func checkSpelling(e *expr.Expr, args map[string]any) error {
	for _, reference := range expr.References(e) {
		if reference.Root != expr.Args {
			continue
		}
		if one, other := misspelled(args, reference.Path, e.InnerKeys()); one != "" {
			return fmt.Errorf("%s and %s in the arguments differ only in letter case", quote(min(one, other)), quote(max(one, other)))
		}
	}
	return nil
}

// misspelled returns two spellings of one key, on the path into v or anywhere below its end. inner has the keys that may be read there.
func misspelled(v any, path, inner []string) (one, other string) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			if one, other = misspelled(item, nil, inner); one != "" {
				return one, other
			}
		}
	case map[string]any:
		if len(path) == 0 {
			return twinKeys(v, inner)
		}
		for key := range v {
			if key != path[0] && strings.EqualFold(key, path[0]) {
				return path[0], key
			}
		}
		return misspelled(v[path[0]], path[1:], inner)
	}
	return "", ""
}

func twinKeys(object map[string]any, inner []string) (one, other string) {
	spellings := make(map[string]string, len(object))
	for _, key := range slices.Sorted(maps.Keys(object)) {
		folded := strings.ToLower(strings.ToUpper(key))
		if earlier, seen := spellings[folded]; seen {
			return earlier, key
		}
		if at := slices.IndexFunc(inner, func(read string) bool { return strings.EqualFold(read, key) }); at >= 0 && !slices.Contains(inner, key) {
			return inner[at], key
		}
		spellings[folded] = key
		if one, other = misspelled(object[key], nil, inner); one != "" {
			return one, other
		}
	}
	return "", ""
}
