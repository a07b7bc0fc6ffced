// Package mcptools gives the engine the tools of a workspace's connections: those of MCP servers, and through
// package resttools those of REST APIs.
//
// A call travels from pool.go, which picks the servers that a workflow needs,
// through server.go and attempt.go, which reconnect, to link.go, one session over
// http.go or stdio.go. result.go turns the answer into text, and relist.go keeps the list of tools current.
package mcptools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/archmax/archmax/internal/runtime/resttools"
	"github.com/archmax/archmax/internal/runtime/toolhttp"
	"github.com/archmax/archmax/internal/spec/connection"
	"github.com/archmax/archmax/internal/spec/openapi"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A Host is what a Pool needs of its surroundings.
type Host struct {
	// Authored holds the connection files. If it is nil, Connections stand for them.
	Authored    fs.FS
	Connections []*connection.Connection
	// Document gives the document of an openapi connection. By default it is read from Authored.
	Document func(*connection.Connection) (*openapi.Document, error)
	// Transport is by default one that all pools share.
	Transport http.RoundTripper
	// Dir is where commands start.
	Dir        string
	Credential toolhttp.CredentialSource
	// Tokens is asked once for each connection that has oauth.
	Tokens func(*connection.Connection) toolhttp.TokenSource
}

func (h Host) tokensOf(c *connection.Connection) toolhttp.TokenSource {
	if c.OAuth == nil {
		return nil
	}
	return h.Tokens(c)
}

// A Pool holds one connection to each MCP server of a workspace, for all of its
// workflows. It reads no file and contacts no server before one is needed. It
// is safe for concurrent use.
type Pool struct {
	host Host
	// life ends on Close, and every call and session with it.
	life    context.Context
	end     context.CancelFunc
	read    sync.Once
	servers []source
	// malformed is what is wrong with the files that gave no connection.
	malformed []error
}

// A source is a connection that has tools.
type source struct {
	*connection.Connection
	tools func(context.Context) ([]engine.Tool, error)
	// mcp is nil for a REST API, which keeps nothing open.
	mcp *server
}

func (p *Pool) sourceOf(c *connection.Connection) source {
	if c.Kind == connection.MCP {
		s := newServer(p.life, p.host, c)
		return source{c, s.tools, s}
	}
	api := &resttools.API{Connection: c, Source: p.host.Credential, Tokens: p.host.tokensOf(c), Transport: p.host.Transport}
	return source{c, func(ctx context.Context) ([]engine.Tool, error) {
		document, err := p.host.Document(c)
		if err != nil {
			return nil, fmt.Errorf("connection '%s' cannot be used: %w", c.Slug, err)
		}
		return api.Tools(ctx, document)
	}, nil}
}

// NewPool makes a pool, which must be closed.
func NewPool(host Host) *Pool {
	if host.Document == nil {
		host.Document = func(c *connection.Connection) (*openapi.Document, error) { return openapi.Load(host.Authored, c) }
	}
	p := &Pool{host: host}
	p.life, p.end = context.WithCancel(context.Background())
	return p
}

// Close cancels the calls under way, and returns once every session has ended
// and every started server has exited.
func (p *Pool) Close() {
	p.end()
	p.read.Do(func() {})
	for _, s := range p.servers {
		if s.mcp != nil {
			s.mcp.awaitEnd()
		}
	}
}

// readFiles puts first the connection that is named after its collection, since
// the engine gives a grant that chooses none the first tool of that name.
func (p *Pool) readFiles() {
	connections, findings := p.host.Connections, []diag.Diagnostic(nil)
	if p.host.Authored != nil {
		connections, findings = connection.Load(p.host.Authored)
	}
	for _, finding := range findings {
		p.malformed = append(p.malformed, fmt.Errorf("%s: %s", finding.Place(), finding.Message))
	}
	var named, others []source
	for _, c := range connections {
		switch {
		case !c.HasTools():
		case c.ToolCollection() == c.Slug && c.Supplied == nil:
			named = append(named, p.sourceOf(c))
		default:
			others = append(others, p.sourceOf(c))
		}
	}
	p.servers = append(named, others...)
}

// ToolsFor gives the tools of the servers that a workflow may call. If some
// cannot be had, it gives the others together with the error.
func (p *Pool) ToolsFor(ctx context.Context, w *workflow.Workflow) ([]engine.Tool, error) {
	wanted := demandOf(w)
	if wanted.isEmpty() {
		return nil, nil
	}
	p.read.Do(p.readFiles)
	needed := slices.DeleteFunc(slices.Clone(p.servers), func(s source) bool { return !wanted.needs(s.Connection) })
	lists, failures := toolsOfEach(ctx, needed)

	var tools []engine.Tool
	incomplete := map[string]bool{}
	for i, s := range needed {
		for _, tool := range lists[i] {
			// A call meant for a server that is down must not go to the next one.
			if !incomplete[s.ToolCollection()] || wanted.chooses(tool) {
				tools = append(tools, tool)
			}
		}
		if failures[i] != nil && s.Supplied != nil && !wanted.beyond(tools).needs(s.Connection) {
			failures[i] = nil // the workspace's own tools would have hidden all that is wanted of it
		}
		if failures[i] != nil {
			incomplete[s.ToolCollection()] = true
		}
	}
	return tools, errors.Join(slices.Concat(p.malformed, failures, p.unknownConnections(wanted))...)
}

// Revision is a number that grows when ToolsFor would give the workflow other tools. It reads again the lists that
// are out of date, and connects to no server.
func (p *Pool) Revision(ctx context.Context, w *workflow.Workflow) (sum int64) {
	wanted := demandOf(w)
	if wanted.isEmpty() {
		return 0
	}
	p.read.Do(p.readFiles)
	for _, s := range p.servers {
		if s.mcp != nil && wanted.needs(s.Connection) {
			sum += s.mcp.revision(ctx)
		}
	}
	return sum
}

// ToolNames lists the tools of every server, sorted.
func (p *Pool) ToolNames(ctx context.Context) ([]string, error) {
	described, err := p.Descriptions(ctx)
	return slices.Sorted(maps.Keys(described)), err
}

// Descriptions says what each tool of every server does, by its name.
func (p *Pool) Descriptions(ctx context.Context) (map[string]string, error) {
	p.read.Do(p.readFiles)
	lists, failures := toolsOfEach(ctx, p.servers)
	if err := cmp.Or(failures...); err != nil {
		return nil, err
	}
	described := map[string]string{}
	for _, tool := range slices.Concat(lists...) {
		described[tool.Name] = tool.Description
	}
	return described, nil
}

// toolsOfEach asks all the servers at once, so that their waits do not add up.
func toolsOfEach(ctx context.Context, servers []source) (lists [][]engine.Tool, failures []error) {
	lists, failures = make([][]engine.Tool, len(servers)), make([]error, len(servers))
	var listing sync.WaitGroup
	for i, s := range servers {
		listing.Go(func() { lists[i], failures[i] = s.tools(ctx) })
	}
	listing.Wait()
	return lists, failures
}

// unknownConnections finds the grants that choose a connection which their
// collection lacks. Grants outside every collection may be of the host's tools.
func (p *Pool) unknownConnections(wanted demand) (errs []error) {
	for _, g := range wanted.grants {
		var slugs []string
		for _, s := range p.servers {
			if s.MayServe(g.tool) {
				slugs = append(slugs, s.Slug)
			}
		}
		if g.connection != "" && slugs != nil && !slices.Contains(slugs, g.connection) {
			errs = append(errs, fmt.Errorf("%s is granted through the connection %s, which does not serve it. %s",
				yamldoc.Quote(g.tool), yamldoc.Quote(g.connection), yamldoc.Choices{Got: g.connection, Label: "Its connections", Valid: slugs}))
		}
	}
	return errs
}

// A demand is what a workflow may ask of connections.
type demand struct {
	grants []grant
	// hooks can call any tool without a grant.
	hooks bool
}

type grant struct{ tool, connection string }

func demandOf(w *workflow.Workflow) (d demand) {
	seen := map[grant]bool{}
	add := func(entries []workflow.ToolEntry) {
		for _, entry := range entries {
			if g := (grant{entry.Tool, entry.Connection}); strings.Contains(g.tool, connection.ToolSeparator) && !seen[g] {
				d.grants, seen[g] = append(d.grants, g), true
			}
		}
	}
	add(w.Access.AllowTools)
	for _, state := range w.States {
		add(state.Access.AllowTools)
		d.hooks = d.hooks || len(state.Before)+len(state.After) > 0
	}
	return d
}

func (d demand) isEmpty() bool { return len(d.grants) == 0 && !d.hooks }

func (d demand) needs(c *connection.Connection) bool {
	return d.hooks || slices.ContainsFunc(d.grants, func(g grant) bool {
		return c.MayServe(g.tool) && cmp.Or(g.connection, c.Slug) == c.Slug
	})
}

// beyond gives what is still wanted once the workflow has these tools.
func (d demand) beyond(tools []engine.Tool) demand {
	d.grants = slices.DeleteFunc(slices.Clone(d.grants), func(g grant) bool {
		return g.connection == "" && slices.ContainsFunc(tools, func(tool engine.Tool) bool { return tool.Name == g.tool })
	})
	return d
}

// chooses reports whether a grant names the tool's connection, and none leaves it open.
func (d demand) chooses(tool engine.Tool) bool {
	return slices.Contains(d.grants, grant{tool.Name, tool.Connection}) && !slices.Contains(d.grants, grant{tool.Name, ""})
}
