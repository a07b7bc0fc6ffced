package archmax_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/testenv"
)

func TestFactsComeFromStructuredContentAlsoInAReplay(t *testing.T) {
	config := archmax.Config{Root: t.TempDir(), Env: []string{"ARCHMAX_API_BASE_URL=script:replies.yaml", "ARCHMAX_CREDENTIAL_STORE=the-stores-token"}}
	must(0, os.CopyFS(config.Root, files(
		".archmax/connections/store.yml", "version: 1\nkind: mcp\ncredential: store\nurl: "+testenv.Storeroom(t),
		"replies.yaml", "replies: [{ after: user, call: [{ store__stock: { part: bell } }, { write_todos: { todos: [] } }] }, { say: Done. }]",
		"workflows/desk/workflow.yaml", `
facts: { stock: { from: store__stock, key: args.part, maxAge: 1h } }
states:
  sell: { triggers: { manual: }, tools: { allow: [store__stock, { tool: write_todos, when: "facts.stock.bell.left > 5 && now.getFullYear() == 2001" }] } }`,
		"workflows/desk/tests/then.test.yaml", `{ title: T, description: D, clock: 2001-05-04, realTools: [store__stock], steps: [
  { send: A bell }, { facts: { expect: { stock: { bell: { left: 7 } } } } } ] }`)))

	agent := newAgent(t, config)
	outcome := must(agent.Send(t.Context(), archmax.Firing{Message: "A bell"}))
	facts := must(agent.Session(t.Context(), outcome.SessionID)).Facts
	if shown := string(must(json.Marshal(facts))); !strings.HasPrefix(shown, `[{"name":"stock","key":"bell","value":{"for":"Bearer [hidden]","left":7},"tool":"store__stock"`) {
		t.Errorf("the facts are %s", shown)
	}

	for _, options := range []archmax.CaseOptions{{Record: true}, {Replay: true}} {
		if verdict := must(archmax.RunCases(t.Context(), config, options)).Results[0].Verdict; verdict.Status != "passed" {
			t.Errorf("with %+v: %s", options, verdict.Failures)
		}
	}
	if saved := string(must(os.ReadFile(filepath.Join(config.Root, "workflows/desk/tests/recordings/then.json")))); !strings.Contains(saved, "Updated todo list") {
		t.Errorf("the condition did not see the case's clock:\n%s", saved)
	}
}
