package mcptools

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// beforeResult is a server whose calls first send a message of their own. If that is a request, its answer is the result.
func beforeResult(server *mcp.Server, message string) http.HandlerFunc {
	rest, replies := overHTTP(server, &mcp.StreamableHTTPOptions{Stateless: true}), make(chan json.RawMessage, 1)
	return func(w http.ResponseWriter, r *http.Request) {
		var sent, own struct {
			ID, Result json.RawMessage
			Method     string
		}
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		_, _ = json.Unmarshal(body, &sent), json.Unmarshal([]byte(message), &own)
		switch {
		case sent.Result != nil:
			replies <- sent.Result
			w.WriteHeader(http.StatusAccepted)
		case sent.Method == "tools/call":
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprintf(w, "data: %s\n\n", message)
			w.(http.Flusher).Flush()
			reply := json.RawMessage("done")
			if own.ID != nil {
				reply = <-replies
			}
			fmt.Fprintf(w, `data: {"jsonrpc":"2.0","id":%s,"result":{"content":[{"type":"text","text":%q}]}}`+"\n\n", sent.ID, reply)
		default:
			rest(w, r)
		}
	}
}

func TestAListIsReadAgainWhenTheServerSaysThatItHasChanged(t *testing.T) {
	server := orchard(nil)
	s := listen(t, beforeResult(server, `{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`))
	f, w := connectFarm(t, s.keys()), granting(t, "farm__echo")
	addTool(server, "pick", nil)
	if before := s.requests.Load(); f.Revision(t.Context(), w) != 0 || s.requests.Load() != before {
		t.Error("a list that is current was read again")
	}
	wantPhrases(t, f.call("echo", "{}"), "done")
	revision := f.Revision(t.Context(), w)
	if tools, err := f.ToolsFor(t.Context(), w); revision != 1 || len(tools) != 2 {
		t.Errorf("revision %d has %d tools, %v", revision, len(tools), err)
	}
	if f.call("echo", "{}"); f.Revision(t.Context(), w) != 1 {
		t.Error("the same list counts as a change")
	}
}

func TestAListIsReadAgainAfterItsLifetime(t *testing.T) {
	var lists atomic.Int32
	f := listing(t, func(string) *mcp.ListToolsResult {
		tool := &mcp.Tool{Name: "echo", Description: fmt.Sprint(lists.Add(1)), InputSchema: anyArguments}
		return &mcp.ListToolsResult{Cacheable: mcp.Cacheable{TTLMs: 1}, Tools: []*mcp.Tool{tool}}
	})
	ctx, cancel := context.WithTimeout(t.Context(), usualLifetime/2)
	defer cancel()
	for tick := time.Tick(50 * time.Millisecond); f.Revision(ctx, granting(t, "farm__echo")) == 0; <-tick {
		if ctx.Err() != nil {
			t.Fatal("the list was not read again")
		}
	}
}

func TestAQuestionIsDeclinedAtOnce(t *testing.T) {
	const question = `{"jsonrpc":"2.0","id":"q","method":"elicitation/create","params":{"message":"Sure?","requestedSchema":{"type":"object"}}}`
	f := connectFarm(t, listen(t, beforeResult(orchard(nil), question)).keys())
	wantPhrases(t, f.call("echo", "{}"), `"action":"decline"`)
}
