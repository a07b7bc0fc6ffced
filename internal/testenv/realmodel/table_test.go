//go:build models

package realmodel

import (
	"fmt"
	"strings"
)

func sum(counts []count) (total count) {
	for _, c := range counts {
		total = count{total.Input + c.Input, total.Cached + c.Cached, total.Output + c.Output}
	}
	return total
}

// table gives the results in Markdown, with the held-out cases apart.
func table(results map[example][]result) string {
	lines := []string{"| Case | Runs passed | Checks passed | Requests | Input | Output | Cached |", "|---|--:|--:|--:|--:|--:|--:|"}
	for _, heldOut := range []bool{false, true} {
		var group []result
		for _, e := range examples {
			if e.heldOut == heldOut && len(results[e]) > 0 {
				lines, group = append(lines, row("`"+e.name()+"`", results[e])), append(group, results[e]...)
			}
		}
		if len(group) > 0 {
			lines = append(lines, row(map[bool]string{false: "**Used in tuning**", true: "**Held out**"}[heldOut], group))
		}
	}
	return strings.Join(lines, "\n")
}

// row gives requests and tokens as the mean of a run. The cached share is of first runs
// alone, because a later run finds the earlier ones' prompts in the cache.
func row(name string, results []result) string {
	var passed, checksPassed, checks int
	var all, first []count
	for _, res := range results {
		if res.Passed {
			passed++
		}
		if res.Seed == 1 {
			first = append(first, res.Requests...)
		}
		checksPassed, checks, all = checksPassed+res.ChecksPassed, checks+res.Checks, append(all, res.Requests...)
	}
	runs, total, cold := len(results), sum(all), sum(first)
	return fmt.Sprintf("| %s | %d of %d | %d of %d | %.1f | %d | %d | %.0f%% |", name, passed, runs, checksPassed, checks,
		float64(len(all))/float64(runs), total.Input/runs, total.Output/runs, 100*float64(cold.Cached)/float64(cold.Input))
}
