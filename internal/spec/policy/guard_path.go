package policy

import (
	"path"
	"slices"
)

// A pathMatcher matches an argument as a path in the workspace, however the path is spelled.
type pathMatcher struct{ textMatcher }

func (m pathMatcher) admits(call *Call) bool {
	if m.arg == nil && call.Tool.Name == SearchKnowledge && len(call.Tool.Paths) == 0 {
		return true // this search names no path, so "paths" limits what it finds instead
	}
	return m.allTexts(call, func(text string) bool {
		canonical, err := Canonical(text)
		return err == nil && m.globs.match(canonical)
	})
}

func (m pathMatcher) denies(call *Call) bool {
	return m.anyText(call, func(text string) bool { return m.globs.match(path.Clean("/" + text)[1:]) })
}

// The rules about files ask which paths an entry can reach. Only globs on a path
// answer that, so a guard of another kind counts as leaving every path open.

func (g globGuard) forPath(tool Tool) bool { return g.arg == nil || tool.guardsAsPath(g.arg.String()) }

// pathGuards returns the entry's guards on the tool's path arguments.
func (e *entry) pathGuards(tool Tool) (guards []globGuard) {
	for _, g := range e.guards {
		if globs, ok := g.(globGuard); ok && globs.forPath(tool) {
			guards = append(guards, globs)
		}
	}
	return guards
}

// guardsPath reports whether the entry says which paths an argument may hold.
func (e *entry) guardsPath(arg string) bool {
	return e.keepsOut(arg, func(string) bool { return false })
}

// keepsOut reports whether one of the entry's guards keeps a path argument out of some
// place. mayReach says whether a glob might match a path in that place.
func (e *entry) keepsOut(arg string, mayReach func(glob string) bool) bool {
	return slices.ContainsFunc(e.guards, func(g guard) bool {
		globs, ok := g.(globGuard)
		return ok && (globs.arg == nil || globs.arg.String() == arg) &&
			all(globs.patterns, func(p pattern) bool { return !mayReach(p.outline(true)) })
	})
}

// hasPaths reports whether the entry has a "paths" guard.
func (e *entry) hasPaths() bool { return len(e.written.Paths) > 0 }

// pathsOf returns the globs of "paths", given the matchers of an entry that has it.
func pathsOf(matchers []matcher) globList { return matchers[0].(pathMatcher).globs }

// matchPath reports whether a canonical path meets all the matchers that are about a path.
func matchPath(matchers []matcher, canonical string) bool {
	return all(matchers, func(m matcher) bool {
		paths, ok := m.(pathMatcher)
		return !ok || paths.globs.match(canonical)
	})
}

func (p *Policy) noteSegmentReferences(g globGuard) {
	for _, pattern := range g.patterns {
		for _, r := range pattern.references {
			if r.fillsSegments {
				p.segmentReferences[r.path[0]] = append(p.segmentReferences[r.path[0]], r)
			}
		}
	}
}
