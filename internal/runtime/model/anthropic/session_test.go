package anthropic_test

import (
	"encoding/base64"
	"net/http/httptest"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/testenv"
)

const invoiceWorkflow = `
runtime: { engine: archmax-harness, version: "3" }
states:
  check:
    triggers: { manual: {} }
    instructions: Check the invoice.
    transitions: [{ to: approve, description: It is as ordered. }]
  approve:
    type: human
    instructions: Pay it?
    transitions: [{ to: pay, type: approve, description: Pay it }]
  pay:
    instructions: Say that it is paid.
    tools: { forbid: [write_file] }
`

func TestASessionKeepsItsCacheAndItsThinkingThroughADecisionAndARestart(t *testing.T) {
	short, long := testenv.PDF("Total: 40"), testenv.PDF(slices.Repeat([]string{"Terms"}, 11)...)
	reads := func(path string) object { return calls("read_file", object{"file_path": "skills/" + path}) }
	s := serve(t,
		answers("tool_use", thinks("Read."), reads("short.pdf"), reads("long.pdf")),
		answers("tool_use", thinks("Fine."), text("I will ask."), calls("archmax_advance", object{"to": "approve", "reason": "As ordered"})),
		answers("end_turn", thinks("Wait."), text("A person decides.")),
		answers("end_turn", thinks("Done."), text("Paid.")))
	listening := httptest.NewServer(s)
	defer listening.Close()
	config := archmax.Config{
		FS: fstest.MapFS{
			"workflows/invoice/workflow.yaml": {Data: []byte(invoiceWorkflow)},
			"skills/short.pdf":                {Data: []byte(short)}, "skills/long.pdf": {Data: []byte(long)},
		},
		Store: archmax.MemoryStore(), Images: archmax.DefaultImages(),
		Env: []string{"ARCHMAX_API_BASE_URL=" + listening.URL + "/anthropic", "ARCHMAX_API_KEY=" + testKey, "ARCHMAX_MODEL=" + newest},
	}
	start := func() *archmax.Agent {
		agent, err := archmax.New(t.Context(), config)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = agent.Close() })
		return agent
	}
	outcome, err := start().Send(t.Context(), archmax.Firing{Message: "Check it."})
	if err == nil {
		outcome, err = start().Decide(t.Context(), outcome.SessionID, archmax.Choice{To: "pay"})
	}
	if err != nil || outcome.Reply != "Paid." {
		t.Fatalf("got %+v, %v", outcome, err)
	}
	last, encoded := s.last(), base64.StdEncoding.EncodeToString
	wantPhrases(t, last.body, "Total: 40", encoded([]byte(short)), "Terms", "!"+encoded([]byte(long)))
	if written := s.got[2].marked; last.cached != written[len(written)-1] || last.thoughts != 3 || slices.Contains(last.offered, "write_file") {
		t.Errorf("%d blocks of %v were cached, with %d thoughts and the tools %v", last.cached, written, last.thoughts, last.offered)
	}
}
