package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/mcptools"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/runner/rehearsal"
	"github.com/archmax/archmax/internal/spec/connection"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A toolSource is the MCP servers of a stage, with stand-ins for those that it must not contact.
type toolSource struct {
	pool          *mcptools.Pool
	standIns      rehearsal.StandIns
	service       *Service
	environmentID string
}

// ToolsFor keeps what the servers list, for later stand-ins. Those come first, so that no other server takes their calls.
func (t toolSource) ToolsFor(ctx context.Context, w *workflow.Workflow) ([]engine.Tool, error) {
	tools, err := t.pool.ToolsFor(ctx, w)
	if len(tools) > 0 {
		// After a failure a rehearsal has an older list, or bare names.
		_ = t.service.DB.Write(ctx, func(tx *db.Tx) error { return rehearsal.Remember(tx, t.environmentID, tools) })
	}
	return append(t.standIns.For(w, tools), tools...), err
}

// ToolNames lists them, sorted.
func (t toolSource) ToolNames(ctx context.Context) ([]string, error) {
	names, err := t.pool.ToolNames(ctx)
	return lists.SortedSet(append(names, t.standIns.Names()...)), err
}

func (t toolSource) Close() { t.pool.Close() }

func (s *Service) toolSource(env *content.EnvironmentTx, res Inputs) (toolSource, error) {
	host := mcptools.Host{Transport: s.Outbound, Credential: func(c *connection.Connection) (string, error) {
		return res.Connections[c.Slug].Secret(s.Vault, res.Credentials)
	}}
	var all, uncontacted []*connection.Connection
	for _, slug := range slices.Sorted(maps.Keys(res.Connections)) {
		all = append(all, res.Connections[slug].Parsed)
	}
	for _, c := range append(all, s.Kits.Servers(res.Equipment, res.Connections)...) {
		if c.Kind == connection.MCP && (res.rehearsing || res.Restraint.Redirected[c.Slug] != "") {
			uncontacted = append(uncontacted, c)
		} else {
			host.Connections = append(host.Connections, c)
		}
	}
	standIns, err := rehearsal.Remembered(env.Tx, env.ID, uncontacted)
	return toolSource{mcptools.NewPool(host), standIns, s, env.ID}, err
}

// builtInTools are those that an outfit gives beside its servers'.
func (s *Service) builtInTools(equipment kits.Equipment) (tools []engine.Tool) {
	if equipment.Kit.ID != "" {
		tools = append(tools, s.searchTool(equipment.Kit.ID))
	}
	if equipment.Sandbox.ID != "" {
		tools = append(tools, s.machineTools(equipment)...)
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

// withhold is the engine's Intercept. The warning is for the member, who may never read the tool's result.
func (res Inputs) withhold(ctx context.Context, tool engine.Tool, _ engine.ToolCall, call func() (string, error)) (string, error) {
	why := res.Restraint.WhyWithheld(res.Resources, tool)
	if why == "" {
		return call()
	}
	runIn(ctx).emit(engine.EventWarning, map[string]any{"level": "warn", "scope": "server", "message": tool.Name + " is withheld: " + why})
	return "", errors.New(tool.Name + " was not called, because " + why)
}
