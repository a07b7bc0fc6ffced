package validate

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/spec/expr"
	"github.com/archmax/archmax/internal/spec/logic"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

func conditional(entry workflow.ToolEntry) bool { return entry.When != nil || entry.Ask != nil }

// checkIdleConditions finds the when and ask that another grant of the same tool gets round.
func (c *checker) checkIdleConditions() {
	var prover logic.Prover
	wide := set{}
	for _, s := range c.scopes {
		written, open, limited := s.grants("tools"), set{}, set{}
		for _, entry := range s.AllowTools {
			open[entry.Tool] = open[entry.Tool] || !conditional(entry) && !entry.Guarded() && entry.Connection == ""
			limited[entry.Tool] = limited[entry.Tool] || conditional(entry)
		}
		for i, entry := range s.AllowTools {
			switch {
			case conditional(entry) && open[entry.Tool]:
				written.item(i).Warnf("condition.idle", "%s also grants %s without a condition, and any one grant is enough, so this when or ask never applies. Remove the other grant.", s, quote(entry.Tool))
			case wide[entry.Tool] && open[entry.Tool] && !limited[entry.Tool] && !c.decided(s):
				written.item(i).Warnf("condition.idle", "%s grants %s itself, which replaces the workflow's grant and drops its when or ask. Remove this grant, or write the rule as an invariant.", s, quote(entry.Tool))
			case entry.Ask != nil && s.state != nil && s.state.Automated():
				written.item(i).Warnf("condition.idle", "%s is a %s state, which cannot wait for a person, so each call that ask covers is refused.", s, s.state.Type)
			}
		}
		if checkAskTiers(&prover, s); s.state == nil {
			wide = limited
		}
	}
}

// maxTierSteps bounds the reasoning about all of a workflow's asks.
const maxTierSteps = 1_000_000

// checkAskTiers finds two grants such as "ask finance over 100" and "ask a director over 1000". The second lets 500 run unasked.
func checkAskTiers(prover *logic.Prover, s *scope) {
	asking := map[string][]int{}
	for i, entry := range s.AllowTools {
		if entry.Ask != nil {
			asking[entry.Tool] = append(asking[entry.Tool], i)
		}
	}
	for i, entry := range s.AllowTools {
		for _, j := range asking[entry.Tool] {
			other := s.AllowTools[j]
			if prover.Steps++; entry.Ask == nil || prover.Steps > maxTierSteps {
				break
			}
			asks := logic.All(prover.Hold(entry.When, ""), prover.Apply(entry.Ask.When, ""))
			runs := logic.All(prover.Hold(other.When, ""), logic.Not(prover.Apply(other.Ask.When, "")))
			if i == j || !policy.GrantGlobsWithin(entry, other) || !prover.Possible(asks, runs) {
				continue
			}
			report := s.grants("tools").item(i).Errorf
			if other.When != nil && !other.When.Alike(entry.When) { // they may exclude each other in a way that the prover cannot see
				report = s.grants("tools").item(i).Warnf
			}
			report("ask.bypassed", "%s has another grant of %s, which asks only when %s. Any one grant is enough, so it lets calls run that this one would ask about. "+
				"Move that condition from its ask to its when, and put the grant for the largest calls first.", s, quote(entry.Tool), other.Ask.When)
			break
		}
	}
}

// checkArguments finds the arguments that a grant or a denial reads and its tool does not have. Only the host's own tools are known here.
func (c *checker) checkArguments() {
	known := map[string][]string{}
	for _, tool := range c.host.Tools {
		var schema struct{ Properties map[string]json.RawMessage }
		if len(c.places) > 0 && json.Unmarshal(tool.Parameters, &schema) == nil {
			known[tool.Name] = append(known[tool.Name], slices.Sorted(maps.Keys(schema.Properties))...)
		}
	}
	for _, s := range c.scopes {
		for _, entry := range slices.Concat(s.AllowTools, s.ForbidTools) {
			names := known[entry.Tool]
			for _, e := range expressionsOf(entry) {
				for _, reference := range expr.References(e) {
					if name := reference.Name(); reference.Root == expr.Args && name != "" && names != nil && !slices.Contains(names, name) {
						c.places[e].At(reference).Warnf("condition.argument", "%s has no argument %s. %s", quote(entry.Tool), quote(name), yamldoc.Choices{Got: name, Label: "Arguments", Valid: names})
					}
				}
			}
		}
	}
}
