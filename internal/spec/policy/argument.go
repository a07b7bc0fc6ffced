package policy

import (
	"strings"

	"github.com/archmax/archmax/internal/base/value"
)

// readArgument returns what a call holds in an argument. A nil arg stands for all of the tool's path arguments.
func readArgument(call *Call, arg value.Path) (found reading) {
	if arg != nil {
		found.follow(call.Args, arg)
		return found
	}
	for _, path := range GuardedPaths(call.Tool) {
		found.follow(call.Args, value.Path{path.Name})
	}
	return found
}

// A reading is what a call holds in a guarded argument, as text. A list gives one text for each item.
type reading struct {
	texts []string
	// incomplete is set if a part is missing, or is not a string, a number or a boolean.
	incomplete bool
}

// follow collects the values at arg. It includes keys that differ only in letter
// case, because a tool that uses encoding/json would accept those too.
func (r *reading) follow(parent any, arg value.Path) {
	if len(arg) == 0 {
		r.collect(parent)
		return
	}
	if child, found := arg[:1].In(parent); found {
		r.follow(child, arg[1:])
	} else {
		r.incomplete = true
	}
	object, _ := parent.(map[string]any)
	for key, child := range object {
		if key != arg[0] && strings.EqualFold(key, arg[0]) {
			r.follow(child, arg[1:])
		} else if len(arg) > 1 && key == arg.String() {
			r.collect(child)
		}
	}
}

func (r *reading) collect(v any) {
	if list, ok := v.([]any); ok && len(list) > 0 {
		for _, item := range list {
			r.collect(item)
		}
	} else if text, ok := value.Text(v); ok {
		r.texts = append(r.texts, text)
	} else {
		r.incomplete = true
	}
}
