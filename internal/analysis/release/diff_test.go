package release

import (
	"fmt"
	"strings"
	"testing"
)

// summary has each change as its direction's sign, its place and its kind.
func summary(diff PermissionDiff) string {
	var lines []string
	for _, c := range diff.Changes {
		sign := map[string]string{Widened: "+", Narrowed: "-", Changed: "~"}[c.Direction]
		lines = append(lines, sign+strings.TrimLeft(strings.TrimPrefix(c.Workflow+"/"+c.State, "payouts")+" "+c.Kind, "/ "))
	}
	return strings.Join(lines, ", ")
}

func TestTheDangerousEditsAreNamed(t *testing.T) {
	for _, c := range []struct{ edits, want []string }{
		{withoutApproval, []string{
			"intake: There is a new transition to 'pay'.",
			"pay: A path now reaches bank__transfer without the human state 'treasurer'. manual → intake → pay: bank__transfer",
			"treasurer: The human state is removed, and its check with it.",
		}},
		{errorRoute, []string{
			"intake: There is a new on_error route to 'pay'.",
			"pay: A path now reaches bank__transfer without the human state 'treasurer'. manual → intake → (on_error) pay: bank__transfer",
		}},
		{looserGuard, []string{"pay: The state may call bank__transfer where account is '*'; before, where account is 'GB*'."}},
		{childGranted, []string{
			"search: The state may now call bank__transfer.",
			"intake: A path now reaches bank__transfer without the human state 'treasurer'. manual → intake → (workflow lookup) search: bank__transfer",
		}},
		{[]string{spec, "Say so.", "Say so., transitions: [{ to: pay }]"}, []string{
			"pay: A path now reaches bank__transfer without a person's 'approve' at 'treasurer'. manual → intake → treasurer → (reject) closed → pay: bank__transfer",
			"closed: There is a new transition to 'pay'.",
		}},
	} {
		diff := must(Compare(treasury.fs(), treasury.with(t, c.edits...).fs(), Host{}))
		var got []string
		for _, change := range diff.Changes {
			if text := change.State + ": " + change.Message; change.Path != nil {
				got = append(got, text+" "+change.Path.Text)
			} else if change.Direction == Widened {
				got = append(got, text)
			}
		}
		same(t, got, c.want)
		same(t, diff.Widens, true)
	}
}

func TestEachKindOfChangeInBothDirections(t *testing.T) {
	const (
		bank  = ".archmax/connections/bank.yml"
		mount = ".archmax/mounts/payroll.yml"
	)
	closed := func(keys string) []string { return []string{spec, "Say so.", "Say so., " + keys} }
	root := func(keys string) []string { return []string{spec, "states:", keys + "\nstates:"} }
	for _, c := range []struct {
		edits         []string
		forward, back string
	}{
		{nil, "", ""},
		{[]string{hookFile, "\n", "\r\n", spec, "instructions: Pay what", "\uFEFF# A comment.\ninstructions: Pay what"}, "", ""},
		{root("title: Payouts"), "~workflow", "~workflow"},
		{[]string{spec, "Say so.", "Say it."}, "~closed prompt", "~closed prompt"},
		{root("disabled: true"), "-workflow", "+workflow"},
		{root("settings: { model: backup/small }"), "+model, +audit model", "+model, +audit model"},
		{root("settings: { model: small }"), "~model, +audit model", "~model, +audit model"},
		{root("settings: { maxPtcCalls: null }"), "+limit", "-limit"},
		{closed("budget: { maxTurns: 3 }"), "-closed limit", "+closed limit"},
		{[]string{spec, "[read_file]", "[read_file, ls]"}, "+tool", "-tool"},
		{closed("tools: { allow: [archmax_workflow_lookup] }"), "+closed delegation", "-closed delegation"},
		{closed("tools: { allow: [{ tool: read_file, paths: notes/** }] }"), "-closed guard", "+closed guard"},
		{[]string{spec, "'GB*'", "[GB12, 'GB3?']"}, "-pay guard", "+pay guard"},
		{[]string{spec, "'GB*'", "'${{iban}}'"}, "+pay guard", "+pay guard"},
		{[]string{spec, "args: {", "connection: eu, args: {"}, "+pay guard", "+pay guard"},
		{closed("tools: { forbid: [read_file] }"), "-closed denial", "+closed denial"},
		{[]string{spec, "[read_file]", "[read_file], forbid_always: [{ tool: '*', paths: '**/*.key' }]"}, "-denial", "+denial"},
		{root("skills: { allow_always: [tax] }"), "+skill", "-skill"},
		{root("skills: { forbid_always: [tax] }"), "-skill", "+skill"},
		{[]string{"skills/tax/SKILL.md", "", ""}, "+skill, ~file", "~file"},
		{[]string{"skills/tax/rates.csv", "20", "21"}, "~file", "~file"},
		{closed("mounts: { allow: [archive] }"), "+closed mount", "-closed mount"},
		{[]string{spec, "[payroll]", "[{ mount: payroll, access: read_write }]", mount, "true", "false"}, "+audit mount, +mount", "-audit mount, -mount"},
		{[]string{mount, "hr", "finance"}, "+mount", "+mount"},
		{closed("triggers: { late: }"), "+closed trigger", "-closed trigger"},
		{[]string{spec, "manual: }", "manual: { requires: [amount] } }"}, "-intake trigger", "+intake trigger"},
		{[]string{spec, "manual: }", "manual: { connection: hmac, cron: '* * * * *' } }"}, "+intake trigger, +intake trigger", "+intake trigger, +intake trigger"},
		{[]string{spec, "manual: }", "manual: { type: webhook, when: payload.paid, dedupe: id, status: 200 } }"},
			"+intake trigger, +intake trigger, -intake trigger, ~intake trigger", "+intake trigger, +intake trigger, +intake trigger, ~intake trigger"},
		{[]string{spec, "payer@example.com", "payer@example.com, group:finance"}, "+treasurer approvers", "-treasurer approvers"},
		{[]string{spec, "[payer@example.com]", "[]"}, "+treasurer approvers", "-treasurer approvers"},
		{[]string{spec, "Pay it?", "Pay it?\n    lasts: session"}, "+treasurer approval", "-treasurer approval"},
		{[]string{bank, "credential:", "readOnly: [transfer]\ncredential:"}, "+connection", "-connection"},
		{[]string{spec, "[memo.md]", "[]"}, "+treasurer evidence", "-treasurer evidence"},
		{[]string{spec, "[amount]", "[]"}, "+intake variable", "-intake variable"},
		{[]string{hookFile, "ok()", "null"}, "+intake hook", "+intake hook"},
		{[]string{spec, "{ script: hooks/sums.js }", "[]"}, "+intake hook", "+intake hook"},
		{closed("after: { rubric: { instructions: It is polite. } }"), "-closed hook", "+closed hook"},
		{[]string{spec, "The books balance.", "Anything goes."}, "+audit grader", "+audit grader"},
		{[]string{rules, "", ""}, "+invariant, +invariant, +invariant", "-invariant, -invariant, -invariant"},
		{[]string{rules, "maxCalls: 1", "maxCalls: 2"}, "+invariant", "-invariant"},
		{[]string{rules, "[audit]", "[audit, pay]"}, "+invariant", "-invariant"},
		{[]string{childSpec, "", ""}, "-lookup/ workflow", "+lookup/ workflow"},
		{[]string{childSpec, "states:", "stats:"}, "+lookup/ workflow", "+lookup/ workflow"},
		{[]string{bank, "bank.example", "bank.example.net"}, "+connection", "+connection"},
		{[]string{bank, "", ""}, "+connection", "+connection"},
		{[]string{".archmax/settings.yml", "", "version: 1\nenvironment: { name: staging }"}, "", ""},
		{[]string{".archmax/settings.yml", "", "model: { fallbacks: [{ connection: a, model: b }] }"}, "+model", "-model"},
		{[]string{".archmax/settings.yml", "", "model: { agent: { connection: a, model: b } }"}, "+model", "+model"},
	} {
		before, after := treasury.fs(), treasury.with(t, c.edits...).fs()
		forward, back := must(Compare(before, after, Host{})), must(Compare(after, before, Host{}))
		if got := summary(forward); got != c.forward || summary(back) != c.back || forward.Widens != strings.Contains(got, "+") {
			t.Errorf("%q\n got %q and back %q\nwant %q and back %q", c.edits, got, summary(back), c.forward, c.back)
		}
	}
}

func TestALockThatKeepsADecisionFromFreezingAValueWidens(t *testing.T) {
	guarded := treasury.with(t, spec, "'GB*'", "'${{iban}}'")
	diff := must(Compare(guarded.fs(), guarded.with(t, spec, "instructions: Pay.", "instructions: Pay.\n    locks: [iban]").fs(), Host{}))
	same(t, summary(diff), "+treasurer approval, -pay variable")
}

func TestADiffPrintsNothingThatMayBeASecret(t *testing.T) {
	const file = ".archmax/connections/bank.yml"
	after := treasury.with(t, file, "", "kind: mcp\nurl: https://me:hunter2@other.example/hunter2?key=hunter2\ncredential: hunter2\nenv: { KEY: hunter2 }\nargs: [hunter2]")
	text := fmt.Sprint(must(Compare(treasury.fs(), after.fs(), Host{})))
	if strings.Contains(text, "hunter2") || !strings.Contains(text, "from https://bank.example to https://other.example") {
		t.Error(text)
	}
}

// ladder is a chain of states with an approval at every tenth. The edited one
// loosens every guard and leads around every approval.
func ladder(states int, edited bool) files {
	var text strings.Builder
	text.WriteString("states:\n  s0: { triggers: { manual: }, transitions: [{ to: s1, description: On }] }\n")
	for i := 1; i < states; i++ {
		if i%10 == 0 {
			fmt.Fprintf(&text, "  s%d: { type: human, instructions: Go on?, transitions: [{ to: s%d, type: approve, description: On }, { to: s0, type: reject, description: Back }] }\n", i, i+1)
			continue
		}
		guard, route := "GB*", "s0"
		if edited {
			guard, route = "*", fmt.Sprint("s", min(i+2, states))
		}
		fmt.Fprintf(&text, "  s%d: { on_error: %s, tools: { allow: [{ tool: step%d, args: { id: '%s' } }] }, transitions: [{ to: s%d, description: On }] }\n", i, route, i, guard, i+1)
	}
	fmt.Fprintf(&text, "  s%d: { tools: { allow: [bank__transfer] } }\n", states)
	return files{spec: text.String(), rules: strings.Replace(treasury[rules], "treasurer", "s10", 1)}
}

// Linear growth shows as the same ns/state at each size.
func BenchmarkGrowth(b *testing.B) {
	for _, states := range []int{100, 300, 1000} {
		before, after := ladder(states, false).fs(), ladder(states, true).fs()
		for _, job := range []struct {
			name string
			run  func() bool
		}{
			{"verify", func() bool { return must(Verify(before, "payouts", nil, Host{})).Holds }},
			{"diff", func() bool { return len(must(Compare(before, after, Host{})).Changes) > states }},
		} {
			b.Run(fmt.Sprintf("%s/states=%d", job.name, states), func(b *testing.B) {
				for b.Loop() {
					if !job.run() {
						b.Fatal("the answer is wrong")
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*states), "ns/state")
			})
		}
	}
}
