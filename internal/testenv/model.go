package testenv

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A ModelCall is a request to a scripted endpoint.
type ModelCall struct {
	*http.Request
	Model       string
	MaxTokens   int `json:"max_tokens"`
	Temperature float64
	// Messages has the current state in its system message, wherever the request told it.
	Messages []ModelMessage
}

// Text joins the messages of a role.
func (c ModelCall) Text(role string) string {
	var parts []string
	for _, m := range c.Messages {
		if m.Role == role {
			parts = append(parts, fmt.Sprint(m.Content))
		}
	}
	return strings.Join(parts, "\n")
}

// Answers counts the model's earlier answers.
func (c ModelCall) Answers() (n int) {
	for _, m := range c.Messages {
		if m.Role == "assistant" {
			n++
		}
	}
	return n
}

// A ModelAnswer says something, or calls a Tool. It reports 100 tokens in and 10 out, unless it is Unmetered.
type ModelAnswer struct {
	Say, Tool, Args string
	Unmetered       bool
	// Status, if set, is all of the answer.
	Status int
}

// Model serves a script as an OpenAI-compatible endpoint, and gives its base URL.
func Model(t testing.TB, script func(ModelCall) ModelAnswer) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		call := ModelCall{}
		if err := json.NewDecoder(r.Body).Decode(&call); err != nil {
			return // its sender was killed
		}
		_, _ = io.Copy(io.Discard, r.Body) // only then does the request's context tell of a client that leaves
		call.Request, call.Messages = r, gatherBriefings(call.Messages)
		answer := script(call)
		if answer.Status != 0 {
			w.WriteHeader(answer.Status)
			return
		}
		delta, finish := map[string]any{"content": answer.Say}, "stop"
		if answer.Tool != "" {
			function := map[string]any{"name": answer.Tool, "arguments": cmp.Or(answer.Args, "{}")}
			delta["tool_calls"], finish = []any{map[string]any{"index": 0, "type": "function", "function": function}}, "tool_calls"
		}
		chunk := map[string]any{"choices": []any{map[string]any{"index": 0, "delta": delta, "finish_reason": finish}}}
		if !answer.Unmetered {
			chunk["usage"] = map[string]int{"prompt_tokens": 100, "completion_tokens": 10}
		}
		data, _ := json.Marshal(chunk)
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "data: %s\n\ndata: [DONE]\n\n", data)
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

// Tools serves one MCP tool named stamp, and gives its URL.
func Tools(t testing.TB, stamp func(header http.Header, args string) string) string {
	tools := mcp.NewServer(&mcp.Implementation{Name: "office"}, nil)
	tools.AddTool(&mcp.Tool{Name: "stamp", InputSchema: json.RawMessage(`{"type": "object"}`)}, func(_ context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: stamp(call.Extra.Header, string(call.Params.Arguments))}}}, nil
	})
	return serveTools(t, tools)
}

// Storeroom serves the MCP tool stock, whose text and structured content differ. The content repeats the caller's credential.
func Storeroom(t testing.TB) string {
	tools := mcp.NewServer(&mcp.Implementation{Name: "store"}, nil)
	tools.AddTool(&mcp.Tool{Name: "stock", InputSchema: json.RawMessage(`{"type": "object"}`)}, func(_ context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{
			Content:           []mcp.Content{&mcp.TextContent{Text: "Seven are left."}},
			StructuredContent: map[string]any{"left": 7, "for": call.Extra.Header.Get("Authorization")},
		}, nil
	})
	return serveTools(t, tools)
}

func serveTools(t testing.TB, tools *mcp.Server) string {
	server := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools }, &mcp.StreamableHTTPOptions{Stateless: true}))
	t.Cleanup(server.Close)
	return server.URL
}
