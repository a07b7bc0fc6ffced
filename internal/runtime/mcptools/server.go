package mcptools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/archmax/archmax/internal/runtime/toolhttp"
	"github.com/archmax/archmax/internal/spec/connection"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/model"
)

const (
	// connectTimeout leaves time for a command such as npx to fetch the server.
	connectTimeout = time.Minute
	// handshakeVersion is the last version of MCP that starts with initialize.
	handshakeVersion = "2025-11-25"
)

var (
	errClosed = errors.New("the agent was closed")
	errSlow   = errors.New("the server did not list its tools within a minute")
)

// A server is an MCP connection, over one link after another.
type server struct {
	*connection.Connection
	host   Host
	tokens toolhttp.TokenSource
	life   context.Context
	// links counts those that are opening or have not ended, replaced ones included.
	links sync.WaitGroup

	mu     sync.Mutex
	latest *attempt
	// listed is the latest list of tools from any link, and changes counts those that differed from the one before.
	listed  *toolList
	changes int64
}

func newServer(life context.Context, host Host, c *connection.Connection) *server {
	return &server{Connection: c, host: host, tokens: host.tokensOf(c), life: life}
}

func (s *server) awaitEnd() {
	s.mu.Lock()
	latest := s.latest // no other starts once life has ended
	s.mu.Unlock()
	if latest != nil {
		s.links.Wait()
	}
}

func (s *server) tools(ctx context.Context) ([]engine.Tool, error) {
	_, fresh, err := s.link(ctx, nil)
	if err != nil {
		return nil, err
	}
	if fresh {
		model.OutageTrackerOf(ctx).Answered(s.service())
	}
	var tools []engine.Tool
	for _, listed := range s.currentList().tools {
		if s.Supplied != nil && s.Supplied.Only != nil && !slices.Contains(s.Supplied.Only, listed.Name) {
			continue
		}
		readOnly := s.OnlyReads(listed.readOnly, listed.Name)
		tools = append(tools, engine.Tool{
			Name: s.ToolName(listed.Name), Connection: s.Slug, Description: listed.Description, Parameters: listed.InputSchema,
			Outside: true, ReadOnly: readOnly, Idempotent: listed.idempotent || s.ListsIdempotent(listed.Name),
			Run: func(ctx context.Context, call engine.ToolCall) (string, error) {
				return s.call(ctx, listed.Name, readOnly, call)
			},
		})
	}
	return tools, nil
}

// call sends a call a second time, over a new link, only if it is certain that
// the server did not take the first.
func (s *server) call(ctx context.Context, name string, readOnly bool, call engine.ToolCall) (string, error) {
	var stale *link
	for {
		l, _, err := s.link(ctx, stale)
		if err != nil {
			return "", fmt.Errorf("the call was not sent: %w", err)
		}
		result, delivered, err := l.callTool(ctx, name, call)
		switch {
		case err == nil:
			model.OutageTrackerOf(ctx).Answered(s.service())
			keepStructured(call, result, l.secrets)
			return resultText(result, l.secrets)
		case ctx.Err() != nil:
			return "", ctx.Err()
		case !delivered && stale == nil:
			stale = l
		default:
			return "", s.callFailure(err, l.secrets, delivered, readOnly)
		}
	}
}

// An auth is what we authenticate to a server with.
type auth struct {
	toolhttp.Authorizer
	// credential is for a server that a command starts.
	credential string
	// headers are a supplied server's own.
	headers http.Header
}

// auth also finds a missing credential before the server is contacted.
func (s *server) auth(ctx context.Context) (given auth, err error) {
	given.Authorizer = toolhttp.Authorizer{
		Connection: s.Connection, Source: s.host.Credential, Tokens: s.tokens, Placement: s.PlacementOr(connection.Placement{}),
		Secrets: &toolhttp.Secrets{}, Via: cmp.Or(s.host.Transport, toolhttp.DefaultTransport()),
	}
	if s.Supplied != nil {
		var hidden []string
		if given.headers, hidden, err = s.Supplied.Headers(); err != nil {
			return given, err
		}
		given.Secrets.Add(hidden...)
	}
	given.credential, err = given.Secret(ctx)
	return given, err
}

func (s *server) connect(ctx context.Context) (*link, error) {
	given, err := s.auth(ctx)
	if err != nil {
		return nil, err
	}
	timed, cancel := context.WithTimeoutCause(ctx, connectTimeout, errSlow)
	defer cancel()

	// The handshake comes first because older servers exit or fall silent on the
	// probe for newer versions. Only a server that turns it down is probed.
	l, err := s.open(timed, given, handshakeVersion)
	if refused, ok := errors.AsType[*refusal](err); answered(err) || ok && refused.unknownHandshake() {
		l, _ = s.open(timed, given, "")
	}
	switch {
	case l != nil:
		return l, nil
	case s.life.Err() != nil:
		return nil, errClosed
	case timed.Err() != nil:
		err = errSlow
	case toolhttp.LacksToken(err):
		return nil, errors.New(cause(err))
	}
	return nil, fmt.Errorf("%s; %s", given.Secrets.Shown(cause(err)), s.remedy(err))
}

func (s *server) remedy(err error) string {
	refused, ok := errors.AsType[*refusal](err)
	unauthorised := ok && (refused.status == http.StatusUnauthorized || refused.status == http.StatusForbidden)
	switch {
	case unauthorised && s.OAuth != nil:
		return "the server does not take the provider's access token, so check the scopes under oauth, and what the account may do"
	case s.Supplied != nil:
		return "check its url and headers in " + s.Supplied.By
	case unauthorised && s.Credential == "":
		return "name a credential, or add oauth: {} if it takes a sign-in, in " + connection.File(s.Slug)
	case unauthorised:
		return "check the value of the credential '" + s.Credential + "'"
	case s.Process != nil:
		return "check command and args in " + connection.File(s.Slug)
	}
	return "check that the server is running, and that the url in " + connection.File(s.Slug) + " is its Streamable HTTP endpoint"
}

// answered reports an error that the server sent in answer to the request. The
// SDK marks failures of HTTP itself with the same type.
func answered(err error) bool {
	_, isRPC := errors.AsType[*jsonrpc.Error](err)
	_, isHTTP := errors.AsType[*url.Error](err)
	return isRPC && !isHTTP
}

// cause leaves out the SDK's account of the layers that an error came through.
func cause(err error) string {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err.Error()
	}
	if ended, ok := errors.AsType[*exit](err); ok {
		return ended.Error()
	}
	if said, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return fmt.Sprintf("%s (code %d)", said.Message, said.Code)
	}
	return err.Error()
}
