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
		if one, other := misspelled(args, reference.Path); one != "" {
			return fmt.Errorf("%s and %s in the arguments differ only in letter case", quote(min(one, other)), quote(max(one, other)))
		}
	}
	return nil
}

// misspelled returns two spellings of one key, on the path into v or anywhere below its end.
func misspelled(v any, path []string) (one, other string) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			if one, other = misspelled(item, nil); one != "" {
				return one, other
			}
		}
	case map[string]any:
		if len(path) == 0 {
			return twinKeys(v)
		}
		for key := range v {
			if key != path[0] && strings.EqualFold(key, path[0]) {
				return path[0], key
			}
		}
		return misspelled(v[path[0]], path[1:])
	}
	return "", ""
}

func twinKeys(object map[string]any) (one, other string) {
	spellings := make(map[string]string, len(object))
	for _, key := range slices.Sorted(maps.Keys(object)) {
		folded := strings.ToLower(strings.ToUpper(key))
		if earlier, seen := spellings[folded]; seen {
			return earlier, key
		}
		spellings[folded] = key
		if one, other = misspelled(object[key], nil); one != "" {
			return one, other
		}
	}
	return "", ""
}
