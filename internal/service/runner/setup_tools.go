package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/mcptools"
	"github.com/archmax/archmax/internal/runtime/toolhttp"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/rehearsal"
	"github.com/archmax/archmax/internal/spec/connection"
	"github.com/archmax/archmax/internal/spec/openapi"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A toolSource has the MCP servers and REST APIs of a setup, and stand-ins for the servers that must not be contacted.
type toolSource struct {
	pool          *mcptools.Pool
	standIns      rehearsal.StandIns
	service       *Service
	environmentID string
	inputs        inputs
}

// ToolsFor stores what the servers list, for later stand-ins. Stand-ins come first, so that no other server takes their calls.
func (t toolSource) ToolsFor(ctx context.Context, w *workflow.Workflow) ([]engine.Tool, error) {
	tools, err := t.pool.ToolsFor(ctx, w)
	var listed []engine.Tool
	for i, tool := range tools {
		if t.inputs.Connections[tool.Connection].Kind != connection.OpenAPI {
			listed = append(listed, tool)
		} else if !t.inputs.mayContact(tool.Connection) {
			tools[i].Run = rehearsal.NotContacted
		}
	}
	if len(listed) > 0 {
		// After a failure a rehearsal has an older list, or bare names.
		_ = t.service.DB.Write(ctx, func(tx *db.Tx) error { return rehearsal.Remember(tx, t.environmentID, listed) })
	}
	return append(t.standIns.For(w, tools), tools...), err
}

// OfferedTools says what each tool of the MCP servers, the REST APIs, the kit and the sandbox does, by its name. If a
// server fails, the result lacks the tools of all servers.
func (shared *SharedSetup) OfferedTools(ctx context.Context) (map[string]string, error) {
	offered := map[string]string{}
	for _, name := range shared.servers.standIns.Names() {
		offered[name] = ""
	}
	served, err := shared.servers.pool.Descriptions(ctx)
	maps.Copy(offered, served)
	for _, tool := range shared.builtInTools {
		offered[tool.Name] = tool.Description
	}
	return offered, err
}

func (in inputs) mayContact(slug string) bool {
	return !in.rehearsing && in.restraint.Redirected[slug] == ""
}

// toolSource reads documents from repo, which must outlast the transaction.
func (s *Service) toolSource(env *content.EnvironmentTx, in inputs, repo *git.Repo) (toolSource, error) {
	host := mcptools.Host{Transport: s.Outbound, Credential: func(_ context.Context, c *connection.Connection) (string, error) {
		if !in.mayContact(c.Slug) {
			return "", nil // a REST API's tools are listed from its document, and none of them will run
		}
		return in.Connections[c.Slug].Secret(s.Vault, in.Credentials)
	}}
	environmentID := env.ID
	host.Tokens = func(c *connection.Connection) toolhttp.TokenSource {
		switch {
		case !in.mayContact(c.Slug):
			return nil
		case c.Supplied != nil:
			return s.Kits.OAuthClient(in.Kit, c.SignInName())
		}
		return s.Content.OAuthClient(in.Connections[c.Slug], in.TokenHolder(c.Slug, environmentID), in.Credentials)
	}
	host.Document = func(c *connection.Connection) (*openapi.Document, error) {
		return in.Connections[c.Slug].LoadDocument(repo)
	}
	var all, uncontacted []*connection.Connection
	for _, slug := range slices.Sorted(maps.Keys(in.Connections)) {
		all = append(all, new(in.Connections[slug].Connection))
	}
	for _, c := range append(all, s.Kits.Servers(in.Equipment, in.Connections)...) {
		if c.Kind == connection.MCP && !in.mayContact(c.Slug) {
			uncontacted = append(uncontacted, c)
		} else {
			host.Connections = append(host.Connections, c)
		}
	}
	standIns, err := rehearsal.Remembered(env.Tx, env.ID, uncontacted)
	return toolSource{mcptools.NewPool(host), standIns, s, env.ID, in}, err
}

// builtInTools are those that a kit and a sandbox bring, apart from MCP servers. The run is nil if they will not be called.
func (s *Service) builtInTools(equipment kits.Equipment, r *Run) (tools []engine.Tool) {
	if equipment.Kit.ID != "" {
		tools = append(tools, s.searchTool(equipment.Kit, r))
	}
	if equipment.Sandbox.ID != "" {
		tools = append(tools, s.machineTools(equipment, r)...)
	}
	return tools
}

// withArguments reads a call's arguments.
func withArguments[Args any](run func(context.Context, engine.ToolCall, Args) (string, error)) func(context.Context, engine.ToolCall) (string, error) {
	return func(ctx context.Context, call engine.ToolCall) (string, error) {
		var args Args
		if err := value.Unmarshal(call.Args, &args); err != nil {
			return "", fmt.Errorf("the arguments do not fit the tool's schema: %w", err)
		}
		return run(ctx, call, args)
	}
}

// withholding gives the engine's Intercept, which refuses the calls that a gate withholds. It also
// stores a warning, since the member may never read the tool's result.
func (r *Run) withholding(in inputs) func(context.Context, engine.Tool, engine.ToolCall, func() (string, error)) (string, error) {
	return func(_ context.Context, tool engine.Tool, _ engine.ToolCall, call func() (string, error)) (string, error) {
		why := in.restraint.WhyWithheld(in.Resources, tool)
		if why == "" {
			return call()
		}
		r.Emit(engine.EventWarning, map[string]any{"level": "warn", "scope": "server", "message": tool.Name + " is withheld: " + why})
		return "", errors.New(tool.Name + " was not called, because " + why)
	}
}
