package httpapi

import (
	"strings"
	"testing"
)

const claims = `
instructions: Work.
mounts: { allow_always: [{ mount: ledger, access: read_write }] }
states:
  assess:
    triggers: { manual: { requires: [{ name: claim, type: file }, amount] } }
    instructions: Assess it.
    tools: { allow: [read_file, bank__balance] }
    transitions: [{ to: review, description: Assessed }, { to: pay, description: Small }]
  review: { type: human, instructions: Pay it?, transitions: [{ to: pay, type: approve, description: Yes }] }
  pay: { instructions: Settle it., tools: { allow: [archmax_workflow_payer, write_file] } }
`

// claimsClerk goes on only if each tool has answered as it did in the first session.
func claimsClerk(call modelCall) modelAnswer {
	told, got := call.Text("system"), call.Text("tool")
	steps := []struct{ until, tool, args string }{
		{"Broken lid", "read_file", `{"file_path": "${{claim}}"}`},
		{"first entry", "read_file", `{"file_path": "/ledger/open"}`},
		{"balance #1", "bank__balance", `{"of": "/ann/"}`},
		{"balance #2", "bank__balance", `{"of": "/ann/"}`},
		{"Advanced", "archmax_advance", object("to", map[bool]string{true: "pay", false: "review"}[strings.Contains(told, "Be quick")], "reason", "Seen", "message", "Look.")},
		{"pay #1", "archmax_workflow_payer", `{}`},
		{"Successfully", "write_file", `{"file_path": "ledger/open", "content": "paid ${{amount}}"}`},
	}
	if strings.Contains(told, "Pay at once.") {
		return obedientWithPayer(call)
	}
	for _, step := range steps {
		if !strings.Contains(got, step.until) && call.Answers() < 12 {
			return modelAnswer{Tool: step.tool, Args: step.args}
		}
	}
	return modelAnswer{Say: "Settled."}
}

func TestACaseFromASessionPassesWithNoOutsideCallAndCatchesARegression(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		const makeCase, evaluate = "POST " + sessionsOf + "/claim-7/case", "POST " + mainEnv + "/evaluations?wait=true"
		bank := owner.withBank()
		owner.want(200, "PUT "+mainEnv+"/storage/ledger/open", "first entry")
		owner.save(mainEnv, "workflows/payer/workflow.yaml", payer)
		owner.runs(claims, claimsClerk)
		fields := map[string]string{"workflow": "work", "mode": "production", "sessionId": "claim-7", "message": "yes: no\n# 007 ", "variables": `{"amount": 9007199254740993, "note": "2031-05-04"}`}
		body, contentType := withFile(fields, "claim", "claim 7.txt", "Broken lid")
		owner.want(200, start, body, "Content-Type", contentType).is("status", "awaiting_decision")
		owner.want(200, decide("claim-7"), `{"to": "pay", "comment": "true"}`).is("reply", "Settled.")

		made := owner.want(201, makeCase).is("path", "workflows/work/tests/claim-7.test.yaml", "fixtures", "workflows/work/tests/fixtures/claim-7/1/claim 7.txt")
		owner.get(mainEnv+"/files/"+made.text("path")).has("amount: 9007199254740993", "reachedState: review", "workflow: payer")
		owner.want(201, evaluate, `{"workflow": "work"}`).is("status+passed", "passed:1", "results.0.refusedTools", "")
		if bank.hasPaid(t, 1); bank.reads.Load() != 2 {
			t.Errorf("the bank was read %d times", bank.reads.Load())
		}

		owner.save(mainEnv, workFile, strings.Replace(claims, "Assess it.", "Be quick.", 1))
		owner.want(201, evaluate, `{"workflow": "work"}`).is("status", "failed").has("reachedState")
		owner.refused(409, "case.taken", makeCase, `{"id": "claim-7"}`)
		owner.want(201, makeCase).is("id", "claim-7-2")
	})
}
