package policy

import (
	"slices"

	"github.com/archmax/archmax/internal/spec/workflow"
)

// An entry grants or denies the calls of a tool that meet all its guards.
type entry struct {
	tool, connection string
	guards           []guard
	written          workflow.ToolEntry
}

func (p *Policy) compile(written workflow.ToolEntry) *entry {
	e := &entry{tool: written.Tool, connection: written.Connection, guards: guardsOf(written), written: written}
	for _, g := range e.pathGuards(Builtin(e.tool)) {
		p.noteSegmentReferences(g)
	}
	return e
}

// reaches reports whether the entry applies to the connection that serves the tool.
func (e *entry) reaches(tool Tool) bool {
	return e.connection == "" || tool.Connection == "" || e.connection == tool.Connection
}

// unguarded reports whether the entry matches every call of its tool.
func (e *entry) unguarded() bool { return len(e.guards) == 0 && len(e.written.When) == 0 }

// conditional reports whether the entry has conditions, or asks a person.
func (e *entry) conditional() bool { return len(e.written.When) > 0 || e.written.Ask != nil }

// resolve returns a matcher for each guard, and an error for the first variable that is unusable.
func (e *entry) resolve(tool Tool, variables map[string]any) (matchers []matcher, unresolved error) {
	matchers = make([]matcher, len(e.guards))
	for i, g := range e.guards {
		var err error
		if matchers[i], err = g.resolve(tool, variables); unresolved == nil {
			unresolved = err
		}
	}
	return matchers, unresolved
}

// admits reports whether a grant's guards match a call. With an unusable variable it matches none.
func (e *entry) admits(call *Call) (bool, error) {
	matchers, unresolved := e.resolve(call.Tool, call.Variables)
	if unresolved != nil {
		return false, unresolved
	}
	return all(matchers, func(m matcher) bool { return m.admits(call) }), nil
}

// denies reports whether a denial's guards match a call. With an unusable variable it
// matches every call of its tool. A denial of every tool then still lets through
// the calls that lack its arguments, or the variable could never be set.
func (e *entry) denies(call *Call, variables map[string]any) (denied bool, unresolved error) {
	matchers, unresolved := e.resolve(call.Tool, variables)
	if unresolved != nil {
		return e.tool != everyTool || all(matchers, func(m matcher) bool { return m.concerns(call) }), unresolved
	}
	return all(matchers, func(m matcher) bool { return m.denies(call) }), nil
}

func all[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}
