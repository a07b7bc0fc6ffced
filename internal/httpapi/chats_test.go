package httpapi

import (
	"strings"
	"testing"
)

func TestAMemberListsOnlyTheirOwnChats(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		const chat = "POST " + mainEnv + "/chat/work?wait=true"
		owner.runs(triggered(`chat: , manual: { session: order }`), echo)
		other := owner.invite("operator@example.com", "operator")
		first := owner.want(200, chat, object("threadId", "a", "text", "\n Where is it?\r\nIt is late.")).text("sessionId")
		owner.want(200, chat, object("threadId", "b", "text", strings.Repeat("é", 200)))
		owner.want(200, "POST "+sessionsOf+"?wait=true", `{"workflow": "work", "mode": "production", "message": "Hi", "variables": {"order": "7"}}`)
		other.want(200, chat, object("threadId", "c", "text", "Mine"))
		other.want(200, chat, object("threadId", "a", "text", "Joining in"))

		owner.get(mainEnv+"/chats").is("items.*.threadId", "b a", "items.0.opening", strings.Repeat("é", 120),
			"items.1.opening", "Where is it?", "items.1.sessionId", first, "items.1.status", "completed")
		other.get(mainEnv+"/chats").is("items.*.threadId+opening", "c:Mine")
	})
}

func TestAChatOffersWhatIsPublished(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.want(200, "PATCH "+mainEnv+"/profile", `{"description": "Live"}`)
		owner.runs(triggered(`chat: { requires: [{ name: scan, type: file }, text] }`), echo)
		owner.want(200, "PATCH "+mainEnv+"/profile", `{"description": "Draft"}`)
		owner.save(mainEnv, "workflows/other/workflow.yaml", triggered(`chat: `))
		owner.want(200, "POST "+mainEnv+"/triggers/other/chat/listen")
		owner.get(mainEnv+"/chat").is("description", "Live", "workflows.*.slug", "work", "workflows.0.files", "scan")

		owner.want(201, "POST "+strings.TrimSuffix(mainEnv, "/main"), `{"name": "empty"}`)
		owner.get(strings.TrimSuffix(mainEnv, "main")+"empty/chat").is("description", "", "workflows", "")
	})
}
