package policy

import (
	"path"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/glob"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// An entry grants or denies the calls of a tool that meet all its guards.
type entry struct {
	tool, connection string
	guards           []guard
	written          workflow.ToolEntry
}

// A guard wants an argument to match one of its patterns. Without an argument
// it is the entry's "paths", which looks at every path argument.
type guard struct {
	arg      value.Path
	patterns []pattern
}

// A test is a guard with its references resolved.
type test struct {
	arg     value.Path
	forPath bool
	globs   []string
	// commands is set if the argument is a shell line. It has the globs with their values marked.
	commands []string
}

func (p *Policy) compile(written workflow.ToolEntry) *entry {
	e := &entry{tool: written.Tool, connection: written.Connection, guards: guardsOf(written), written: written}
	for _, g := range e.guards {
		if g.forPath(Builtin(e.tool)) {
			p.noteSegmentReferences(g)
		}
	}
	return e
}

func guardsOf(written workflow.ToolEntry) (guards []guard) {
	if len(written.Paths) > 0 {
		guards = append(guards, guard{patterns: newPatterns(written.Paths)})
	}
	for _, arg := range written.Args {
		guards = append(guards, guard{arg: strings.Split(arg.Name, "."), patterns: newPatterns(arg.Globs)})
	}
	return guards
}

func newPatterns(written []workflow.Pattern) []pattern {
	patterns := make([]pattern, len(written))
	for i := range written {
		patterns[i] = newPattern(written[i])
	}
	return patterns
}

func (p *Policy) noteSegmentReferences(g guard) {
	for _, pattern := range g.patterns {
		for _, r := range pattern.references {
			if r.fillsSegments {
				p.segmentReferences[r.path[0]] = append(p.segmentReferences[r.path[0]], r)
			}
		}
	}
}

func (g guard) forPath(tool Tool) bool { return g.arg == nil || tool.guardsAsPath(g.arg.String()) }

// reaches reports whether the entry's connection lets it speak of the tool.
func (e *entry) reaches(tool Tool) bool {
	return e.connection == "" || tool.Connection == "" || e.connection == tool.Connection
}

func (e *entry) unguarded() bool { return len(e.guards) == 0 }

// resolve gives a test for each guard, and the first reference that did not
// resolve. Its glob then stands as it was written.
func (e *entry) resolve(tool Tool, variables map[string]any) (tests []test, unresolved error) {
	tests = make([]test, len(e.guards))
	for i, g := range e.guards {
		t := test{arg: g.arg, forPath: g.forPath(tool), globs: make([]string, len(g.patterns))}
		for j, pattern := range g.patterns {
			var err error
			if t.globs[j], err = pattern.resolve(variables, t.forPath); err != nil {
				t.globs[j] = pattern.Source
				if unresolved == nil {
					unresolved = err
				}
			}
			if g.forCommand(tool.Name) {
				t.commands = append(t.commands, pattern.resolveCommand(variables))
			}
		}
		tests[i] = t
	}
	return tests, unresolved
}

// admits reports whether a grant matches a call. With an unresolved reference
// it matches none.
func (e *entry) admits(call *Call) (bool, error) {
	tests, unresolved := e.resolve(call.Tool, call.Variables)
	if unresolved != nil {
		return false, unresolved
	}
	for _, t := range tests {
		if t.limitsResults(call.Tool) {
			continue
		}
		if found := t.read(call); found.incomplete || !all(found.texts, t.admits) {
			return false, nil
		}
	}
	return true, nil
}

// denies reports whether a denial matches a call. With an unresolved reference
// it matches every call of its tool. A denial of every tool then spares the
// calls that lack its arguments, or the variable could never be set.
func (e *entry) denies(call *Call, variables map[string]any) (denied bool, unresolved error) {
	tests, unresolved := e.resolve(call.Tool, variables)
	if unresolved != nil {
		return e.tool != everyTool || all(tests, func(t test) bool { return len(t.read(call).texts) > 0 }), unresolved
	}
	return all(tests, func(t test) bool { return t.deniesAny(call) }), nil
}

func (t test) matches(text string) bool {
	return slices.ContainsFunc(t.globs, func(pattern string) bool { return glob.Match(pattern, text) })
}

func (t test) admits(text string) bool {
	if t.commands != nil {
		return slices.ContainsFunc(t.commands, func(pattern string) bool { return admitsCommand(pattern, text) })
	}
	if !t.forPath {
		return t.matches(text)
	}
	canonical, err := Canonical(text)
	return err == nil && t.matches(canonical)
}

// deniesAny also reads an argument that is not declared a path as one, since
// the tool may.
func (t test) deniesAny(call *Call) bool {
	return slices.ContainsFunc(t.read(call).texts, func(text string) bool {
		if t.commands != nil {
			return slices.ContainsFunc(t.commands, func(pattern string) bool { return deniesCommand(pattern, text) })
		}
		rooted := path.Clean("/" + text)
		if t.forPath {
			return t.matches(rooted[1:])
		}
		return t.matches(text) || rooted != "/" && (t.matches(rooted[1:]) || text[0] == '/' && t.matches(rooted))
	})
}

func (t test) read(call *Call) (found reading) {
	if t.arg != nil {
		found.follow(call.Args, t.arg)
		return found
	}
	for _, arg := range GuardedPaths(call.Tool) {
		found.follow(call.Args, value.Path{arg.Name})
	}
	return found
}

// A reading is what a call gives for a guarded argument.
type reading struct {
	texts []string
	// incomplete is set if a part is missing or is nothing that a glob can match.
	incomplete bool
}

// follow also collects what lies under keys that a tool might take for the
// guarded one: encoding/json, for one, ignores letter case.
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

func all[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}
