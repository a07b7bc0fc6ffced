package value

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// NameRule says what ValidName accepts, for messages.
const NameRule = "a lower-case letter, then lower-case letters, digits or underscores"

// ValidName reports whether name can name a variable.
func ValidName(name string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyz"
	return name != "" && strings.IndexByte(letters, name[0]) >= 0 && strings.Trim(name, letters+"0123456789_") == ""
}

// A Path leads into a value, one object key or array index at a time.
type Path []string

// ParsePath reads a dotted path that starts with a variable name.
func ParsePath(dotted string) (Path, error) {
	if first, _, _ := strings.Cut(strings.TrimSpace(dotted), "."); !ValidName(first) && !strings.Contains(dotted, "${{") {
		return nil, fmt.Errorf("the path %q must start with a variable name (%s)", dotted, NameRule)
	}
	return ParseFieldPath(dotted)
}

// ParseFieldPath reads a dotted path that starts with any name.
func ParseFieldPath(dotted string) (Path, error) {
	path := Path(strings.Split(strings.TrimSpace(dotted), "."))
	switch {
	case strings.Contains(dotted, "${{"):
		return nil, fmt.Errorf("the path %q must be written without ${{ }}", dotted)
	case slices.Contains(path, ""):
		return nil, fmt.Errorf("the path %q has an empty segment", dotted)
	}
	return path, nil
}

// String joins the segments with dots.
func (p Path) String() string { return strings.Join(p, ".") }

// In follows the path from root and reports whether it leads anywhere.
func (p Path) In(root any) (any, bool) {
	for _, segment := range p {
		var found bool
		switch parent := root.(type) {
		case map[string]any:
			root, found = parent[segment]
		case []any:
			root, found = item(parent, segment)
		}
		if !found {
			return nil, false
		}
	}
	return root, true
}

// item takes only canonical indexes; a negative one counts from the end.
func item(list []any, segment string) (any, bool) {
	index, err := strconv.Atoi(segment)
	if err != nil || strconv.Itoa(index) != segment {
		return nil, false
	}
	if index < 0 {
		index += len(list)
	}
	if index < 0 || index >= len(list) {
		return nil, false
	}
	return list[index], true
}
