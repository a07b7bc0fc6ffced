package policy_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/archmax/archmax/internal/spec/policy"
)

func TestStaticAnswersAgreeWithDecide(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawPolicy(t)("")
		forCalls(t, func(call policy.Call) {
			call.Caller = policy.Agent
			foreseen := map[string]bool{p.DeniesTool(call.State, call.Tool): true}
			for _, arg := range call.Tool.Paths {
				path := call.Args[arg.Name].(string)
				_, skillRule := p.SkillAt(call.State, path)
				_, mountRule := p.MountAt(call.State, path, arg.Access)
				foreseen[skillRule], foreseen[mountRule], foreseen[p.DeniesPath(call.State, call.Tool, arg, path)] = true, true, true
			}
			delete(foreseen, "")
			switch verdict := p.Decide(call); verdict.Rule {
			case policy.RuleReadOnly, policy.RuleSkillNotAllowed, policy.RuleMountForbidden, policy.RuleMountNotAllowed, policy.RuleMountReadOnly:
				if !foreseen[verdict.Rule] {
					t.Fatalf("%+v gave %+v, and foreseen was %v", call, verdict, foreseen)
				}
			default:
				if verdict.Allowed && len(foreseen) > 0 {
					t.Fatalf("%+v is allowed, and foreseen was %v", call, foreseen)
				}
			}
		})
	})
}

func TestAnOutrightDenialHeedsConnections(t *testing.T) {
	for denial, want := range map[string]string{
		"notify":                             policy.RuleForbidden,
		"{ tool: '*', connection: cast }":    policy.RuleForbidden,
		"{ tool: notify, connection: crew }": "",
		"{ tool: notify, args: { to: x } }":  "",
	} {
		p := build(t, "tools: { forbid_always: ["+denial+"] }", "tools: { allow: [notify] }")
		call := fill(t, agent, "notify")
		if got := p.DeniesTool(call.State, call.Tool); got != want || p.Decide(call).Allowed != (want == "") {
			t.Errorf("%s: got %q and %+v, want %q", denial, got, p.Decide(call), want)
		}
	}
}
