package release

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/runtime/engine"
)

func counterexamples(t *testing.T, proof Proof) string {
	t.Helper()
	var paths []string
	for _, finding := range proof.Invariants {
		if !finding.Holds {
			paths = append(paths, finding.Counterexample.Text)
		}
	}
	if proof.Diagnostics != nil || proof.Holds != (paths == nil) {
		t.Errorf("the proof is at odds with its findings: %+v", proof)
	}
	return strings.Join(paths, "; ")
}

func TestVerify(t *testing.T) {
	const grandchild = "workflows/deep/workflow.yaml"
	delegatesOn := []string{
		childSpec, "[grep]", "[archmax_workflow_deep]",
		grandchild, "", "states: { dig: { triggers: { manual: }, tools: { allow: [crm__delete_all, archmax_workflow_payouts] } } }",
	}
	onPaths := func(grant string) []string {
		return []string{rules, "", "- { tool: '*_file', paths: orders/**, onlyIn: pay }", spec, "[read_file]", "[" + grant + "]", childSpec, "[grep]", "[ls]"}
	}
	for name, c := range map[string]struct {
		edits []string
		want  string
	}{
		"as written":             {},
		"a looser guard":         {looserGuard, ""},
		"the approval removed":   {withoutApproval, "manual → intake → pay: bank__transfer"},
		"an on_error route":      {errorRoute, "manual → intake → (on_error) pay: bank__transfer"},
		"granted in a child":     {childGranted, "manual → intake → (workflow lookup) search: bank__transfer"},
		"a second trigger":       {[]string{spec, "instructions: Pay.\n", "triggers: { hurry: }\n"}, "hurry → pay: bank__transfer"},
		"rejected, yet paid":     {[]string{spec, "Say so.", "Say so., transitions: [{ to: pay }]"}, "manual → intake → treasurer → (reject) closed → pay: bank__transfer"},
		"the person replaced":    {[]string{spec, "type: human", "type: agent"}, "manual → intake → treasurer → pay: bank__transfer"},
		"granted to every state": {[]string{spec, "[read_file]", "[crm__delete_user]"}, "manual → intake: crm__delete_user"},
		"a guarded denial":       {[]string{spec, "[read_file]", "[crm__delete], forbid_always: [{ tool: '*', args: { id: '*' } }]"}, "manual → intake: crm__delete"},
		"a whole denial":         {[]string{spec, "[read_file]", "[crm__delete], forbid_always: [crm__delete]"}, ""},
		"one connection denied":  {[]string{spec, "[read_file]", "[crm__delete], forbid_always: [{ tool: crm__delete, connection: eu }]"}, "manual → intake: crm__delete"},
		"an unreachable state":   {[]string{spec, "  closed:", "  lost: { tools: { allow: [bank__transfer] } }\n  closed:"}, ""},
		"a mount elsewhere":      {[]string{spec, "Say so.", "Say so., mounts: { allow: [payroll] }"}, "manual → intake → treasurer → (reject) closed: the mount payroll"},
		"a child's mount":        {[]string{childSpec, "tools:", "mounts: { allow_always: [payroll] }\ntools:"}, "manual → intake → (workflow lookup) search: the mount payroll"},
		"a child after approval": {slices.Concat(childGranted, []string{spec, "[archmax_workflow_lookup]", "[]", spec, "[{ tool: bank", "[archmax_workflow_lookup, { tool: bank"}), ""},
		"a grandchild":           {delegatesOn, "manual → intake → (workflow lookup) search → (workflow deep) dig: crm__delete_all"},
		"denied on the way":      {append(slices.Clone(delegatesOn), childSpec, "deep]", "deep], forbid_always: [crm__delete_all]"), ""},
		"a control tool":         {[]string{rules, "", "- { tool: archmax_reset, never: true }"}, "manual → intake: archmax_reset"},
		"no wildcard control":    {[]string{rules, "", "- { tool: 'archmax_r*', never: true }"}, ""},
		"paths, unguarded":       {onPaths("write_file"), "manual → intake: write_file"},
		"paths, elsewhere":       {onPaths("{ tool: write_file, paths: [notes/**, memo.md, 'out/${{id}}.txt'] }"), ""},
		"paths, by a variable":   {onPaths("{ tool: write_file, paths: '${{dir}}/a.txt' }"), "manual → intake: write_file"},
		"paths, one of two":      {onPaths("{ tool: copy_file, args: { source: notes/** } }"), "manual → intake: copy_file"},
		"paths, by a search":     {onPaths("grep"), "manual → intake: grep"},
		"paths, in a folder":     {append(onPaths("{ tool: grep, paths: data }"), rules, "orders/**", "data/orders/**"), "manual → intake: grep"},
		"paths, another folder":  {onPaths("{ tool: grep, paths: notes/** }"), ""},
		"paths, as read_file":    {onPaths("{ tool: read_file, paths: notes/** }, grep, archmax_run"), ""},
		"paths, the scratchpad":  {append(onPaths("{ tool: write_file, paths: a }"), rules, "orders/**", "scratchpad/x"), "manual → intake: write_file"},
	} {
		t.Run(name, func(t *testing.T) {
			same(t, counterexamples(t, must(Verify(treasury.with(t, c.edits...).fs(), "payouts", nil, Host{}))), c.want)
		})
	}
}

func TestACounterexampleNamesEachStepForAGraph(t *testing.T) {
	proof := must(Verify(treasury.with(t, childGranted...).fs(), "payouts", nil, Host{}))
	same(t, proof.Invariants[0].Counterexample.Steps, []PathStep{{"payouts", "intake", ViaTrigger, "manual"}, {"lookup", "search", ViaDelegation, ""}})
}

func TestTheHostsToolsCount(t *testing.T) {
	proof := must(Verify(treasury.fs(), "payouts", nil, Host{Tools: []engine.Tool{{Name: "crm__delete", AlwaysOn: true}}}))
	same(t, counterexamples(t, proof), "manual → intake: crm__delete")
}

func TestARuleThatNothingReachesIsPointedOut(t *testing.T) {
	finding := must(Verify(treasury.with(t, rules, "bank__transfer", "bank_transfer").fs(), "payouts", nil, Host{})).Invariants[0]
	same(t, fmt.Sprint(finding.Holds, " ", finding.Note), "true No path reaches it at all, so check its name.")
}

func TestTheCurrentVersionsRulesHoldForACandidateThatDropsThem(t *testing.T) {
	candidate := treasury.with(t, append(slices.Clone(errorRoute), rules, "", "")...).fs()
	same(t, must(VerifyAll(candidate, nil, Host{})), []Proof{})
	proofs := must(VerifyAll(candidate, treasury.fs(), Host{}))
	same(t, len(proofs), 1)
	same(t, counterexamples(t, proofs[0]), "manual → intake → (on_error) pay: bank__transfer")
	same(t, proofs[0].Invariants[0].Inherited, true)
	same(t, len(must(Verify(treasury.fs(), "payouts", treasury.fs(), Host{})).Invariants), 3)
}

func TestATreeThatWouldTakeTooLongIsRefused(t *testing.T) {
	var grants, states strings.Builder
	for i := range 2500 {
		fmt.Fprintf(&grants, "t%d, ", i)
		fmt.Fprintf(&states, "  s%d: { on_error: s%d }\n", i+1, i)
	}
	huge := files{
		spec:  "tools: { allow_always: [" + grants.String() + "] }\nstates:\n  s0: { triggers: { manual: }, on_error: s2500 }\n" + states.String(),
		rules: "- { tool: pay, never: true, paths: [" + strings.Repeat("a, ", 200) + "] }",
	}.fs()
	_, errVerify := Verify(huge, "payouts", nil, Host{})
	_, errCompare := Compare(huge, huge, Host{})
	same(t, []error{errVerify, errCompare}, []error{ErrTooLarge, ErrTooLarge})
}

func TestNothingIsProvedOfAWorkflowThatDoesNotLoad(t *testing.T) {
	proof := must(VerifyAll(treasury.with(t, rules, "", "- { tool: a, nevr: true }").fs(), nil, Host{}))[0]
	same(t, fmt.Sprint(proof.Holds, " ", proof.Diagnostics[0].Place()), "false "+rules+":1:14")
}
