package validate

import (
	"strings"

	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// Trying every granted path on every denial's globs is the one job here that
// is not linear, so it has a budget, counted in bytes of glob. It lasts for
// about a million pairs.
const (
	maxDenialWork = 64 << 20
	globOverhead  = 48
)

type denialBudget struct {
	spent int
	// costs has, by tool, what it takes to try one path on a scope's denials.
	costs map[*scope]map[string]int
}

// denialOf returns the rule, if any, by which a denial blocks a literal path of a grant.
func (p *pathChecker) denialOf(g grant, arg policy.PathArg, path string) string {
	if !p.affords(g, g.Tool) {
		return ""
	}
	return p.policy.DeniesPath(g.scope.state.Slug, g.tool, arg, path)
}

// readDenialOf is denialOf for the denials of read_file, if the grant's tool reads the path.
func (p *pathChecker) readDenialOf(g grant, arg policy.PathArg, path string) string {
	if g.Tool == workflow.ToolReadFile || !policy.Reads(g.tool, arg) || !p.affords(g, workflow.ToolReadFile) {
		return ""
	}
	return p.policy.DeniesPath(g.scope.state.Slug, policy.Builtin(workflow.ToolReadFile), policy.PathArg{Name: "file_path"}, path)
}

// affords charges the budget for trying one path on a tool's denials, and reports whether there was enough left.
func (p *pathChecker) affords(g grant, tool string) bool {
	b := &p.denials
	if b.spent > maxDenialWork {
		return false
	}
	if b.spent += b.cost(p.scopes[0], tool) + b.cost(g.scope, tool); b.spent > maxDenialWork {
		g.at.Warnf("check.limit", "The workflow has too many paths and denials to compare them all, so tool.denied is not reported for paths from here on. Every denial still applies in a run.")
		return false
	}
	return true
}

func (b *denialBudget) cost(s *scope, tool string) int {
	if b.costs == nil {
		b.costs = map[*scope]map[string]int{}
	}
	if b.costs[s] == nil {
		b.costs[s] = costsOf(s)
	}
	return b.costs[s][tool] + b.costs[s]["*"]
}

func costsOf(s *scope) map[string]int {
	costs := map[string]int{}
	for _, entry := range s.ForbidTools {
		costs[entry.Tool]++
		for _, pattern := range entry.Patterns() {
			// Each comma at most doubles a glob's alternatives, of which it has at most 2^8.
			costs[entry.Tool] += (globOverhead + len(pattern.Source)) << min(8, strings.Count(pattern.Source, ","))
		}
	}
	return costs
}
