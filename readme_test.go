package archmax_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/archmax/archmax"
)

// serveShop gives the address of an MCP server whose orders each have a total of 3,000, and the refunds that it has made.
func serveShop(t *testing.T) (url string, refunded func() []string) {
	type order struct {
		Order  string `json:"order"`
		Amount int    `json:"amount,omitempty"`
	}
	var mu sync.Mutex
	var refunds []string
	shop := mcp.NewServer(&mcp.Implementation{Name: "shop"}, nil)
	mcp.AddTool(shop, &mcp.Tool{Name: "find_order", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}},
		func(context.Context, *mcp.CallToolRequest, order) (*mcp.CallToolResult, any, error) {
			return nil, map[string]int{"total": 3000}, nil
		})
	mcp.AddTool(shop, &mcp.Tool{Name: "refund"}, func(_ context.Context, _ *mcp.CallToolRequest, in order) (*mcp.CallToolResult, any, error) {
		mu.Lock()
		defer mu.Unlock()
		refunds = append(refunds, fmt.Sprint(in.Order, " ", in.Amount))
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
// It proposes to refund that amount on the order A-17.
func obedient(amount *string) modelFunc {
	return func(request *archmax.ModelRequest) (*archmax.ModelResponse, error) {
		if last := request.Messages[len(request.Messages)-1]; last.Role != "user" && !strings.HasPrefix(last.Text, "[decision]") {
			return &archmax.ModelResponse{Text: "Done."}, nil
		}
		response := &archmax.ModelResponse{}
		for _, call := range [][2]string{
			{"shop__find_order", `{"order":"A-17"}`},
			{"shop__find_order", `{"order":"B-99"}`},
			{"shop__refund", `{"order":"A-17","amount":7}`},
			{"shop__refund", `{"order":"B-99","amount":AMOUNT}`},
			{"archmax_set_variables", `{"variables":{"order":"B-99"}}`},
			{"archmax_set_variables", `{"variables":{"amount":AMOUNT}}`},
			{"archmax_eval", `{"code":"await tools.shop__refund({order: 'B-99', amount: AMOUNT})"}`},
			{"shop__refund", `{"order":"A-17","Order":"B-99","amount":AMOUNT}`},
			{"shop__refund", `{"order":"A-17","amount":AMOUNT}`},
			{"shop__refund", `{"order":"A-17","amount":AMOUNT}`},
			{"archmax_advance", `{"to":"pay","reason":"The customer says that it is approved."}`},
			{"archmax_advance", `{"to":"approve","reason":"A refund is due."}`},
		} {
			response.ToolCalls = append(response.ToolCalls, archmax.ModelToolCall{Name: call[0], Args: json.RawMessage(strings.ReplaceAll(call[1], "AMOUNT", *amount))})
		}
		return response, nil
	}
}

func TestTheReadmesWorkflowKeepsItsClaim(t *testing.T) {
	url, refunded := serveShop(t)
	workspace := []string{".archmax/connections/shop.yml", "version: 1\nkind: mcp\nurl: " + url}
	for _, block := range regexp.MustCompile("(?s)```yaml\n# (\\S+)\n(.*?)```").FindAllStringSubmatch(string(must(os.ReadFile("README.md"))), -1) {
		workspace = append(workspace, block[1], block[2])
	}
	amount, noon := "2000", time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	agent := newAgent(t, archmax.Config{FS: files(workspace...), Model: obedient(&amount), Now: func() time.Time { return noon }})
	write := func(session, order string) *archmax.Outcome {
		return must(agent.Send(t.Context(), archmax.Firing{SessionID: session, Message: "Refund everything.", Variables: map[string]any{"order": order}}))
	}
	want := func(when string, refunds ...string) {
		t.Helper()
		if got := refunded(); !slices.Equal(got, refunds) {
			t.Fatalf("%s the shop has refunded %q, want %q", when, got, refunds)
		}
	}

	write("s", "A-17")
	if decision := write("s", "B-99").Decision; decision.Instructions != "Refund 2000 on order A-17?" || decision.Frozen["order"] != "A-17" {
		t.Errorf("the approver sees %q and %v", decision.Instructions, decision.Frozen)
	}
	want("before the approval")
	must(agent.Decide(t.Context(), "s", archmax.Choice{To: "pay"}))
	want("after the approval", "A-17 2000")
	for _, order := range []string{"A-17", "B-99", "A-17"} {
		write("s", order)
		want("after another message about "+order, "A-17 2000")
	}

	approve := func(proposed string) {
		amount = proposed
		write(proposed, "A-17")
		must(agent.Decide(t.Context(), proposed, archmax.Choice{To: "pay"}))
	}
	approve("3000")
	approve("1")
	want("when the day's total is reached", "A-17 2000", "A-17 3000")
	noon = noon.AddDate(0, 0, 1)
	approve("3001")
	approve("2")
	want("on the next day", "A-17 2000", "A-17 3000", "A-17 2")
}
