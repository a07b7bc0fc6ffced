package policy

import (
	"slices"
)

// The search of a kit's documents names no path, so a grant's "paths" limits what it finds.
const (
	SearchKnowledge = "search_knowledge"
	KnowledgeMount  = "knowledge"
)

// grantedToFind returns a function that says which documents the grants let a search find.
func (d *decision) grantedToFind() func(path string) bool {
	var limits []func(path string) bool
	for _, e := range d.policy.effective(d.state, SearchKnowledge) {
		if admitted, _, _ := d.admittedBy(e, ""); !admitted {
			continue
		}
		switch matchers, _ := e.resolve(d.Tool, d.Variables); {
		case e.guardsOwnReads():
			limits = append(limits, pathsOf(matchers).match)
		case d.policy.follows(d.state, e):
			limits = append(limits, d.grantedToReadFile())
		default:
			return nil
		}
	}
	if limits == nil {
		return nil // the host has allowed the call without a grant
	}
	return func(path string) bool {
		return slices.ContainsFunc(limits, func(allows func(string) bool) bool { return allows(path) })
	}
}

// MayFindKnowledge reports whether a state's grants might let its search find a document.
func (p *Policy) MayFindKnowledge(state string) bool {
	s := p.state(state)
	reaches := func(e *entry) bool {
		return !e.keepsOut(filePathArg, func(named string) bool { return !disjoint(named, KnowledgeMount+"/**") })
	}
	return slices.ContainsFunc(p.effective(s, SearchKnowledge), func(e *entry) bool {
		if p.follows(s, e) {
			return slices.ContainsFunc(p.narrowReadGrants(s), reaches)
		}
		return reaches(e)
	})
}
