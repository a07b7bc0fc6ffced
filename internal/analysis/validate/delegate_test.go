package validate

import (
	"fmt"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/spec/workflow"
)

func delegateTo(targets ...string) string {
	var tools []string
	for _, target := range targets {
		tools = append(tools, workflow.DelegationPrefix+target)
	}
	return allow(strings.Join(tools, ", "))
}

// callers takes lines of a slug and the slugs that it calls.
func callers(lines ...string) files {
	all := files{}
	for _, line := range lines {
		slugs := strings.Fields(line)
		all[workflow.File(slugs[0], workflow.SpecFile)] = "states: { a: { triggers: { manual: }, " + delegateTo(slugs[1:]...) + " } }"
	}
	return all
}

func TestDelegations(t *testing.T) {
	const target, chain = "E delegate.target states", "E delegate.chain states"
	press := func(text string) files { return files{"workflows/press/workflow.yaml": text} }
	for _, c := range []struct {
		example
		says string
	}{
		{example{a: delegateTo("press"), files: callers("press")}, ""},
		{example{a: delegateTo("pres"), b: delegateTo("pres"), files: callers("press"), want: target}, "Did you mean 'press'?"},
		{example{root: allowAlways("archmax_workflow_cider_press"), files: callers("cider-press"), want: target}, "not a slug"},
		{example{a: delegateTo("press"), files: press("states: ["), want: target}, "does not load"},
		{example{a: delegateTo("press"), files: press("states: { a: { triggers: { nightly: } } }"), want: target}, "no manual trigger"},
		{example{a: delegateTo("press", "sort"), files: callers("press vat", "sort vat"), want: target}, "'press' delegates to 'vat'"},
		{example{a: delegateTo("press"), files: press("states: { a: { triggers: { manual: } }, unreached: { " + delegateTo("vat") + " } }")}, ""},
		{example{a: delegateTo("press"), files: press("disabled: true\nstates: { a: { triggers: { manual: } } }"), want: "W delegate.disabled states"}, "'press'"},

		{example{a: delegateTo("orchard"), want: chain}, "'orchard' → 'orchard'."},
		{example{a: delegateTo("p", "q"), files: callers("p q", "q p"), want: chain}, ": 'p' → 'q' → 'p'."},
		{example{a: delegateTo("p"), files: callers("p q", "q r", "r s", "s orchard"), want: chain}, "cycle"},
		{example{a: delegateTo("p", "r"), files: callers("p q r", "q r", "r")}, ""},
		{example{a: delegateTo("q", "p"), files: callers("p s q", "q r", "r s", "s"), want: chain}, "'orchard' → 'p' → 'q' → 'r' → 's'."},
	} {
		runExamples(t, []example{c.example})
		for _, d := range c.validate(t).Diagnostics {
			contains(t, d.Message, c.says)
		}
	}
}

// With 2^60 chains, this ends only if each workflow is walked once.
func TestSharedSubWorkflowsAreWalkedOnce(t *testing.T) {
	lines := []string{"l60", "r60"}
	for level := range 60 {
		lines = append(lines, fmt.Sprintf("l%d l%d r%[2]d", level, level+1), fmt.Sprintf("r%d l%d r%[2]d", level, level+1))
	}
	runExamples(t, []example{{a: delegateTo("l0"), files: callers(lines...), want: "E delegate.chain states"}})
}
