package policy_test

import (
	"flag"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

// tester is what testing.T and rapid.T share.
type tester interface {
	Helper()
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

var theatre = policy.Host{
	Mounts: []policy.Mount{
		{Name: "skills"},
		{Name: "AGENTS.md", File: true},
		{Name: "props", Writable: true},
		{Name: "props/antiques"},
		{Name: "payroll", Writable: true, Governed: true},
		{Name: "archive", Governed: true},
	},
	Skills: []policy.Skill{
		{Slug: "lighting", Dir: "skills/lighting"},
		{Slug: "rigging", Dir: "skills/rigging"},
		{Slug: "sound", Dir: "skills/sound"},
		{Slug: "smoke", Dir: "skills/smoke", Broken: true},
		{Slug: "sound", Dir: "props/sound", Broken: true},
	},
}

var hostTools = map[string]policy.Tool{
	"print":  {Name: "print", Paths: []policy.PathArg{{Name: "pages", Access: policy.Read}}},
	"notify": {Name: "notify", Connection: "cast"},
}

func tool(name string) policy.Tool {
	if known, ok := hostTools[name]; ok {
		return known
	}
	return policy.Builtin(name)
}

func parse(t tester, slug, text string) *workflow.Workflow {
	t.Helper()
	w, diagnostics := workflow.Parse(slug, text, "")
	if w == nil {
		t.Fatalf("the workflow does not load: %+v\n%s", diagnostics, text)
	}
	return w
}

// machine has the given root keys and, in its state "stage", the given state
// keys. The state "wings" is terminal and has no lists.
func machine(root, stage string) string {
	return root + "\nstates:\n  wings:\n  stage: { triggers: { manual: null }, transitions: [{ to: wings, description: Done. }], " + stage + " }\n"
}

func build(t tester, root, stage string) *policy.Policy {
	t.Helper()
	return policy.New(parse(t, "show", machine(root, stage)), theatre)
}

func object(t tester, text string) map[string]any {
	t.Helper()
	parsed, err := value.Object([]byte(text))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return parsed
}

// fill completes a call from a line: a tool's name, then its arguments as JSON
// or one bare word for each of its path arguments.
func fill(t tester, call policy.Call, line string) policy.Call {
	t.Helper()
	name, rest, _ := strings.Cut(line, " ")
	call.Tool, call.Args = tool(name), map[string]any{}
	if strings.HasPrefix(rest, "{") {
		call.Args = object(t, rest)
		return call
	}
	for i, path := range strings.Fields(rest) {
		call.Args[call.Tool.Paths[i].Name] = path
	}
	return call
}

var (
	agent  = policy.Call{State: "stage", Caller: policy.Agent}
	script = policy.Call{State: "stage", Caller: policy.Script}
	hook   = policy.Call{State: "stage", Caller: policy.Hook}
	later  = policy.Call{State: "wings", Caller: policy.Agent}
)

func withVariables(t tester, call policy.Call, variables string) policy.Call {
	t.Helper()
	call.Variables = object(t, variables)
	return call
}

// verdicts maps a line for fill to the rule that must decide it.
type verdicts map[string]string

func expect(t tester, p *policy.Policy, base policy.Call, want verdicts) {
	t.Helper()
	for line, rule := range want {
		call := fill(t, base, line)
		got := p.Decide(call)
		allows := rule == "tool.allowed" || rule == "tool.scratchpad" || rule == "tool.offload-read"
		if got.Rule != rule || got.Allowed != allows {
			t.Errorf("%s in %s, %s: got %+v, want %s", base.Caller, base.State, line, got, rule)
		}
		if !got.Allowed && !strings.HasPrefix(got.Reason, call.Tool.Name) {
			t.Errorf("%s: the reason %q does not name the tool", line, got.Reason)
		}
	}
}
