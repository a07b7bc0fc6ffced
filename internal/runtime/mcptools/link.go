package mcptools

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/toolhttp"
)

const (
	maxMessageBytes = 16 << 20
	// drainLimit is how long an HTTP response may go on after its answer. Only one
	// that is read to its end leaves the connection reusable.
	drainLimit = time.Second
)

// A link is one session with a server.
type link struct {
	session *mcp.ClientSession
	life    context.Context
	secrets *toolhttp.Secrets
	// listChanged is set when the server says so, and cleared before the list is read again.
	listChanged atomic.Bool
}

// open starts a session, in the newest version if none is given, and lists its tools.
func (s *server) open(ctx context.Context, given auth, version string) (*link, error) {
	l := &link{life: s.life, secrets: given.Secrets}
	client := mcp.NewClient(&mcp.Implementation{Name: "archmax", Version: "1"}, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
	client.AddSendingMiddleware(withoutCaching)
	client.AddReceivingMiddleware(declineQuestions)
	var err error
	wire := &tap{listChanged: &l.listChanged}
	if s.Process != nil {
		wire.Connection, err = connectStdio(ctx, s.Process, s.host.Dir, given.credential, l.secrets)
	} else {
		wire.Connection, err = connectHTTP(ctx, s.URL, given.headers, given.Authorizer, client)
	}
	if err != nil {
		return nil, err
	}
	if l.session, err = client.Connect(ctx, wire, &mcp.ClientSessionOptions{ProtocolVersion: version}); err != nil {
		wire.Close()
		return nil, err
	}
	s.links.Go(func() {
		defer context.AfterFunc(s.life, func() { wire.Close() })()
		_ = l.session.Wait() // the calls that it cut off tell why it ended
		wire.Close()
	})
	if err := s.readList(ctx, l); err != nil {
		wire.Close()
		return nil, err
	}
	return l, nil
}

// declineQuestions answers an elicitation at once, since no person attends a tool call.
func declineQuestions(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if method == "elicitation/create" {
			return &mcp.ElicitResult{Action: "decline"}, nil
		}
		return next(ctx, method, request)
	}
}

// close lets the calls under way finish.
func (l *link) close() { l.session.Close() }

func (l *link) callTool(ctx context.Context, name string, call engine.ToolCall) (result json.RawMessage, delivered bool, err error) {
	params := &mcp.CallToolParams{Name: name, Arguments: call.Args}
	if call.IdempotencyKey != "" {
		params.Meta = mcp.Meta{"archmax/idempotencyKey": call.IdempotencyKey}
	}
	return l.request(ctx, func(ctx context.Context) error {
		_, err := l.session.CallTool(ctx, params)
		return err
	})
}

// request gives the result of what send asks for, as the server wrote it.
// Unless it was delivered, the server cannot have acted on the request.
func (l *link) request(ctx context.Context, send func(context.Context) error) (result json.RawMessage, delivered bool, err error) {
	if ctx.Err() != nil {
		return nil, false, ctx.Err()
	}
	x := &exchange{result: make(chan json.RawMessage, 1)}
	sending, cancel := context.WithCancel(context.WithValue(l.life, exchangeKey{}, x))
	stop := context.AfterFunc(ctx, cancel)
	err = send(sending)
	stop()
	time.AfterFunc(drainLimit, cancel)
	select {
	case result = <-x.result:
	default:
	}
	if err != nil && l.life.Err() != nil {
		err = errClosed
	}
	return result, x.delivered.Load(), err
}

// An exchange follows one request through the SDK, in its context.
type exchange struct {
	delivered atomic.Bool
	result    chan json.RawMessage
	isCall    bool
}

type exchangeKey struct{}

func exchangeOf(ctx context.Context) *exchange {
	x, _ := ctx.Value(exchangeKey{}).(*exchange)
	return x
}

// A tap takes results off the wire before the SDK decodes them, which would
// round large numbers, reorder a schema and refuse a new kind of content.
type tap struct {
	mcp.Connection
	waiting     sync.Map // of *exchange by jsonrpc.ID
	listChanged *atomic.Bool
}

func (t *tap) Connect(context.Context) (mcp.Connection, error) { return t, nil }

func (t *tap) Write(ctx context.Context, message jsonrpc.Message) error {
	x := exchangeOf(ctx)
	request, ok := message.(*jsonrpc.Request)
	if x == nil || !ok || !request.IsCall() {
		return t.Connection.Write(ctx, message)
	}
	x.isCall = request.Method == "tools/call"
	t.waiting.Store(request.ID, x)
	context.AfterFunc(ctx, func() { t.waiting.Delete(request.ID) })
	err := t.Connection.Write(ctx, message)
	if err == nil {
		x.delivered.Store(true)
	}
	return err
}

func (t *tap) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := t.Connection.Read(ctx)
	// The SDK would tell of it later than of the result that follows.
	if notice, ok := message.(*jsonrpc.Request); ok && notice.Method == "notifications/tools/list_changed" {
		t.listChanged.Store(true)
	}
	if response, ok := message.(*jsonrpc.Response); ok {
		if waiting, found := t.waiting.LoadAndDelete(response.ID); found {
			x := waiting.(*exchange)
			x.result <- response.Result
			if x.isCall {
				// The SDK needs the lists, but would answer some results by calling again.
				response.Result = json.RawMessage("{}")
			}
		}
	}
	return withinLimits(message), err
}

// withinLimits keeps from the SDK what would take it too much memory to decode.
func withinLimits(message jsonrpc.Message) jsonrpc.Message {
	switch message := message.(type) {
	case *jsonrpc.Response:
		if err := value.CountText(message.Result).Check(); err != nil {
			message.Result, message.Error = nil, fmt.Errorf("the server's answer %w", err)
		}
	case *jsonrpc.Request:
		if value.CountText(message.Params).Check() != nil {
			message.Params = json.RawMessage("{}") // archmax acts on the parameters of none
		}
	}
	return message
}
