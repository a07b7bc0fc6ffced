package policy_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/archmax/archmax/internal/spec/expr"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

const boxOffice = "facts: { budget: { from: ledger } }\n"

// ruled is build, with the fact `budget` and invariants.
func ruled(t *testing.T, stage, invariants string) *policy.Policy {
	t.Helper()
	w := parse(t, "show", machine(boxOffice, stage))
	rules, problems := workflow.LoadInvariants(fstest.MapFS{"workflows/show/invariants.yaml": {Data: []byte(invariants)}}, "show")
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	w.Invariants = rules
	return policy.New(w, theatre)
}

func knowing(t *testing.T, call policy.Call, facts string) policy.Call {
	call.Known.Facts = expr.Map(object(t, facts))
	return call
}

func TestConditionsFailClosed(t *testing.T) {
	granted := ruled(t, `tools: { allow: [{ tool: pay, when: args.sum <= facts.budget }] }`, "[]")
	denied := ruled(t, `tools: { allow: [pay], forbid: [{ tool: pay, when: args.sum > facts.budget }] }`, "[]")
	required := ruled(t, `tools: { allow: [pay] }`, "- { tool: pay, require: args.sum <= facts.budget }")
	narrowed := ruled(t, `tools: { allow: [pay] }`, "- { tool: pay, when: args.sum > facts.budget, never: true }")
	for p, rule := range map[*policy.Policy]string{granted: "tool.condition", denied: "tool.forbidden-here", required: "invariant.require", narrowed: "invariant.never"} {
		expect(t, p, knowing(t, agent, `{"budget":10}`), verdicts{
			`pay {"sum":10.0}`: "tool.allowed", `pay {"sum":10.01}`: rule, `pay {"sum":"1"}`: rule, `pay {"sum":null}`: rule, `pay {}`: rule, `pay {"sum":1,"SUM":99}`: rule,
		})
		if got := p.Decide(fill(t, script, `pay {"sum":1}`)); got.Rule != rule || !strings.Contains(got.Reason, "Call ledger first") {
			t.Errorf("without the fact: %+v", got)
		}
		if !p.Offers("stage", tool("pay")) {
			t.Errorf("under %s the tool is not offered", rule)
		}
	}
}

func TestKeysThatDifferInCaseAreFoundAtAnyDepth(t *testing.T) {
	p := build(t, "", `tools: { allow: [{ tool: pay, when: ["!has(args.force)", "args.items.all(item, item.sum < 5)"] }] }`)
	expect(t, p, agent, verdicts{
		`pay {"items":[{"sum":1}],"a":1,"A":2}`: "tool.allowed", `pay {"items":[{"sum":1,"ſum":9}]}`: "tool.condition", `pay {"items":[],"Force":true}`: "tool.condition",
	})
}

func TestConditionsHoldInTheScratchpadAndSeeCanonicalPaths(t *testing.T) {
	p := build(t, "", `tools: { allow: [{ tool: write_file, paths: "props/**", when: "args.file_path.endsWith('.md') && !args.file_path.startsWith('props/old/')" }] }`)
	expect(t, p, agent, verdicts{
		"write_file scratchpad/a.md": "tool.scratchpad", "write_file scratchpad/a.js": "tool.condition",
		"write_file props/a.md": "tool.allowed", "write_file /props/new/../old/a.md": "tool.condition", "write_file a.md": "tool.not-allowed",
	})
}

func TestConditionsOnReadFileBindEveryReader(t *testing.T) {
	const plot = `"args.file_path.contains('plot')"`
	for name, p := range map[string]*policy.Policy{
		"a grant":   ruled(t, `tools: { allow: [{ tool: read_file, when: "!args.file_path.contains('plot')" }] }`, "[]"),
		"an ask":    ruled(t, `tools: { allow: [{ tool: read_file, ask: { when: `+plot+` } }] }`, "[]"),
		"a denial":  ruled(t, `tools: { forbid: [{ tool: read_file, when: `+plot+` }] }`, "[]"),
		"a never":   ruled(t, "", "- { tool: read_file, when: "+plot+", never: true }"),
		"a require": ruled(t, "", `- { tool: read_file, require: "!args.file_path.contains('plot')" }`),
	} {
		t.Run(name, func(t *testing.T) {
			readable(t, p, agent, "grep", "cast plot scratchpad/plot", "cast")
			for line, allowed := range map[string]bool{"copy_file cast plot": true, "copy_file plot cast": false, "edit_file scratchpad/plot": false, "grep": true} {
				if got := p.Decide(fill(t, agent, line)); got.Allowed != allowed {
					t.Errorf("%s: %+v", line, got)
				}
			}
		})
	}
	counted := ruled(t, "", "- { tool: read_file, when: "+plot+", limit: { max: 1, per: session } }")
	readable(t, counted, agent, "grep", "cast plot", "cast")
	if ruling := counted.Judge(fill(t, agent, "copy_file plot cast")); len(ruling.Charges) != 1 {
		t.Errorf("a copy is not counted: %+v", ruling)
	}
}

func TestWhoIsAskedAboutACall(t *testing.T) {
	const (
		large = `{ tool: pay, ask: { when: args.sum > 10, approvers: [producer] } }`
		asked = "- { tool: pay, when: args.sum > 5, asked: true }"
	)
	approved := agent
	approved.Approved = true
	for _, c := range []struct {
		grants, invariants string
		by                 policy.Call
		sum, want          string
	}{
		{large, "[]", agent, "10", "tool.allowed"},
		{large, "[]", agent, "11", "tool.ask producer"},
		{large, "[]", agent, `"1"`, "tool.ask producer"},
		{large, "[]", approved, "11", "tool.allowed producer"},
		{large, "[]", script, "11", "tool.ask-script"},
		{large + ", { tool: pay, when: args.sum < 20 }", "[]", agent, "11", "tool.allowed"},
		{"pay, " + large, asked, agent, "11", "tool.ask producer"},
		{large, asked, agent, "6", "invariant.asked"},
		{large, asked, hook, "11", "invariant.asked"},
		{large, "- { tool: pay, require: args.sum < 11 }", agent, "11", "invariant.require"},
		{large, "- { tool: pay, require: args.sum < 11 }", approved, "11", "invariant.require"},
	} {
		ruling := ruled(t, "tools: { allow: ["+c.grants+"] }", c.invariants).Judge(fill(t, c.by, `pay {"sum":`+c.sum+`}`))
		got := ruling.Rule
		if ruling.Ask != nil {
			got += " " + ruling.Ask.Approvers[0]
		}
		if got != c.want || ruling.Allowed != strings.HasPrefix(c.want, "tool.allowed") {
			t.Errorf("%+v: got %+v", c, ruling)
		}
	}
}

// choices is a Trail with a decision for some states.
type choices map[string]decided

func (c choices) Decided(state, _ string) (string, int) { return c[state].edge, c[state].calls }

func TestAnyOfSeveralApprovalsWillDo(t *testing.T) {
	p := ruled(t, "tools: { allow: [pay] }",
		"- { tool: pay, when: args.sum > 10, maxCalls: 1, onlyAfter: [{ state: manager, edge: approve }, { state: director, edge: approve }] }")
	for _, c := range []struct {
		trail     choices
		sum, want string
	}{
		{nil, "10", "tool.allowed []"},
		{choices{"manager": {"reject", 0}}, "11", "invariant.only-after"},
		{choices{"director": {"approve", 0}}, "11", "tool.allowed [{0 director pay}]"},
		{choices{"manager": {"approve", 1}}, "11", "invariant.max-calls"},
		{choices{"manager": {"approve", 1}, "director": {"approve", 0}}, "11", "tool.allowed [{0 director pay}]"},
	} {
		following, call := p.Following(c.trail), fill(t, agent, `pay {"sum":`+c.sum+`}`)
		verdict := following.Decide(call)
		got := verdict.Rule
		if verdict.Allowed {
			got += " " + fmt.Sprint(following.Uses(call))
		}
		if got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestACallersDenialReadsTheCallersFactsAndHidesThem(t *testing.T) {
	parent := build(t, boxOffice+"tools: { forbid_always: [{ tool: pay, when: { that: args.sum > facts.budget, else: That is over budget. } }] }", "")
	child := build(t, boxOffice, "tools: { allow: [pay] }").Under(parent, "stage", nil)
	for budget, want := range map[string]string{"10": "", "1": "That is over budget.", `"secret"`: "with what the calling workflow knows"} {
		call := knowing(t, fill(t, agent, `pay {"sum":5}`), `{"budget":1000}`)
		call.Callers = []policy.Known{knowing(t, agent, `{"budget":`+budget+`}`).Known}
		if got := child.Decide(call); got.Allowed != (want == "") || !strings.Contains(got.Reason, want) || strings.Contains(got.Reason, "secret") {
			t.Errorf("with a budget of %s: %+v", budget, got)
		}
	}
}

func TestAnOptionalKeyInsideTheArgumentsCannotBeSpelledOtherwise(t *testing.T) {
	for _, when := range []string{"args.items.exists(item, has(item.free))", "args.items[0].?free.orValue(false)", "cel.bind(item, args.items[0], 'free' in item)"} {
		p := build(t, "", `tools: { allow: [pay], forbid: [{ tool: pay, when: "`+when+`" }] }`)
		expect(t, p, agent, verdicts{
			`pay {"items":[{"Items":1}]}`: "tool.allowed", `pay {"items":[{"free":true}]}`: "tool.forbidden-here", `pay {"items":[{"Free":true}]}`: "tool.forbidden-here",
		})
	}
}

func TestAWorkflowsConditionsBindAToolThatIsAlwaysOn(t *testing.T) {
	w := parse(t, "show", machine("tools: { allow_always: [{ tool: pay, when: args.sum < 20, ask: { when: args.sum > 10 } }] }\n", ""))
	expect(t, policy.New(w, policy.Host{AlwaysOn: []string{"pay", "clap"}}), agent, verdicts{
		`pay {"sum":10}`: "tool.allowed", `pay {"sum":11}`: "tool.ask", `pay {"sum":20}`: "tool.condition", "clap {}": "tool.allowed",
	})
}
