package archmax_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/testenv"
)

const notesWorkflow = `states:
  write: { triggers: { manual: }, instructions: Write., transitions: [{ to: polish, description: Written }] }
  polish: { instructions: Polish., transitions: [{ to: review, description: Polished }] }
  review: { type: human, instructions: Read it., transitions: [{ to: stamp, type: approve, description: Good }] }
  stamp: { type: code, script: scripts/stamp.js, transitions: [{ to: post, description: Stamped }] }
  post: { instructions: Post. }
`

// A provider's cache holds a prefix of the tools, the system text and the messages, in that order.
func TestEachRequestOnTheWireExtendsTheOneBefore(t *testing.T) {
	script := []testenv.ModelAnswer{
		{Tool: "write_file", Args: `{"file_path": "scratchpad/a.txt", "content": "é"}`, Say: "Writing."},
		{Tool: "archmax_set_variables", Args: `{"variables": {"count": 1}}`},
		{Tool: "no_such_tool"},
		{Tool: "archmax_advance", Args: `{"to": "polish", "reason": "Written"}`},
		{Say: "Which tone?"},
		{Tool: "archmax_advance", Args: `{"to": "review", "reason": "Polished"}`},
		{Say: "It is with the reviewer."},
		{Say: "Not yet."},
		{Say: "Posted."},
		{Tool: "archmax_reset", Args: `{"reason": "Another"}`},
		{Say: "What about?"},
	}
	var requests [][]string
	endpoint := must(url.Parse(testenv.Model(t, func(testenv.ModelCall) testenv.ModelAnswer { return script[len(requests)-1] })))
	recorder := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := string(must(io.ReadAll(r.Body)))
		var request struct{ Tools, Messages []json.RawMessage }
		must(0, json.Unmarshal([]byte(body), &request))
		var parts []string
		for _, part := range slices.Concat(request.Tools, request.Messages) {
			parts = append(parts, string(part))
		}
		requests, r.Body = append(requests, parts), io.NopCloser(strings.NewReader(body))
		httputil.NewSingleHostReverseProxy(endpoint).ServeHTTP(w, r)
	}))
	defer recorder.Close()

	root, now := t.TempDir(), time.Now().In(time.FixedZone("", 2*60*60))
	restarted := func() *archmax.Agent {
		now = now.Add(25 * time.Minute)
		return newAgent(t, archmax.Config{
			Root: root, Env: []string{"ARCHMAX_API_BASE_URL=" + recorder.URL, "ARCHMAX_API_KEY=none", "ARCHMAX_MODEL=scripted"}, Now: func() time.Time { return now },
			FS: files("workflows/notes/workflow.yaml", notesWorkflow, "workflows/notes/scripts/stamp.js",
				`await tools.archmaxAddMessage({text: "Stamped."}); await tools.archmaxAdvance({to: "post", reason: "Stamped"})`),
		})
	}
	for _, message := range []string{"Go", "Warm", "Any news?"} {
		must(restarted().Send(t.Context(), archmax.Firing{SessionID: "s", Message: message}))
	}
	must(restarted().Decide(t.Context(), "s", archmax.Choice{To: "stamp"}))
	must(restarted().Send(t.Context(), archmax.Firing{SessionID: "s", Message: "Another"}))

	if len(requests) != len(script) {
		t.Fatalf("there were %d requests", len(requests))
	}
	for i := 1; i < len(requests); i++ {
		if before := requests[i-1]; !slices.Equal(before, requests[i][:len(before)]) {
			t.Errorf("request %d is\n%s\nand the next\n%s", i, before, requests[i])
		}
	}
	last := requests[len(requests)-1]
	for i, part := range last {
		if strings.HasPrefix(part, `{"role":"assistant"`) && strings.HasPrefix(last[i-1], `{"role":"assistant"`) {
			t.Errorf("%s follows %s", part, last[i-1])
		}
	}
}
