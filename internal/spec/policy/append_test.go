package policy_test

import (
	"testing"

	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

const grantsAppend = "tools: { allow: [append_file] }"

func TestAppendFileNeedsAGrantOfItsOwn(t *testing.T) {
	expect(t, build(t, "", ""), agent, verdicts{"append_file props/a": "tool.not-allowed", "append_file scratchpad/a": "tool.not-allowed"})
	expect(t, build(t, "", grantsAppend), agent, verdicts{
		"append_file props/a": "tool.allowed", "append_file skills/a": "zone.read-only", "append_file payroll/a": "mount.not-allowed",
	})
}

func TestWhatBindsWriteFileOrEditFileBindsAppendFile(t *testing.T) {
	for _, name := range []string{"write_file", "edit_file"} {
		denying := build(t, "tools: { forbid_always: [{ tool: "+name+", paths: [props/kept/**] }] }", grantsAppend)
		denied := verdicts{"append_file props/kept/a": "tool.forbidden", "append_file props/a": "tool.allowed"}
		expect(t, denying, agent, denied)
		expect(t, denying, hook, denied)
		expect(t, build(t, "", grantsAppend).Under(denying, "stage", nil), agent, denied)
		if build(t, "", "tools: { allow: [append_file], forbid: ["+name+"] }").Offers("stage", tool("append_file")) {
			t.Errorf("it is offered where %s is forbidden", name)
		}

		w := parse(t, "show", machine("", grantsAppend))
		host := theatre
		host.Rules = []policy.Rule{func(call policy.Call) (policy.Verdict, bool) {
			return policy.Verdict{Allowed: call.Tool.Name != name}, true
		}}
		if verdict := policy.New(w, host).Decide(fill(t, agent, "append_file props/a")); verdict.Allowed {
			t.Errorf("it passes the host's rule against %s", name)
		}

		w.Invariants = []workflow.Invariant{{Tool: name, Paths: []string{"props/kept/**"}, Never: true}}
		expect(t, policy.New(w, theatre), agent, verdicts{"append_file props/kept/a": "invariant.never", "append_file props/a": "tool.allowed"})
	}
}
