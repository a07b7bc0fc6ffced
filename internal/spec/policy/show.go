package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/spec/expr"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// Offers reports whether a state's model is shown the tool. A guarded tool is.
func (p *Policy) Offers(state string, tool Tool) bool {
	s := p.state(state)
	switch {
	case tool.Name == "eval" || tool.Name == "task" || tool.Name == workflow.ToolAdvance && s.terminal:
		return false
	case !s.controls(tool.Name) && !p.hasEntry(s, tool):
		return false
	}
	return !p.deniesOutright(s, tool) && (!alwaysReads(tool.Name) || !p.readsDenied(s))
}

func (p *Policy) deniesOutright(s *state, tool Tool) bool {
	return p.root.deniesOutright(tool) || s.deniesOutright(tool) ||
		slices.ContainsFunc(p.ancestors, func(a ancestor) bool { return a.deniesOutright(tool) })
}

// Visible returns a function that says which canonical paths a call of ls, glob or grep may show. It hides a path
// that is internal, in a skill or mount out of reach, under a "paths" denial of that tool or of every tool, or
// closed by an invariant. A file's content is shown only if it is Readable too.
func (p *Policy) Visible(call Call) func(path string) bool {
	d := p.located(call)
	closed, hidden := d.hiddenByInvariants()
	closedNow := d.closedByConditions(d.Tool)
	hidden = append(hidden, d.hiddenBy(p.root, 0, d.Variables)...)
	if d.Caller != Hook {
		hidden = append(hidden, d.hiddenBy(d.state.lists, 0, d.Variables)...)
	}
	for below, a := range p.ancestors {
		hidden = append(hidden, d.hiddenBy(a.lists, below+1, a.variables)...)
	}
	return func(path string) bool {
		if skill, ok := p.bundles.at(path); ok && !p.reachesSkill(d.state, d.Caller, skill) {
			return false
		}
		if mount, ok := p.mounts.at(path); ok && (closed[mount.Name] || !p.reachesMount(d.state, d.Caller, mount)) {
			return false
		}
		return !Internal(path) && !hidden.match(path) && !closedNow(path)
	}
}

// hiddenBy returns the "paths" of the denials whose other guards the call meets.
func (d *decision) hiddenBy(l *lists, up int, variables map[string]any) (hidden globList) {
	for e := range l.denials(d.Tool) {
		if !e.hasPaths() {
			continue
		}
		// A condition on the arguments might hold for a call that named the path, so it hides the path too.
		if applies, _ := d.scope(up, nil).mayHold(slices.DeleteFunc(slices.Clone(e.written.When), readsArgs)); !applies {
			continue
		}
		matchers, unresolved := e.resolve(d.Tool, variables)
		if unresolved != nil {
			hidden = append(hidden, "**")
		} else if all(matchers[1:], func(m matcher) bool { return m.denies(&d.Call) }) {
			hidden = append(hidden, pathsOf(matchers)...)
		}
	}
	return hidden
}

// Guards gives the prompt one line for each guarded grant or denial that
// narrows a tool on offer in the state, with its references resolved. An
// ancestor's denials are left out, since they hold its variables.
func (p *Policy) Guards(state string, variables map[string]any) []string {
	s := p.state(state)
	var lines []string
	for _, l := range [...]*lists{s.lists, p.root} {
		for _, e := range l.allow.inOrder {
			if !p.narrows(s, l, e) {
				continue
			}
			if len(e.guards) > 0 {
				lines = append(lines, grantLine(e, variables))
			}
			lines = append(lines, conditionLines(e)...)
		}
	}
	followers := slices.DeleteFunc(slices.Clone(followsReadFile), func(tool string) bool {
		return !p.Offers(state, Builtin(tool)) || !slices.ContainsFunc(p.effective(s, tool), func(e *entry) bool { return p.follows(s, e) })
	})
	if len(followers) > 0 {
		lines = append(lines, strings.Join(followers, ", ")+" can read only the files that read_file can.")
	}
	for _, l := range [...]*lists{p.root, s.lists} {
		for _, e := range l.forbid.inOrder {
			if !e.unguarded() && (e.tool == everyTool || e.closesFiles() && !p.readsDenied(s) || p.Offers(state, Builtin(e.tool))) {
				lines = append(lines, denialLine(e, variables))
			}
		}
	}
	return append(lines, p.invariantLines(state)...)
}

func readsArgs(condition workflow.Condition) bool { return condition.That.Reads(expr.Args) }

// narrows reports whether a grant in the lists l limits its tool in a state.
func (p *Policy) narrows(s *state, l *lists, e *entry) bool {
	replaced := l == p.root && s.allow.byTool[e.tool] != nil
	limits := e.written.Ask != nil || !e.unguarded() && l.allow.open[e.tool] == nil
	return limits && !replaced && !s.controls(e.tool) && p.Offers(s.slug, Builtin(e.tool))
}

func grantLine(e *entry, variables map[string]any) string {
	tool := Builtin(e.tool)
	matchers, unresolved := e.resolve(tool, variables)
	subject := "every path"
	if e.tool == SearchKnowledge {
		subject = "the path of a document that it finds"
	}
	line := fmt.Sprintf("%s is allowed where %s", e.tool, describe(matchers, tool, subject))
	if unresolved != nil {
		line += fmt.Sprintf(", and nowhere while %v", unresolved)
	}
	if isFileTool(e.tool) && !slices.ContainsFunc(tool.Paths, func(arg PathArg) bool { return arg.Access == Search }) {
		line += "; scratchpad/ stays open to it"
	}
	if rule := explain(matchers, explainer.rule); rule != "" {
		line += "; " + rule
	}
	return line + "."
}

func denialLine(e *entry, variables map[string]any) string {
	tool, subject := Builtin(e.tool), e.tool
	if e.tool == everyTool {
		subject = "Every tool"
	}
	matchers, unresolved := e.resolve(tool, variables)
	line := fmt.Sprintf("%s is denied where %s", subject, e.describe(matchers, tool, "any path"))
	if unresolved != nil {
		line += fmt.Sprintf(", and for every value while %v", unresolved)
	}
	if e.closesFiles() {
		line += "; no other tool can read those files either"
	}
	return line + "."
}
