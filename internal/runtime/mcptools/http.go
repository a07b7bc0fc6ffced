package mcptools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/archmax/archmax/internal/base/retryafter"
	"github.com/archmax/archmax/internal/runtime/toolhttp"
)

const (
	maxErrorBytes = 64 << 10
	// maxResumes bounds the attempts to pick up an answer whose stream broke off.
	maxResumes = 2
)

var errTooLarge = errors.New("the server sent a message larger than the limit of 16 MiB")

func connectHTTP(ctx context.Context, address string, headers http.Header, via http.RoundTripper, client *mcp.Client) (mcp.Connection, error) {
	c := &roundTripper{headers: headers, via: via}
	client.AddSendingMiddleware(c.noteVersion)
	transport := &mcp.StreamableClientTransport{
		Endpoint: address, HTTPClient: &http.Client{Transport: c, CheckRedirect: toolhttp.CheckRedirect},
		MaxRetries: maxResumes, MaxEventSize: maxMessageBytes, DisableStandaloneSSE: true,
	}
	return transport.Connect(ctx)
}

// A roundTripper carries one session's requests.
type roundTripper struct {
	headers http.Header
	via     http.RoundTripper
	version atomic.Pointer[string]
}

// noteVersion stands in for the SDK, which tells the agreed version only to a
// connection that is not tapped.
func (c *roundTripper) noteVersion(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, request)
		if agreed, ok := result.(*mcp.InitializeResult); ok {
			c.version.Store(&agreed.ProtocolVersion)
		}
		return result, err
	}
}

func (c *roundTripper) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, x := request.Context(), exchangeOf(request.Context())
	// A GET picks up the answer to a request that was delivered before.
	delivering := x != nil && request.Method == http.MethodPost
	if delivering {
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { x.delivered.Store(true) }})
	}
	request = request.Clone(ctx)
	request.Header.Set("User-Agent", "archmax")
	if version := c.version.Load(); version != nil {
		request.Header.Set("Mcp-Protocol-Version", *version)
	}
	maps.Copy(request.Header, c.headers)
	response, err := c.via.RoundTrip(request)
	if err != nil {
		if delivering && toolhttp.LacksToken(err) {
			x.delivered.Store(false)
		}
		return nil, err
	}
	if response.StatusCode >= http.StatusBadRequest {
		refused := readRefusal(response)
		refused.ofRequest = delivering
		if delivering && refused.needsNewLink(request.Header) {
			x.delivered.Store(false)
		}
		return nil, refused
	}
	if !strings.HasPrefix(strings.ToLower(response.Header.Get("Content-Type")), "text/event-stream") {
		response.Body = limitedBody{http.MaxBytesReader(nil, response.Body, maxMessageBytes)}
	}
	return response, nil
}

type limitedBody struct{ io.ReadCloser }

func (b limitedBody) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		err = errTooLarge
	}
	return n, err
}

// A refusal is a response with an error status. As an error of the transport it
// fails one request, where the SDK would end the session under all the others.
type refusal struct {
	status  int
	message string
	// code is JSON-RPC's, or 0.
	code int
	// ofRequest is false if it is only the attempt to pick up an answer that was refused.
	ofRequest  bool
	retryAfter time.Duration
}

func readRefusal(response *http.Response) *refusal {
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes)) // the status tells enough without it
	var parsed struct {
		Error struct {
			Code    int
			Message string
		}
	}
	_ = json.Unmarshal(body, &parsed)                     // any other body is quoted whole
	wait, _ := retryafter.Of(response.Header, time.Now()) // without it, the host chooses the wait
	return &refusal{
		status: response.StatusCode, code: parsed.Error.Code, retryAfter: wait,
		message: cmp.Or(parsed.Error.Message, strings.TrimSpace(string(body)), http.StatusText(response.StatusCode)),
	}
}

func (r *refusal) Error() string { return fmt.Sprintf("status %d: %s", r.status, r.message) }

// needsNewLink reports a request that was turned away unread, for a session or a list of tools that is out of date.
func (r *refusal) needsNewLink(sent http.Header) bool {
	// Before the version that has Mcp-Method, the code was any server's to use.
	staleList := sent.Get("Mcp-Method") != "" && r.status == http.StatusBadRequest && r.code == mcp.CodeHeaderMismatch
	return staleList || sent.Get("Mcp-Session-Id") != "" && r.unknownSession()
}

// unknownSession takes MCP's 404, and the 400 that servers on the TypeScript SDK send.
func (r *refusal) unknownSession() bool {
	said := strings.ToLower(r.message)
	return r.status == http.StatusNotFound ||
		r.status == http.StatusBadRequest && (strings.Contains(said, "session id") || strings.Contains(said, "not initialized"))
}

// unknownHandshake takes both ways in which a server of a later version turns down initialize.
func (r *refusal) unknownHandshake() bool {
	return r.status == http.StatusBadRequest || r.code == jsonrpc.CodeMethodNotFound
}
