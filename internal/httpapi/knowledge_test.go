package httpapi

import (
	"net/url"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/testenv"
)

func (u *user) search(query string) answer {
	u.t.Helper()
	return u.get(tools + "/search?query=" + url.QueryEscape(query))
}

func TestKnowledgeIsRankedAlikeOnBothDatabases(t *testing.T) {
	onBothSizes(t, func(t *testing.T, owner *user) {
		owner.want(201, "POST /kits", `{"name": "Tools"}`)
		filler := strings.Repeat("The shop opens at nine, and the shop closes at five.\n", 20)
		for path, content := range map[string]string{
			"policy/refunds.md": "# Hours\n\n" + filler + "\n# Refunds\n\nWe refund a bicycle within 30 days. Refunds go to the card.\n",
			"shipping.HTML":     `<meta charset="windows-1252"><style>.refund{}</style><p>A <b>bi</b>cycle ships from Z` + "\xfc" + `rich.<script>refund()</script>`,
			"manual.pdf":        testenv.PDF("Oil the chain weekly.", "A bicycle needs no refund when its chain is oiled, and when all of its other parts are kept clean and dry."),
			"japan.txt":         "\ufeff自転車の返品について\r\n",
			"logo.png":          "\x89PNG\x00", "broken.pdf": "%PDF-1.4 cut off",
		} {
			owner.want(200, "PUT "+tools+"/knowledge/"+path, content)
		}
		owner.get(tools+"/knowledge").has("it is damaged", "it is not text").is("items.*.path", "broken.pdf japan.txt logo.png manual.pdf policy/refunds.md shipping.HTML")
		owner.search(`Refunding "bicycles"? OR (*`).is("items.*.path+page+line", "policy/refunds.md::24 manual.pdf:2: shipping.HTML:: policy/refunds.md::1")
		owner.search("ZURICH").is("items.*.text", "A bicycle ships from Zürich.")
		owner.search("返品").is("items.*.path", "japan.txt")
		owner.search("").is("items", "")

		owner.want(200, "PUT "+tools+"/knowledge/shipping.HTML", "<p>Parcels ship from Bern.")
		owner.want(204, "DELETE "+tools+"/knowledge/japan.txt")
		owner.search("Zurich 返品").is("items", "")
		owner.refused(409, "path.clash", "PUT "+tools+"/knowledge/policy", "a file")
		owner.want(201, "POST /kits", `{"name": "Other"}`)
		owner.get("/kits/other/search?query=bicycle").is("items", "")
		owner.want(204, "DELETE "+tools)
		if left := owner.world.count("knowledge_terms"); left > 0 {
			t.Errorf("%d terms outlived the kit", left)
		}
	})
}

func TestKnowledgeIsGovernedAndAnAssistantHasItAll(t *testing.T) {
	t.Parallel()
	owner := newWorld(t, "").withAgent()
	owner.want(201, "POST /kits", `{"name": "Tools"}`)
	owner.want(200, "PUT "+tools+"/knowledge/hours.md", "Open at nine.")
	owner.want(200, link, `{"kit": "tools"}`)
	script := inOrder(
		modelAnswer{Tool: "search_knowledge", Args: `{"query": "opening"}`}, modelAnswer{Tool: "read_file", Args: `{"file_path": "knowledge/hours.md"}`},
		modelAnswer{Tool: "write_file", Args: `{"file_path": "knowledge/hours.md", "content": "Closed."}`})
	statuses := func(session, want string) answer {
		t.Helper()
		a := owner.get(session)
		if got := strings.Join(strings.Fields(a.text("messages.*.status")), " "); got != want {
			t.Errorf("the calls were %s, want %s, in %s", got, want, a.body)
		}
		return a
	}
	owner.runs(simple, script)
	owner.want(200, start, message("production", "closed"))
	statuses(sessionsOf+"/closed", "rejected rejected rejected").has("!at nine")

	owner.publish(mainEnv, workFile, strings.Replace(granting("search_knowledge"), "tools:", "mounts: { allow: [knowledge] }, tools:", 1))
	owner.get(mainEnv+"/validation").is("valid", "true").has("grants them: knowledge")
	owner.want(200, start, message("production", "open"))
	statuses(sessionsOf+"/open", "completed completed rejected").has(`[knowledge/hours.md, line 1]\nOpen at nine.`)

	owner.want(200, "PUT "+mainEnv+"/storage/knowledge/hours.md", "The agent's own.")
	owner.want(200, start, message("production", "own")).has("The agent's own.")

	const helper = "/agents/helper/environments/main"
	owner.want(201, "POST /agents", `{"name": "Helper", "kind": "assistant"}`)
	owner.want(200, "PUT "+helper+"/connections/model", object("kind", "llm", "baseUrl", testenv.Model(t, script)))
	owner.want(200, "PATCH "+helper+"/profile", `{"model": {"connection": "model", "model": "small"}}`)
	owner.want(200, "PUT "+helper+"/kit", `{"kit": "tools"}`)
	owner.want(200, "POST "+helper+"/sessions?wait=true", `{"workflow": "chat", "mode": "testing", "sessionId": "s", "message": "When?"}`)
	statuses(helper+"/sessions/s", "completed completed rejected")
}
