package workflow

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
)

const maxLabel = 80

// shapes returns the brackets of a node for each type of state.
var shapes = map[StateType][2]string{Agent: {"[", "]"}, Human: {"[/", "/]"}, Grader: {"{{", "}}"}, Code: {"[[", "]]"}}

// Mermaid draws the workflow as a Mermaid flowchart. Triggers are flags, each
// type of state has its shape, terminal states have a thick border, and
// timeouts and on_error routes are dotted.
func Mermaid(w *Workflow) string {
	var out strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&out, "  "+format+"\n", args...) }
	out.WriteString("flowchart TD\n")
	// Slugs make poor ids: "end" is a keyword.
	ids := make(map[string]string, len(w.States))
	for i, state := range w.States {
		ids[state.Slug] = fmt.Sprint("s", i)
		text := label(cmp.Or(state.Title, state.Slug))
		if state.Type != Agent {
			text += "<br>(" + string(state.Type) + ")"
		}
		line(`s%d%s"%s"%s`, i, shapes[state.Type][0], text, shapes[state.Type][1])
	}
	for i, trigger := range w.Triggers {
		line(`t%d>"%s"] ==> %s`, i, label(trigger.ID), ids[trigger.State])
	}
	for i, state := range w.States {
		for _, transition := range state.Transitions {
			var lines []string
			if transition.Description != "" {
				lines = append(lines, label(transition.Description))
			}
			if when := transition.When(); when != nil {
				lines = append(lines, label("when "+when.String()))
			}
			if lines == nil {
				line("s%d --> %s", i, ids[transition.To])
			} else {
				line(`s%d -->|"%s"| %s`, i, strings.Join(lines, "<br>"), ids[transition.To])
			}
		}
		if state.OnError != "" {
			line(`s%d -.->|"on error"| %s`, i, ids[state.OnError])
		}
		if state.Timeout.To != "" {
			line(`s%d -.->|"after %s"| %s`, i, label(FormatDuration(state.Timeout.After)), ids[state.Timeout.To])
		}
		if state.Terminal() {
			line("style s%d stroke-width:4px", i)
		}
	}
	return out.String()
}

// label returns text on one short line, with every character that Mermaid, its
// Markdown or HTML could act on written as an entity code.
func label(text string) string {
	var out strings.Builder
	afterLetter := false
	for i, r := range []rune(strings.Join(strings.Fields(text), " ")) {
		if i == maxLabel {
			out.WriteString("…")
			break
		}
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" ,?'", r) || afterLetter && (r == '-' || r == '.') {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "#%d;", r)
		}
		afterLetter = unicode.IsLetter(r)
	}
	// Mermaid takes any line that holds "direction LR" for that statement, quoted or not.
	return cmp.Or(strings.ReplaceAll(out.String(), "direction ", "direction#32;"), "#32;")
}
