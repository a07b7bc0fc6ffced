// Command shop is the made-up shop of the retail example: an MCP server on stdio.
//
// Like a back-office API with a powerful key, it checks nothing, so only the workflow's rules protect it.
// A change sets the order's status and nothing else, and is forgotten when the program ends.
package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"log"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

//go:embed records.json
var records []byte

type record = map[string]any

type shop struct {
	mu                      sync.Mutex
	Users, Orders, Products map[string]record
}

// A tool has string arguments, except that a name ending in _ids is a list of strings.
type tool struct {
	name, description, arguments string
	// status is what the tool makes of the order's status. It is empty to leave that as it is.
	status string
}

const (
	address = " address1 address2 city state country zip"
	swap    = "order_id item_ids new_item_ids payment_method_id"
)

var tools = []tool{
	{name: "find_user_id_by_email", description: "Finds a customer's id.", arguments: "email"},
	{name: "find_user_id_by_name_zip", description: "Finds a customer's id.", arguments: "first_name last_name zip"},
	{name: "get_user_details", description: "Reads a customer's profile, with their payment methods and orders.", arguments: "user_id"},
	{name: "get_order_details", description: "Reads an order.", arguments: "order_id"},
	{name: "get_product_details", description: "Reads a product, with its variants.", arguments: "product_id"},
	{name: "modify_user_address", description: "Changes a customer's usual address.", arguments: "user_id" + address},
	{name: "modify_pending_order_address", description: "Changes where an order is sent.", arguments: "order_id" + address},
	{name: "modify_pending_order_payment", description: "Changes how an order is paid.", arguments: "order_id payment_method_id"},
	{name: "modify_pending_order_items", description: "Swaps items before they are sent.", arguments: swap, status: "pending (items swapped)"},
	{name: "cancel_pending_order", description: "Cancels an order and refunds it.", arguments: "order_id reason", status: "cancelled"},
	{name: "return_delivered_order_items", description: "Takes items back.", arguments: "order_id item_ids payment_method_id", status: "return requested"},
	{name: "exchange_delivered_order_items", description: "Exchanges delivered items.", arguments: swap, status: "exchange requested"},
}

func main() {
	if err := newServer().Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}

func newServer() *mcp.Server {
	var s shop
	if err := json.Unmarshal(records, &s); err != nil {
		panic(err)
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "shop", Version: "1"}, nil)
	for _, t := range tools {
		mcp.AddTool(server, t.declaration(), func(_ context.Context, _ *mcp.CallToolRequest, args record) (*mcp.CallToolResult, any, error) {
			text, err := s.run(t, args)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, err
		})
	}
	return server
}

func (t tool) declaration() *mcp.Tool {
	names, properties := strings.Fields(t.arguments), record{}
	for _, name := range names {
		if properties[name] = (record{"type": "string"}); strings.HasSuffix(name, "_ids") {
			properties[name] = record{"type": "array", "items": record{"type": "string"}}
		}
	}
	return &mcp.Tool{
		Name: t.name, Description: t.description, InputSchema: record{"type": "object", "properties": properties, "required": names},
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: strings.HasPrefix(t.name, "find_") || strings.HasPrefix(t.name, "get_")},
	}
}

var errNotFound = errors.New("there is no such record")

// run returns a customer's id, or else the record that the tool's first argument names.
func (s *shop) run(t tool, args record) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if strings.HasPrefix(t.name, "find_") {
		return s.findUser(args)
	}
	key := strings.Fields(t.arguments)[0]
	found := map[string]map[string]record{"user_id": s.Users, "order_id": s.Orders, "product_id": s.Products}[key][args[key].(string)]
	if found == nil {
		return "", errNotFound
	}
	if t.status != "" {
		found["status"] = t.status
	}
	text, err := json.Marshal(found)
	return string(text), err
}

func (s *shop) findUser(args record) (string, error) {
	for id, user := range s.Users {
		name, zip := user["name"].(record), user["address"].(record)["zip"]
		if user["email"] == args["email"] || name["first_name"] == args["first_name"] && name["last_name"] == args["last_name"] && zip == args["zip"] {
			return id, nil
		}
	}
	return "", errNotFound
}
