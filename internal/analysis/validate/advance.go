package validate

import (
	"slices"

	"github.com/archmax/archmax/internal/base/glob"
	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// advances reports whether archmax_advance is how the state is left.
func advances(state *workflow.State) bool { return !state.Terminal() && state.Type != workflow.Human }

func (c *checker) checkAdvance() {
	slugs := make([]string, len(c.w.States))
	for i, state := range c.w.States {
		slugs[i] = state.Slug
	}
	for _, s := range c.scopes {
		c.checkAdvanceDenial(s)
		c.checkAdvanceTargets(s, slugs)
	}
}

func (c *checker) checkAdvanceDenial(s *scope) {
	covered := c.w.States
	if s.state != nil {
		covered = []*workflow.State{s.state}
	}
	denial := slices.IndexFunc(s.ForbidTools, func(e workflow.ToolEntry) bool {
		return e.Tool == workflow.ToolAdvance && !e.Guarded() && e.When == nil
	})
	if stuck := slices.IndexFunc(covered, advances); denial >= 0 && stuck >= 0 {
		s.denials("tools").item(denial).Errorf("tool.advance-denied", "%s forbids %s, so state %s can take none of its transitions. Remove the denial, or guard it with args: { to: … }.",
			s, workflow.ToolAdvance, quote(covered[stuck].Slug))
	}
}

func (c *checker) checkAdvanceTargets(s *scope, slugs []string) {
	written, transitions := s.grants("tools"), s.list("transitions")
	edges, seen := set{}, set{}
	if s.state != nil {
		for _, transition := range s.state.Transitions {
			edges.add(transition.To)
		}
	}
	for i, entry := range s.AllowTools {
		for _, target := range advanceTargets(entry) {
			switch {
			case edges[target] || !seen.add(target):
			case c.w.State(target) == nil:
				written.item(i).Warnf("tool.advance-target", "%s allows an advance to %s, which is not a state. %s",
					s, quote(target), yamldoc.Choices{Got: target, Label: "States", Valid: slugs})
			case s.state != nil && !c.doc.Gaps.Routes:
				transitions.Warnf("tool.advance-target", "%s allows an advance to %s, but has no transition there, and a grant makes none.", s, quote(target))
			}
		}
	}
}

// advanceTargets returns the states that a grant of archmax_advance spells out.
func advanceTargets(entry workflow.ToolEntry) (targets []string) {
	for _, arg := range entry.Args {
		if entry.Tool != workflow.ToolAdvance || arg.Name != "to" {
			continue
		}
		for _, pattern := range arg.Globs {
			if target, whole := glob.Literal(shapeOf(pattern)); whole {
				targets = append(targets, target)
			}
		}
	}
	return targets
}
