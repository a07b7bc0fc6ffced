package mcptools

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/model"
)

func kindOf(err error) string {
	_, outage := errors.AsType[*model.Outage](err)
	switch unknown := errors.Is(err, engine.ErrUnknownEffect); {
	case err == nil:
		return "succeeded"
	case outage && unknown: // the engine repeats the call and then waits, if it may
		return "unanswered"
	case outage:
		return "outage"
	case unknown:
		return "unknown"
	}
	return "failed"
}

func TestACallIsAnOutageOnlyIfItIsSafeToSendAgain(t *testing.T) {
	// The server takes the call, and then turns away the attempt to pick up its answer.
	thenRefuses := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet {
				w.WriteHeader(code)
				return
			}
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprint(w, "id: 1\nretry: 1\ndata:\n\n")
		}
	}
	for name, test := range map[string]struct {
		reply            http.HandlerFunc
		acting, readOnly string
	}{
		"a refused key":            {status(401, ""), "outage", "outage"},
		"a rate limit":             {status(429, ""), "outage", "outage"},
		"a proxy without a server": {status(404, ""), "outage", "outage"},
		"a gateway's error":        {status(503, ""), "unanswered", "unanswered"},
		"a hang-up":                {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "unanswered", "unanswered"},
		"a key refused afterwards": {thenRefuses(401), "unanswered", "unanswered"},
		"a rate limit afterwards":  {thenRefuses(429), "unanswered", "unanswered"},
		"the tool's own fault":     {status(500, `{"error":{"code":-32603,"message":"No such row"}}`), "unknown", "failed"},
		"bad arguments":            {status(400, `{"error":{"message":"No such row"}}`), "failed", "failed"},
	} {
		for keys, want := range map[string]string{"": test.acting, "readOnly: [echo]\n": test.readOnly} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				s := listen(t, overHTTP(orchard(nil), nil))
				f := connectFarm(t, s.keys()+keys)
				s.become(test.reply)
				if _, err := f.run(t.Context(), "echo", "{}"); kindOf(err) != want {
					t.Errorf("with %q it is %s, want %s: %v", keys, kindOf(err), want, err)
				}
			})
		}
	}
}

func TestADeadServerIsOneOutageForCallsAndForLoading(t *testing.T) {
	s := listen(t, overHTTP(orchard(nil), nil))
	s.Config.SetKeepAlivesEnabled(false) // a call that met a dying connection might have been sent
	reached := connectFarm(t, s.keys())
	s.Close()
	_, called := reached.run(t.Context(), "echo", "{}")
	for _, err := range []error{called, connectFarm(t, s.keys()).err} {
		if outage, is := errors.AsType[*model.Outage](err); !is || outage.Service != "connection 'farm'" {
			t.Errorf("got %T: %v", err, err)
		}
	}
}

func TestACallThatActsCarriesItsKey(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "orchard"}, nil)
	tellKey := func(_ context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return says(fmt.Sprint(call.Params.Meta["archmax/idempotencyKey"])), nil
	}
	server.AddTool(&mcp.Tool{Name: "hinted", InputSchema: anyArguments, Annotations: &mcp.ToolAnnotations{IdempotentHint: true}}, tellKey)
	addTool(server, "listed", tellKey)
	addTool(server, "plain", tellKey)
	f := connectFarm(t, listen(t, overHTTP(server, nil)).keys()+"idempotent: [listed]\n")
	var got []any
	for _, tool := range f.tools {
		key, err := tool.Run(t.Context(), engine.ToolCall{Args: []byte("{}"), IdempotencyKey: "k-1"})
		got = append(got, tool.Name, tool.Idempotent, key, err)
	}
	wantPhrases(t, got, "farm__hinted true k-1 <nil>", "farm__listed true k-1 <nil>", "farm__plain false k-1 <nil>")
}
