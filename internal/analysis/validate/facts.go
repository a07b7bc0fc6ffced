package validate

import (
	"iter"
	"slices"

	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// checkFacts finds the tools in from and outdatedBy that are never called, most likely because the name is mistyped.
func (c *checker) checkFacts() {
	if len(c.w.Facts) == 0 || c.doc.Gaps.Tools {
		return
	}
	own := c.w.GrantedTools()
	for _, tool := range c.host.Tools {
		if tool.AlwaysOn {
			own = append(own, tool.Name)
		}
	}
	own = slices.DeleteFunc(own, modelWrites)
	all := c.grantedWithDelegates()
	isOwn, isGranted := setOf(own), setOf(all)
	hooks := slices.ContainsFunc(c.w.States, func(s *workflow.State) bool { return len(s.Before)+len(s.After) > 0 })
	// Both lists keep the written order.
	for i, field := range c.doc.Field(nil, "facts").Entries() {
		fact := c.w.Facts[i]
		for at, tool := range toolsIn(field.Get("from"), fact.From) {
			report := at.Errorf
			if hooks { // a hook needs no grant
				report = at.Warnf
			}
			if modelWrites(tool) {
				at.Errorf("fact.tool", "%s cannot set the fact %s, because a model could write its result. Name the tool of an MCP server or of the host.", quote(tool), quote(fact.Name))
			} else if !isOwn[tool] {
				report("fact.tool", "The fact %s comes from %s, which this workflow does not grant. %s", quote(fact.Name), quote(tool), yamldoc.Choices{Got: tool, Label: "Granted", Valid: own})
			}
		}
		for at, tool := range toolsIn(field.Get("outdatedBy"), fact.OutdatedBy) {
			if isGranted[tool] {
				continue
			}
			// With a mistyped name, conditions would go on trusting an old value.
			if meant := yamldoc.Closest(tool, all); meant != "" && !slices.Contains(fact.OutdatedBy, meant) && !slices.Contains(fact.From, meant) {
				at.Errorf("fact.tool", "The fact %s is outdated by %s, which nothing grants. Did you mean %s?", quote(fact.Name), quote(tool), quote(meant))
			} else {
				at.Warnf("fact.tool", "The fact %s is outdated by %s, which neither this workflow nor its sub-workflows grant.", quote(fact.Name), quote(tool))
			}
		}
	}
}

func modelWrites(tool string) bool {
	_, delegates := workflow.DelegationTarget(tool)
	return delegates || workflow.IsBuiltIn(tool)
}

// toolsIn yields the well-formed names of a list, each with its place.
func toolsIn(list *yamldoc.Field, wellFormed []string) iter.Seq2[*yamldoc.Field, string] {
	known := setOf(wellFormed)
	return func(yield func(*yamldoc.Field, string) bool) {
		for _, item := range list.OneOrMany() {
			if known[item.Node.Text] && !yield(item, item.Node.Text) {
				return
			}
		}
	}
}
