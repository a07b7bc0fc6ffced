package httpapi

import (
	"strings"
	"testing"
)

const helpDesk = `
instructions: Work.
states:
  help:
    triggers: { chat: { requires: [tenant_id], returns: [{ name: letter, type: file }] } }
    instructions: Work.
    tools: { allow: [write_file, read_file] }
    transitions: [{ to: review, description: Unsure }]
  review: { type: human, instructions: The private question?, transitions: [{ to: help, description: Yes }] }
`

func TestATenantHasAWholeChatAndNothingMore(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		const chat = "POST " + mainEnv + "/chat/work?wait=true"
		owner.runs(helpDesk, obedient)
		ann, bob := owner.tenant("ann"), owner.tenant("bob")
		owner.want(200, "POST "+mainEnv+"/triggers/work/chat/listen")
		calls := []string{writing("scratchpad/private.md", "Ours"), writing("scratchpad/letter.md", "Dear ${{tenant_id}}"), `archmax_set_variables {"variables": {"letter": "scratchpad/letter.md"}}`}
		body, contentType := withFile(map[string]string{"threadId": "a", "text": "do " + strings.Join(calls, "; ") + ";"}, "photo", "photo.txt", "A dent")
		id := ann.want(200, chat, body, "Content-Type", contentType).is("variables.letter.value", "scratchpad/letter.md").text("sessionId")
		one := sessionsOf + "/" + id
		owner.get(one).is("mode+tenantId", "production:ann", "variables.photo.value", "scratchpad/attachments/photo.txt")
		ann.get(one+"/files").is("items.*.path", "scratchpad/letter.md")
		ann.get(one + "/files/scratchpad/letter.md").equals("Dear ann")
		ann.refused(404, "file.not_found", "GET "+one+"/files/scratchpad/private.md")
		bob.refused(404, "session.not_found", "GET "+one+"/files/scratchpad/letter.md")
		ann.get(mainEnv+"/chats").is("items.*.threadId+sessionId", "a:"+id)
		bob.get(mainEnv+"/chats").is("items", "")
		body, contentType = withFile(map[string]string{"threadId": "a", "text": "Hi"}, "tenant_id", "ann", "x")
		bob.refused(403, "access.forbidden", chat, body, "Content-Type", contentType)

		const agui = "POST " + mainEnv + "/ag-ui/work"
		run := endpointEvents(ann.want(200, agui, endpointInput("a", "1", "do "+reading("scratchpad/private.md")+"; "+toReview+";")))
		if run.has("Please look.", "RUN_FINISHED", id); strings.Contains(run.body, "TOOL_CALL") || strings.Contains(run.body, "private") || strings.Contains(run.body, "Ours") {
			t.Errorf("the tenant got %s", run.body)
		}
		ann.refused(403, "access.forbidden", agui+"?mode=testing", endpointInput("a", "2", "Hi"))
		bob.refused(404, "session.not_found", "POST "+one+"/cancel")
		ann.want(200, "POST "+one+"/cancel?wait=true").is("exit.code", "turn-cancelled")
	})
}

func TestOneTenantCannotUseUpTheCapOfTheOthers(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		const caps = mainEnv + "/spend-caps"
		owner.runs(simple, say("Done."))
		owner.want(200, "PUT "+caps+"/work", `{"period": "day", "usd": 0.05, "per": "tenant"}`).is("warnings.*.code", "cap.tenants_only")
		owner.want(200, "PUT "+caps+"/work", `{"period": "month", "usd": 100}`)
		owner.get(caps).is("items.*.period+per", "month: day:tenant")
		ann, bob := owner.tenant("ann"), owner.tenant("bob")
		ann.want(200, start, message("production", "a1")).is("status", "completed")
		ann.want(200, start, message("production", "a2")).is("status", "awaiting_input")
		owner.get(sessionsOf + "/a2").has("$0.05 a day for each tenant")
		bob.want(200, start, message("production", "b1")).is("status", "completed")
		for _, id := range []string{"m1", "m2"} {
			owner.want(200, start, message("production", id)).is("status", "completed")
		}
		owner.get(mainEnv+"/spend?by=tenant").is("items.*.key+calls", ":2 ann:1 bob:1")
		owner.want(204, "DELETE "+caps+"/work?per=tenant")
		owner.ended("a2").is("status", "completed")
		owner.get(caps).is("items.*.period", "month")
	})
}
