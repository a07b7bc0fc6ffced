package httpapi

import (
	"strings"
	"sync/atomic"
	"testing"
)

// Whatever a tenant must not read has the word "private" in it.
const privateWork = `
instructions: private instructions
states:
  private-intake:
    triggers: { manual: { returns: [ticket] } }
    instructions: Work.
    tools: { allow: [archmax_workflow_private-child] }
    transitions: [{ to: private-review, description: private reason }]
  private-review:
    type: human
    title: private title
    instructions: private question
    approvers: [owner@example.com]
    evidence: [scratchpad/private.md]
    transitions: [{ to: private-pay, description: private choice }]
  private-pay: { instructions: Pay. }
`

// oneByOne gives each answer once, whichever conversation asks, and then repeats the last.
func oneByOne(answers ...modelAnswer) func(modelCall) modelAnswer {
	var calls atomic.Int64
	return func(modelCall) modelAnswer { return answers[min(int(calls.Add(1)), len(answers))-1] }
}

func privateModel() func(modelCall) modelAnswer {
	return oneByOne(
		modelAnswer{Tool: "write_file", Args: `{"file_path": "scratchpad/private.md", "content": "private notes"}`},
		modelAnswer{Tool: "read_file", Args: `{"file_path": "checkpoints/private"}`},
		modelAnswer{Tool: "archmax_set_variables", Args: `{"variables": {"ticket": "T-1", "score": "private score", "title": "private name"}}`},
		modelAnswer{Tool: "archmax_workflow_private-child", Args: `{}`},
		modelAnswer{Say: "private words of the child"},
		modelAnswer{Tool: "archmax_advance", Args: `{"to": "private-review", "reason": "private why", "message": "A colleague will check."}`},
		modelAnswer{Say: "Still waiting."},
		modelAnswer{Tool: "archmax_wait", Args: `{"reason": "private wait", "message": "One moment."}`},
		modelAnswer{Say: "Paid."},
		modelAnswer{Tool: "archmax_raise", Args: `{"code": "private-code", "reason": "private failure"}`},
	)
}

func TestATenantReadsOnlyTheConversationTheStatusAndTheReturns(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		owner.save(mainEnv, "workflows/private-child/workflow.yaml", "instructions: You are the child.\nstates:\n  only: { triggers: { manual: }, instructions: Work. }\n")
		owner.runs(privateWork, privateModel())
		tenant, trusted := owner.tenant("t"), owner.tenant("t", "view", "full")
		const one = sessionsOf + "/s"
		clean := func(a answer) answer {
			t.Helper()
			return a.has("!private", "!usage", "!cost", "!Tokens", "!write_file", "!example.com")
		}
		look := func(status string) answer {
			t.Helper()
			clean(tenant.get(one + "/events?follow=false"))
			clean(tenant.get(sessionsOf)).is("items.*.sessionId+status+tenantId", "s:"+status+":t")
			return clean(tenant.get(one)).is("status", status, "variables.ticket.value", "T-1")
		}

		clean(tenant.want(200, start, message("production", "s"))).is("kind+parkedChannel+reply", "parked:decision:A colleague will check.", "variables.ticket.value", "T-1")
		look("awaiting_decision")
		trusted.get(one).has("private question", "private score", "private notes", "private why", "costUsd")
		trusted.get(one+"/events?follow=false").has("private words of the child", "tool-blocked")
		child := one + "~" + strings.Split(strings.Split(trusted.get(one+"/events?follow=false").body, `"sessionId":"s~`)[1], `"`)[0]
		trusted.get(child).has("private words of the child")
		tenant.refused(404, "session.not_found", "GET "+child)

		clean(tenant.want(200, "POST "+one+"/reply?wait=true", `{"message": "Well?"}`)).is("reply", "Still waiting.")
		owner.refused(409, "session.mismatch", "POST "+one+"/reply", `{"message": "private aside"}`)
		owner.want(200, "POST "+one+"/decide?wait=true", `{"to": "private-pay", "comment": "private comment"}`)
		look("awaiting_input")
		clean(tenant.refused(409, "session.refused", "POST "+one+"/reply", `{"message": "Well?"}`))
		owner.want(200, "POST "+one+"/deliver?wait=true", `{"trigger": "private-event", "variables": {"bank": "private answer"}}`)
		look("completed").is("messages.*.role+text", "user:Go assistant:A colleague will check. user:Well? assistant:Still waiting. assistant:One moment. assistant:Paid.")

		clean(tenant.want(200, start, message("production", "s"))).is("kind+reply", "failed:", "exit.success", "false")
		look("failed")
		tenant.get(one+"/events").has(`"text":"A colleague will check."`, `"awaiting":"decision"`, `"type":"decided"`, `"text":"Paid."`, `"status":"failed"`, "id: ")
		owner.get("/audit").has("t, with the full view")
	})
}

func TestATenantIsNotToldWhyAFiringWasRefused(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.runs(simple, say("Hello."))
		tenant := owner.tenant("t")
		tenant.want(200, start, message("production", "s"), "Idempotency-Key", "k")
		owner.world.sql("UPDATE firings SET refusal = $1", []byte(`{"title":"Conflict","status":409,"code":"session.unavailable","detail":"private.example is down"}`))
		tenant.refused(409, "session.unavailable", start, message("production", "s"), "Idempotency-Key", "k").has("!private")
		owner.tenant("t", "view", "full").refused(409, "session.unavailable", start, message("production", "s"), "Idempotency-Key", "k").has("private")
		tenant.refused(422, "input.invalid", start, message("production", "a/b")).has("A session's id")
		owner.refused(422, "input.invalid", "POST /tenant-sessions", `{"tenantId": "t", "agent": "billing", "environment": "main", "view": "all"}`)

		// A token that was stored without a view, as an earlier release's was, gets the narrow one.
		old := owner.tenant("t", "view", "full", "workflow", "work")
		owner.world.sql("INSERT INTO tenant_tokens (hash, api_key_id, environment_id, tenant, workflow, expires_at) SELECT 'old' || hash, api_key_id, environment_id, tenant, '', expires_at FROM tenant_tokens WHERE workflow = 'work'")
		owner.world.sql("DELETE FROM tenant_tokens WHERE workflow = 'work'")
		owner.world.sql("UPDATE tenant_tokens SET hash = substr(hash, 4) WHERE hash LIKE 'old%'")
		old.get(sessionsOf+"/s").has("Hello.", "!usage")
	})
}

func TestATenantIsNotToldWhichServiceIsDown(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.runs(simple, func(modelCall) modelAnswer { return modelAnswer{Status: 401} })
		tenant := owner.tenant("t")
		tenant.want(202, start, message("production", "s"))
		owner.get(sessionsOf + "/s").has("401")
		tenant.get(sessionsOf + "/s").has("A service is unavailable")
		for _, path := range []string{"", "/s", "/s/events?follow=false"} {
			tenant.get(sessionsOf+path).has("!127.0.0.1", "!model", "!key")
		}
	})
}

func TestATenantNeverReadsAnAnswerThatAHookHeldBack(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.save(mainEnv, "workflows/work/hooks/check.js", `export default ({ messages }) => {
			const said = messages.at(-1).text;
			if (said.includes("fatal")) throw new Error("private fault");
			return said.includes("corrected") ? correct("private advice") : ok();
		}`)
		owner.runs(strings.Replace(simple, "instructions: Work. }", "instructions: Work., after: { script: hooks/check.js, max_iterations: 1 } }", 1),
			oneByOne(modelAnswer{Say: "private, corrected"}, modelAnswer{Say: "First."}, modelAnswer{Say: "private, fatal"}, modelAnswer{Say: "Second."}))
		tenant := owner.tenant("t")
		for _, want := range []string{"completed:First.", "rejected:", "completed:Second."} {
			tenant.want(200, start, message("production", "s")).is("kind+reply", want).has("!private")
		}
		tenant.get(sessionsOf+"/s").is("messages.*.text", "Go First. Go Go Second.")
		tenant.get(sessionsOf+"/s/events").has("First.", "Second.", "!private")
		owner.get(sessionsOf+"/s/events").has("private, corrected", "private, fatal")
	})
}

func TestATenantIsToldWhichInputIsMissingOrWrong(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.runs(`
tools: { forbid_always: [{ tool: read_file, paths: [notes/**, private/**] }] }
states:
  private-state:
    instructions: Work.
    triggers: { manual: { requires: [order, { name: count, type: integer }, { name: scan, type: file }], returns: [private_result] } }
`, echo)
		tenant := owner.tenant("t")
		given := func(variables map[string]any) answer {
			return tenant.want(200, start, object("workflow", "work", "mode", "production", "sessionId", "s", "message", "Hello.", "variables", variables)).
				is("status", "rejected").has("!private")
		}
		given(map[string]any{"count": "two"}).has("'order' is not set", "'count' must be")
		tenant.get(sessionsOf + "/s").has("'order' is not set")
		given(map[string]any{"order": 1, "count": 2, "scan": "notes/a"}).has("'scan' must name a file that the session can read")
		// The agent's own failure is not the tenant's to read.
		given(map[string]any{"order": 1, "count": 2, "scan": "AGENTS.md"}).is("rejected", "")
	})
}
