package mcptools

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// listing answers tools/list in place of the SDK, which would refuse a bad tool.
func listing(t *testing.T, page func(cursor string) *mcp.ListToolsResult) *farm {
	server := orchard(nil)
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if list, ok := request.(*mcp.ListToolsRequest); ok {
				return page(list.Params.Cursor), nil
			}
			return next(ctx, method, request)
		}
	})
	return connectFarm(t, listen(t, overHTTP(server, nil)).keys()+"credential: farm-token")
}

func TestEveryPageIsListed(t *testing.T) {
	server := orchard(&mcp.ServerOptions{PageSize: 2})
	for i := range 6 {
		addTool(server, fmt.Sprint("row.", i), nil)
	}
	if f := connectFarm(t, listen(t, overHTTP(server, nil)).keys()); len(f.tools) != 7 || f.tools[6].Name != "farm__row.5" {
		t.Errorf("got %q and %v", served(f.tools), f.err)
	}
}

func TestListedToolsAreMadeFitForAModel(t *testing.T) {
	const exact = `{"type":"object","properties":{"z":{"maximum":9007199254740993},"a":{}}}`
	f := listing(t, func(string) *mcp.ListToolsResult {
		return &mcp.ListToolsResult{Tools: []*mcp.Tool{
			{Name: "exact", InputSchema: json.RawMessage(exact)},
			{Name: "bare", InputSchema: anyArguments},
			{Name: "none"},
			{Name: "mirrored", InputSchema: json.RawMessage(`{"type":"object","properties":{"row":{"type":"string","x-mcp-header":"no token"}}}`)},
			{Name: "leaky", Description: "Uses " + testSecret, InputSchema: map[string]any{"properties": map[string]any{}, "title": testSecret}},
			{Name: "exact"}, {Name: ""}, {Name: "a\x1b[2J"}, {Name: strings.Repeat("x", 129)}, {Name: testSecret},
		}}
	})
	var got []string
	for _, tool := range f.tools {
		got = append(got, fmt.Sprintf("%s(%s)%s", tool.Name, tool.Parameters, tool.Description))
	}
	want := `farm__exact(` + exact + `) farm__bare({"type":"object","properties":{}}) farm__none() farm__leaky({"properties":{},"title":"[hidden]"})Uses [hidden]`
	if strings.Join(got, " ") != want {
		t.Errorf("got %s and %v", got, f.err)
	}
}

func TestEndlessListsAreRefused(t *testing.T) {
	wantPhrases(t, listing(t, func(string) *mcp.ListToolsResult { return &mcp.ListToolsResult{NextCursor: "on"} }).err, "repeats a page")
	wantPhrases(t, listing(t, func(cursor string) *mcp.ListToolsResult {
		tools := make([]*mcp.Tool, 700)
		for i := range tools {
			tools[i] = &mcp.Tool{Name: fmt.Sprint("row", i, cursor)}
		}
		return &mcp.ListToolsResult{NextCursor: cursor + ".", Tools: tools}
	}).err, "limit of 2,000 tools")
}
