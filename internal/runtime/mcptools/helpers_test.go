package mcptools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/archmax/archmax/internal/spec/connection"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/spec/workflow"
)

const testSecret = `pe/ar&"7731`

var anyArguments = json.RawMessage(`{"type":"object"}`)

func says(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

func addTool(server *mcp.Server, name string, run mcp.ToolHandler) {
	server.AddTool(&mcp.Tool{Name: name, InputSchema: anyArguments}, run)
}

// orchard is a server whose tool echo returns its arguments as they arrived.
func orchard(options *mcp.ServerOptions) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "orchard"}, options)
	addTool(server, "echo", func(_ context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return says(string(call.Params.Arguments)), nil
	})
	return server
}

func overHTTP(server *mcp.Server, options *mcp.StreamableHTTPOptions) http.HandlerFunc {
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options).ServeHTTP
}

// A site listens on loopback, with a handler that a test can replace.
type site struct {
	*httptest.Server
	handler  atomic.Value
	requests atomic.Int32
}

func listen(t *testing.T, handler http.HandlerFunc) *site {
	s := &site{}
	s.become(handler)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		s.handler.Load().(http.HandlerFunc)(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *site) become(handler http.HandlerFunc) { s.handler.Store(handler) }

func (s *site) keys() string { return "url: " + s.URL + "\n" }

func status(code int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, body, code) }
}

// answers gives every request the same result, which no SDK has checked.
func answers(result string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var request struct{ ID json.RawMessage }
		_ = json.NewDecoder(r.Body).Decode(&request)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":%s}`, request.ID, result)
	}
}

// newPool takes the keys of MCP connections by slug.
func newPool(t *testing.T, keys map[string]string) *Pool {
	files := fstest.MapFS{}
	for slug, text := range keys {
		files[connection.File(slug)] = &fstest.MapFile{Data: []byte("version: 1\nkind: mcp\n" + text)}
	}
	pool := NewPool(Host{Authored: files, Dir: t.TempDir(), Credential: func(_ context.Context, c *connection.Connection) (string, error) {
		name := c.Credential
		if name != "farm-token" {
			return "", errors.New("no such credential")
		}
		return testSecret, nil
	}})
	t.Cleanup(pool.Close)
	return pool
}

func workflowWith(t *testing.T, state string) *workflow.Workflow {
	t.Helper()
	spec := "states:\n  work:\n    instructions: Work.\n    triggers: {manual: {}}\n    " + state + "\n"
	w, findings := workflow.Load(fstest.MapFS{workflow.File("harvest", workflow.SpecFile): {Data: []byte(spec)}}, "harvest")
	if w == nil {
		t.Fatal(findings)
	}
	return w
}

func granting(t *testing.T, entries string) *workflow.Workflow {
	t.Helper()
	return workflowWith(t, "tools: {allow: ["+entries+"]}")
}

// A farm is the pool of one connection, with that slug.
type farm struct {
	*Pool
	t     *testing.T
	tools []engine.Tool
	err   error
}

func connectFarm(t *testing.T, keys string) *farm {
	f := &farm{Pool: newPool(t, map[string]string{"farm": keys}), t: t}
	f.tools, f.err = f.ToolsFor(t.Context(), granting(t, "farm__echo"))
	return f
}

func (f *farm) run(ctx context.Context, name, args string) (string, error) {
	for _, tool := range f.tools {
		if tool.Name == "farm__"+name {
			return tool.Run(ctx, engine.ToolCall{Args: json.RawMessage(args)})
		}
	}
	return "", fmt.Errorf("the tool was not listed: %w", f.err)
}

func (f *farm) call(name, args string) string {
	text, err := f.run(f.t.Context(), name, args)
	if err != nil {
		return "Error: " + err.Error()
	}
	return text
}

func (f *farm) wantEcho() {
	f.t.Helper()
	const args = `{"crate":9007199254740993}`
	if got := f.call("echo", args); got != args {
		f.t.Errorf("echo gave %s", got)
	}
}

// wantPhrases takes a leading ! to mean that the phrase must be absent.
func wantPhrases(t *testing.T, got any, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if bare, absent := strings.CutPrefix(phrase, "!"); strings.Contains(fmt.Sprint(got), bare) == absent {
			t.Errorf("want %q in: %.1000v", phrase, got)
		}
	}
}
