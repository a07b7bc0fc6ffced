package httpapi

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/service/identity/access"
)

func (s *Server) mcpRoutes() {
	add(s, route{
		on: "POST " + environmentPath + "/mcp", id: "mcp", about: "List and call the triggers of type mcp, over MCP's Streamable HTTP",
		needs: access.RunSessions, limit: maxFieldsBytes,
		options: []option{{"Idempotency-Key", "header", "string", "A call that repeats one gets the first's result, and does nothing."}},
	}, func(c *call, message mcpMessage) (mcpExchange, error) {
		// MCP demands this, key or no key. The request's own host will not do, since a page can rebind its name.
		if origin := c.r.Header.Get("Origin"); origin != "" && origin != s.PublicURL {
			return mcpExchange{}, problem.New(http.StatusForbidden, "access.cross_site", "The MCP endpoint takes no Origin but the server's --public-url. Call it from outside a browser.")
		}
		offered, err := s.app.Intake.OfferedTriggers(c, c.env)
		server := mcp.NewServer(&mcp.Implementation{Name: "archmax", Version: cmp.Or(s.Version, "unknown")}, &mcp.ServerOptions{
			// Nothing outlives a request, so any node can answer the next, and none can tell of a changed list.
			Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
			SetCacheable: func(_ context.Context, _ mcp.Request, hint *mcp.Cacheable) { hint.CacheScope = "private" },
		})
		c.addTools(server, offered)
		return mcpExchange{server, message}, err
	})
}

// An mcpMessage is one of JSON-RPC. A batch, which MCP has dropped, would be any number of firings.
type mcpMessage []byte

func (mcpMessage) schema() *huma.Schema {
	return &huma.Schema{Type: huma.TypeObject, Description: "A JSON-RPC message of MCP."}
}

func (m mcpMessage) describe(spec *huma.OpenAPI, limit int64) (*huma.RequestBody, func(*call) (any, error)) {
	schema := m.schema()
	return &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{jsonType: {Schema: schema}}}, func(c *call) (any, error) {
		body, err := c.readBody(limit)
		if err == nil {
			body, err = decode[json.RawMessage](spec.Components.Schemas, schema, body)
		}
		return mcpMessage(body), err
	}
}

// An mcpExchange is answered by the protocol's own transport.
type mcpExchange struct {
	server  *mcp.Server
	message mcpMessage
}

func (x mcpExchange) describe(responses map[string]*huma.Response) {
	message := &huma.MediaType{Schema: x.message.schema()}
	responses["200"].Content = map[string]*huma.MediaType{jsonType: message}
	responses["202"] = &huma.Response{Description: "For a notification"}
	responses["default"].Content[jsonType] = message
	responses["default"].Content["text/plain"] = &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeString}}
}

func (x mcpExchange) serve(c *call) {
	c.r.Body = io.NopCloser(bytes.NewReader(x.message))
	mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return x.server }, &mcp.StreamableHTTPOptions{
		Stateless: true, JSONResponse: true,
		// It would refuse a proxy on this machine. A page that rebinds its name is stopped by its Origin.
		DisableLocalhostProtection: true,
	}).ServeHTTP(c.w, c.r)
}
