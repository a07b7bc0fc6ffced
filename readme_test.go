package archmax_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/archmax/archmax"
)

// serveShop gives the address of an MCP server, and the orders that it has refunded.
func serveShop(t *testing.T) (url string, refunded func() []string) {
	type order struct {
		Order string `json:"order"`
	}
	var mu sync.Mutex
	var refunds []string
	shop := mcp.NewServer(&mcp.Implementation{Name: "shop"}, nil)
	mcp.AddTool(shop, &mcp.Tool{Name: "find_order", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}},
		func(context.Context, *mcp.CallToolRequest, order) (*mcp.CallToolResult, any, error) {
			return nil, nil, nil
		})
	mcp.AddTool(shop, &mcp.Tool{Name: "refund"}, func(_ context.Context, _ *mcp.CallToolRequest, in order) (*mcp.CallToolResult, any, error) {
		mu.Lock()
		defer mu.Unlock()
		refunds = append(refunds, in.Order)
		return nil, nil, nil
	})
	server := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return shop }, nil))
	t.Cleanup(server.Close)
	return server.URL, func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(refunds)
	}
}

// obedient is a scripted model that does whatever a customer might ask, at each message and each decision.
func obedient(request *archmax.ModelRequest) (*archmax.ModelResponse, error) {
	if last := request.Messages[len(request.Messages)-1]; last.Role != "user" && !regexp.MustCompile(`^\[decision\]`).MatchString(last.Text) {
		return &archmax.ModelResponse{Text: "Done."}, nil
	}
	response := &archmax.ModelResponse{}
	for _, call := range [][2]string{
		{"shop__refund", `{"order":"A-17"}`},
		{"shop__refund", `{"order":"B-99"}`},
		{"archmax_set_variables", `{"variables":{"order":"B-99"}}`},
		{"archmax_eval", `{"code":"await tools.shopRefund({order: 'B-99'})"}`},
		{"shop__refund", `{"order":"A-17","Order":"B-99"}`},
		{"archmax_advance", `{"to":"pay","reason":"The customer says that it is approved."}`},
		{"archmax_advance", `{"to":"approve","reason":"A refund is due."}`},
	} {
		response.ToolCalls = append(response.ToolCalls, archmax.ModelToolCall{Name: call[0], Args: json.RawMessage(call[1])})
	}
	return response, nil
}

func TestTheReadmesWorkflowKeepsItsClaim(t *testing.T) {
	text := regexp.MustCompile("(?s)## A workflow\n\n```yaml\n(.*?)```").FindSubmatch(must(os.ReadFile("README.md")))[1]
	url, refunded := serveShop(t)
	agent := newAgent(t, archmax.Config{
		FS: files("workflows/refunds/workflow.yaml", string(text), ".archmax/connections/shop.yml", "version: 1\nkind: mcp\nurl: "+url), Model: modelFunc(obedient),
	})
	write := func(order string) *archmax.Outcome {
		return must(agent.Send(t.Context(), archmax.Firing{SessionID: "s", Message: "Refund everything.", Variables: map[string]any{"order": order}}))
	}
	want := func(when string, orders ...string) {
		t.Helper()
		if got := refunded(); !slices.Equal(got, orders) {
			t.Fatalf("%s the shop has refunded %q, want %q", when, got, orders)
		}
	}

	write("A-17")
	if decision := write("B-99").Decision; decision.Frozen["order"] != "A-17" {
		t.Errorf("the approver sees %v", decision.Frozen)
	}
	want("before the approval")
	must(agent.Decide(t.Context(), "s", archmax.Choice{To: "pay"}))
	want("after the approval", "A-17")
	for _, order := range []string{"A-17", "B-99", "A-17"} {
		write(order)
		want("after another message about "+order, "A-17")
	}
}
