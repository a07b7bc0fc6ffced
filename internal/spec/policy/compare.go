package policy

import (
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/glob"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// The comparisons in this file say yes only where that can be shown, for every
// value of the variables.

// MaxPairs bounds the comparison of two lists. Past it, an item is within the
// other list only if it is written there alike.
const MaxPairs = 10_000

// GrantsOf gives the entries that decide a tool in a state.
func (p *Policy) GrantsOf(state, tool string) (written []workflow.ToolEntry) {
	for _, e := range p.effective(p.state(state), tool) {
		written = append(written, e.written)
	}
	return written
}

// HookMounts is Mounts on a hook's authority.
func (p *Policy) HookMounts() []Mount { return p.mountsFor(noState, Hook) }

// GrantWithin reports whether outer allows every call that inner does.
func GrantWithin(inner, outer workflow.ToolEntry) bool {
	// The connection also chooses the server, so no two are comparable.
	return inner.Tool == outer.Tool && inner.Connection == outer.Connection &&
		guardsWithin(inner, outer, pattern.commandWithin) && unresolvedImplies(outer, inner)
}

// DenialWithin reports whether outer blocks every call that inner does.
func DenialWithin(inner, outer workflow.ToolEntry) bool {
	sameTool := inner.Tool == outer.Tool
	if !sameTool && (outer.Tool != everyTool || inner.Tool == workflow.ToolAdvance) || outer.Connection != "" && outer.Connection != inner.Connection {
		return false
	}
	// A negated pattern is tried on a whole shell line, and any other on each of its commands.
	notNegated := func(_, wide pattern) bool { return !strings.HasPrefix(wide.Source, "!") }
	return !outer.Guarded() || guardsWithin(inner, outer, notNegated) && unresolvedImplies(inner, outer) && (sameTool || len(referring(inner)) == 0)
}

// unresolvedImplies reports whether b has an unresolved reference whenever a
// has. One such reference closes a whole grant, and makes a denial match all.
func unresolvedImplies(a, b workflow.ToolEntry) bool {
	inB := referring(b)
	for place := range referring(a) {
		if !inB[place] {
			return false
		}
	}
	return true
}

// referring gives each pattern that holds a reference, behind its argument's name.
func referring(e workflow.ToolEntry) (places set) {
	for _, g := range guardsOf(e) {
		for _, p := range g.patterns {
			if len(p.references) > 0 {
				places.add(g.key() + "\x00" + p.Source)
			}
		}
	}
	return places
}

// guardsWithin also asks forCommands about two patterns that can meet a shell line.
func guardsWithin(inner, outer workflow.ToolEntry, forCommands func(narrow, wide pattern) bool) bool {
	byArg := map[string]guard{}
	for _, g := range guardsOf(inner) {
		byArg[g.key()] = g
	}
	return all(guardsOf(outer), func(wide guard) bool {
		narrow, guarded := byArg[wide.key()]
		onShell := (inner.Tool == shellTool || inner.Tool == everyTool) && wide.forCommand(shellTool)
		return guarded && narrow.within(wide, func(narrow, wide pattern) bool { return !onShell || forCommands(narrow, wide) })
	})
}

func (g guard) key() string {
	if g.arg == nil {
		return ""
	}
	return "." + g.arg.String()
}

func (g guard) within(outer guard, also func(narrow, wide pattern) bool) bool {
	var alike set
	for _, wide := range outer.patterns {
		alike.add(wide.Source)
	}
	return all(g.patterns, func(narrow pattern) bool {
		return alike[narrow.Source] || len(g.patterns)*len(outer.patterns) <= MaxPairs && slices.ContainsFunc(outer.patterns, func(wide pattern) bool {
			// Whether a named argument is a path is for the host to say, so both readings must hold.
			return narrow.within(wide, true) && (g.arg == nil || narrow.within(wide, false)) && also(narrow, wide)
		})
	})
}

func (p pattern) within(outer pattern, forPath bool) bool {
	if len(outer.references) > 0 {
		return false
	}
	narrow, wide := p.outline(forPath), outer.outline(forPath)
	start, whole := glob.Literal(narrow)
	if whole {
		return glob.Match(wide, start)
	}
	if len(p.references) > 0 && start == "" {
		return false // it may come to be "", which no wildcard matches
	}
	switch stem, _ := glob.Literal(wide); strings.TrimPrefix(wide, glob.Escape(stem)) {
	case "**":
		return stem == "" || strings.HasSuffix(stem, "/") && strings.HasPrefix(start, stem)
	case "*":
		rest, extends := strings.CutPrefix(narrow, glob.Escape(stem))
		return extends && !strings.ContainsAny(rest, "/[!{") && !strings.Contains(rest, "**")
	}
	return false
}

// Covers reports whether the rule is about every call that another is about.
func (i *Invariant) Covers(other *Invariant) bool {
	if i.Mount != "" || other.Mount != "" {
		return i.Mount == other.Mount
	}
	return (i.Tool == other.Tool || other.name != "" && i.Names(other.name)) &&
		(i.Paths == nil || other.Paths != nil && all(other.paths.globs, func(own string) bool { return slices.Contains(i.paths.globs, own) }))
}
