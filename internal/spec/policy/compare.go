package policy

import (
	"slices"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// The comparisons in this file say yes only where that can be shown, for every
// value of the variables.

// MaxPairs bounds the comparison of two lists. Past it, an item is within the
// other list only if it is written there alike.
const MaxPairs = 10_000

// GrantsOf returns the entries that decide a tool in a state.
func (p *Policy) GrantsOf(state, tool string) (written []workflow.ToolEntry) {
	for _, e := range p.effective(p.state(state), tool) {
		written = append(written, e.written)
	}
	return written
}

// HookMounts returns the mounts that hooks can reach.
func (p *Policy) HookMounts() []Mount { return p.mountsFor(noState, Hook) }

// GrantWithin reports whether outer allows every call that inner does.
// It knows conditions only if they are written alike; package logic knows more.
func GrantWithin(inner, outer workflow.ToolEntry) bool {
	return GrantGlobsWithin(inner, outer) && (outer.When == nil || inner.When.Alike(outer.When)) &&
		(outer.Ask == nil || askSpelling(inner.Ask) == askSpelling(outer.Ask))
}

// GrantGlobsWithin reports whether outer would allow every call that inner does, if neither had when or ask.
func GrantGlobsWithin(inner, outer workflow.ToolEntry) bool {
	// A connection also chooses the server, so grants on different connections cannot be compared.
	return inner.Tool == outer.Tool && inner.Connection == outer.Connection &&
		guardsWithin(inner, outer, entryKind{tool: inner.Tool}) && unresolvedImplies(outer, inner)
}

// DenialGlobsWithin reports whether outer would block every call that inner does, if neither had when.
func DenialGlobsWithin(inner, outer workflow.ToolEntry) bool {
	sameTool := inner.Tool == outer.Tool
	if !sameTool && (outer.Tool != everyTool || inner.Tool == workflow.ToolAdvance) || outer.Connection != "" && outer.Connection != inner.Connection {
		return false
	}
	return !outer.Guarded() || guardsWithin(inner, outer, entryKind{tool: inner.Tool, denial: true}) && unresolvedImplies(inner, outer) && (sameTool || len(referring(inner)) == 0)
}

func askSpelling(ask *workflow.Ask) string {
	if ask == nil {
		return ""
	}
	return string(value.JSON([]any{ask.When.Sources(), ask.Approvers, ask.Quorum, ask.NotBy, ask.Timeout}))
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

// referring returns the parts of an entry's guards that read a variable.
func referring(e workflow.ToolEntry) (parts set) {
	for _, g := range guardsOf(e) {
		for _, read := range g.references() {
			parts.add(g.key() + "\x00" + read.usedIn)
		}
	}
	return parts
}

// guardsWithin reports whether each of outer's guards follows from one of inner's.
func guardsWithin(inner, outer workflow.ToolEntry, in entryKind) bool {
	byKey := map[string][]guard{}
	for _, g := range guardsOf(inner) {
		byKey[g.key()] = append(byKey[g.key()], g)
	}
	return all(guardsOf(outer), func(wide guard) bool {
		return slices.ContainsFunc(byKey[wide.key()], func(narrow guard) bool { return narrow.within(wide, in) })
	})
}

// Covers reports whether the rule is about every call that another is about, if neither had when.
func (i *Invariant) Covers(other *Invariant) bool {
	if i.Mount != "" || other.Mount != "" {
		return i.Mount == other.Mount
	}
	return (i.Tool == other.Tool || other.name != "" && i.Names(other.name)) &&
		(i.Paths == nil || other.Paths != nil && all(other.paths.globs, func(own string) bool { return slices.Contains(i.paths.globs, own) }))
}
