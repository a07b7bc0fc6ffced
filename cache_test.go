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

// A provider's cache holds a prefix of the tools, the system text and the messages, in that order.
func TestWithinAStateEachRequestIsAPrefixOfTheNext(t *testing.T) {
	script := []testenv.ModelAnswer{
		{Tool: "write_file", Args: `{"file_path": "scratchpad/a.txt", "content": "é"}`, Say: "Writing."},
		{Tool: "read_file", Args: `{"file_path": "workflows/notes/workflow.yaml"}`},
		{Tool: "write_todos", Args: `{"todos": [{"content": "Finish", "status": "pending"}]}`},
		{Tool: "archmax_set_variables", Args: `{"variables": {"count": 1}}`},
		{Tool: "archmax_set_variables", Args: `{"variables": {"count": 2}}`},
		{Tool: "no_such_tool"}, {Say: "Done."}, {Say: "Still done."},
	}
	const afterTheNewName = 4
	endpoint := must(url.Parse(testenv.Model(t, func(call testenv.ModelCall) testenv.ModelAnswer { return script[call.Answers()] })))
	var requests [][]string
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

	now := time.Now()
	agent := newAgent(t, archmax.Config{
		Root: t.TempDir(), FS: files("workflows/notes/workflow.yaml", `states: { write: { triggers: { manual: }, instructions: Write. } }`),
		Env: []string{"ARCHMAX_API_BASE_URL=" + recorder.URL, "ARCHMAX_API_KEY=none", "ARCHMAX_MODEL=scripted"}, Now: func() time.Time { return now },
	})
	for _, message := range []string{"Go", "And now?"} {
		must(agent.Send(t.Context(), archmax.Firing{SessionID: "s", Message: message}))
	}
	if len(requests) != len(script) {
		t.Fatalf("there were %d requests", len(requests))
	}
	for i := 1; i < len(requests); i++ {
		if before := requests[i-1]; slices.Equal(before, requests[i][:len(before)]) == (i == afterTheNewName) {
			t.Errorf("request %d is\n%s\nand the next\n%s", i, before, requests[i])
		}
	}
}
