package model

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// longestID bounds the work on an id that an endpoint reports. Bedrock's ARNs are the longest real ones.
const longestID = 256

// Lookup finds a model's entry in a table whose keys are ids, in any letter case. It takes the id itself, then the id
// without the parts that do not make it another model, and then the longest key with a * that fits. So gpt-5
// is found for openai/gpt-5-2025-08-07, but not for gpt-5-pro.
func Lookup[T any](table map[string]T, id string) (entry T, found bool) {
	if entry, found = table[id]; found || len(table) == 0 {
		return entry, found
	}
	if len(id) > longestID {
		return entry, false
	}
	names := namesOf(strings.ToLower(id))
	for _, name := range names {
		if key := longestKey(table, func(key string) bool { return key == name }); key != "" {
			return table[key], true
		}
	}
	key := longestKey(table, func(key string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return fits(key, name) })
	})
	if key == "" {
		return entry, false
	}
	return table[key], true
}

// longestKey is empty if accept takes none. It is given the keys in lower case.
func longestKey[T any](table map[string]T, accept func(string) bool) (best string) {
	for key := range table {
		if longer := len(key) > len(best) || len(key) == len(best) && key < best; longer && accept(strings.ToLower(key)) {
			best = key
		}
	}
	return best
}

var (
	// idPrefix is a provider's part of a path, or a region or a vendor as Bedrock writes them.
	idPrefix = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^([^/]*/|(us|us-gov|eu|apac|au|ca|jp|global|ai21|amazon|anthropic|cohere|google|meta|mistral|openai|qwen|writer)\.)`)
	})
	// idSuffix is Bedrock's version, or a snapshot: a date, a month and day, a year and month, or Google's number.
	idSuffix = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(-v\d+:\d+|-1:0|-v1|[-@:]latest|[-@]20\d\d-?[01]\d-?[0-3]\d|-(0[1-9]|1[0-2])[0-3]\d|-2\d(0[1-9]|1[0-2])|[-@]00\d)$`)
	})
)

// namesOf lists the ids that mean the same model, from the most exact one down.
func namesOf(id string) (names []string) {
	for {
		for name := id; name != ""; {
			names = append(names, name)
			name = strings.TrimPrefix(name, cmp.Or(idPrefix().FindString(name), name))
		}
		suffix := idSuffix().FindString(id)
		if suffix == "" {
			return names
		}
		id = strings.TrimSuffix(id, suffix)
	}
}

// fits reports whether a name matches a pattern in which each * stands for any text.
func fits(pattern, name string) bool {
	parts := strings.Split(pattern, "*")
	last := len(parts) - 1
	rest, starts := strings.CutPrefix(name, parts[0])
	if last == 0 || !starts {
		return false
	}
	for _, part := range parts[1:last] {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			return false
		}
	}
	return strings.HasSuffix(rest, parts[last])
}
