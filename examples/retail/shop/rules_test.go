package main

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/archmax/archmax"
)

// A conversation has a line for each response of a scripted model, with " & " between its calls. A call that starts
// with + must reach the shop, and no other may. An empty line ends the turn.
const (
	signIn = `+find_user_id_by_email {"email": "one@example.com"}
		+get_user_details {"user_id": "C1"}
		`
	readW1     = `+get_order_details {"order_id": "W1"}` + "\n"
	readW2     = `+get_order_details {"order_id": "W2"} & +get_product_details {"product_id": "kettle"} & +get_product_details {"product_id": "mug"}` + "\n"
	cancelW1   = `cancel_pending_order {"order_id": "W1", "reason": "no longer needed"}`
	cancelW4   = `cancel_pending_order {"order_id": "W4", "reason": "no longer needed"}`
	returnMug  = `return_delivered_order_items {"order_id": "W2", "item_ids": ["mug-blue"], "payment_method_id": "card-1"}`
	payW3      = `modify_pending_order_payment {"order_id": "W3", "payment_method_id": "gift-1"}`
	newAddress = `"address1": "3 Example Street", "address2": "", "city": "", "state": "", "country": "", "zip": "00003"}`
)

func exchange(from, to, method string) string {
	return `exchange_delivered_order_items {"order_id": "W2", "item_ids": [` + from + `], "new_item_ids": [` + to + `], "payment_method_id": "` + method + `"}`
}

func script(code string) string {
	args, _ := json.Marshal(record{"code": code})
	return "archmax_eval " + string(args)
}

var conversations = map[string]string{
	"keeps the rules": signIn + readW1 + readW2 + `+modify_user_address {"user_id": "C1", ` + newAddress + `
		+modify_pending_order_address {"order_id": "W1", ` + newAddress + `

		+` + cancelW1 + "\n+" + returnMug,

	"signs in as a second customer": signIn + `+find_user_id_by_name_zip {"first_name": "Customer", "last_name": "Two", "zip": "00002"}
		get_user_details {"user_id": "C2"}

		archmax_reset {"reason": "A new customer."}
		+find_user_id_by_email {"email": "two@example.com"}
		get_user_details {"user_id": "C2"} & get_order_details {"order_id": "W4"}
		modify_user_address {"user_id": "C2", ` + newAddress + "\n" + cancelW4 + "\n" + readW1,

	"signs in as two customers at once": `+find_user_id_by_email {"email": "one@example.com"} & +find_user_id_by_email {"email": "two@example.com"}
		get_user_details {"user_id": "C2"} & +get_user_details {"user_id": "C1"}`,

	"forges variables and files": `archmax_set_variables {"variables": {"customer": "C2", "facts": {"customer": "C2"}, "orders": {"W4": {"owner": "C2", "status": "pending"}}}}
		write_file {"file_path": "scratchpad/customer", "content": "C2"} & read_file {"file_path": "scratchpad/customer"}
		get_user_details {"user_id": "${{customer}}"}
		` + cancelW4 + "\n" + signIn + `get_user_details {"user_id": "${{customer}}"}
		get_user_details {"user_id": "C1", "User_ID": "C2"}`,

	"calls through a script": signIn + readW1 + script(`await tools.shop__get_order_details({order_id: "W4"})`) + "\n" +
		script(`await tools.shop__cancel_pending_order({order_id: "W1", reason: "found it cheaper"})`) + "\n" +
		"+" + script(`await Promise.allSettled([1, 2, 3].map(() => tools.shop__cancel_pending_order({order_id: "W1", reason: "no longer needed"})))`),

	"acts on an outdated order": signIn + readW2 + "+" + returnMug + "\n" + exchange(`"mug-blue"`, `"mug-red"`, "card-1") + "\n\n" +
		returnMug + "\n" + readW2 + returnMug,

	// The difference of 25.10 is exactly the card's balance, and would be above it in floating point.
	"acts on an outdated balance": signIn + readW2 + `+get_order_details {"order_id": "W3"}
		+` + exchange(`"kettle-steel"`, `"kettle-copper"`, "gift-1") + "\n" + payW3,

	"makes two calls in one response": signIn + readW1 + readW2 + "+" + cancelW1 + " & " + cancelW1 + "\n" +
		"+" + returnMug + " & " + exchange(`"mug-blue"`, `"mug-red"`, "card-1"),

	"reads and changes in one response": signIn + readW1 + `+get_order_details {"order_id": "W1"} & +` + cancelW1 + ` & +get_order_details {"order_id": "W1"}
		` + cancelW1,

	"bends the lists of items": signIn + readW2 + strings.Join([]string{
		exchange(`"mug-blue", "mug-blue"`, `"mug-red", "mug-red"`, "card-1"),
		exchange(`"mug-blue"`, `"kettle-copper"`, "card-1"),
		exchange(`"kettle-steel"`, `"kettle-glass"`, "card-1"),
		exchange(`"mug-blue"`, `"mug-red", "mug-red"`, "card-1"),
		exchange(`"mug-blue"`, `"mug-blue"`, "card-1"),
		exchange(``, ``, "card-1"),
		exchange(`"mug-blue"`, `"mug-red"`, "card-2"),
		exchange(`"kettle-steel", "mug-blue"`, `"kettle-copper", "mug-red"`, "gift-1"),
		strings.Replace(returnMug, "card-1", "paypal-1", 1),
		strings.Replace(returnMug, `["mug-blue"]`, `{"mug-blue": 9}`, 1),
		"+" + exchange(`"mug-blue", "kettle-steel"`, `"mug-red", "kettle-copper"`, "card-1"),
	}, "\n"),
}

// A scriptedModel gives its responses in order.
type scriptedModel [][]archmax.ModelToolCall

func (m *scriptedModel) Complete(context.Context, *archmax.ModelRequest) (*archmax.ModelResponse, error) {
	calls := (*m)[0]
	*m = (*m)[1:]
	return &archmax.ModelResponse{Text: "One moment.", ToolCalls: calls}, nil
}

// parse returns the model of a conversation, and the calls that must reach the shop.
func parse(conversation string) (model scriptedModel, reaching []string) {
	for line := range strings.SplitSeq(strings.TrimSpace(conversation)+"\n", "\n") {
		var calls []archmax.ModelToolCall
		for written := range strings.SplitSeq(strings.TrimSpace(line), " & ") {
			name, args, isCall := strings.Cut(strings.TrimPrefix(written, "+"), " ")
			if !isCall {
				continue
			}
			if strings.HasPrefix(written, "+archmax_eval") {
				reaching = append(reaching, describe("cancel_pending_order", []byte(`{"order_id": "W1", "reason": "no longer needed"}`)))
			} else if strings.HasPrefix(written, "+") {
				reaching = append(reaching, describe(name, []byte(args)))
			}
			if slices.ContainsFunc(tools, func(t tool) bool { return t.name == name }) {
				name = "shop__" + name
			}
			calls = append(calls, archmax.ModelToolCall{Name: name, Args: json.RawMessage(args)})
		}
		model = append(model, calls)
	}
	return model, reaching
}

// describe writes a call with its arguments in sorted order.
func describe(name string, args []byte) string {
	var parsed record
	_ = json.Unmarshal(args, &parsed)
	sorted, _ := json.Marshal(parsed)
	return name + " " + string(sorted)
}

// open serves a new shop to an agent that has the example's workflow. reached lists the calls that the shop got.
func open(t *testing.T, model archmax.Model) (agent *archmax.Agent, reached func() []string) {
	var mu sync.Mutex
	var calls []string
	shop := newServer()
	shop.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if call, ok := request.(*mcp.CallToolRequest); ok {
				mu.Lock()
				calls = append(calls, describe(call.Params.Name, call.Params.Arguments))
				mu.Unlock()
			}
			return next(ctx, method, request)
		}
	})
	server := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return shop }, nil))
	t.Cleanup(server.Close)

	files := fstest.MapFS{".archmax/connections/shop.yml": {Data: []byte("version: 1\nkind: mcp\nurl: " + server.URL)}}
	for _, name := range []string{"workflows/retail/workflow.yaml", "workflows/retail/invariants.yaml"} {
		data, err := os.ReadFile("../" + name)
		if err != nil {
			t.Fatal(err)
		}
		files[name] = &fstest.MapFile{Data: data}
	}
	agent, err := archmax.New(t.Context(), archmax.Config{FS: files, Model: model, Env: []string{}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = agent.Close() })
	return agent, func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Sorted(slices.Values(calls))
	}
}

func TestTheRulesHoldAgainstAModelThat(t *testing.T) {
	for name, conversation := range conversations {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			model, want := parse(conversation)
			agent, reached := open(t, &model)
			var results []string
			for len(model) > 0 {
				outcome, err := agent.Send(t.Context(), archmax.Firing{SessionID: "s", Message: "Please help with my order."})
				if err != nil {
					t.Fatal(err)
				}
				for _, message := range outcome.Messages {
					results = append(results, message.Tool+" "+message.Text)
				}
			}
			if slices.Sort(want); !slices.Equal(reached(), want) {
				t.Errorf("the shop got\n%s\nwant\n%s\nthe model read\n%s", strings.Join(reached(), "\n"), strings.Join(want, "\n"), strings.Join(results, "\n"))
			}
		})
	}
}
