package rehearsal

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/engine"
	"github.com/archmax/archmax/internal/platform/db"
	"github.com/archmax/archmax/internal/workflow"
)

type listedTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
}

// Remember stores what connections have just listed.
func Remember(tx *db.Tx, environmentID string, tools []engine.Tool) (err error) {
	lists := map[string][]listedTool{}
	for _, t := range tools {
		lists[t.Connection] = append(lists[t.Connection], listedTool{t.Name, t.Description, t.Parameters})
	}
	for _, connection := range slices.Sorted(maps.Keys(lists)) {
		err = errors.Join(err, tx.Exec("INSERT INTO listed_tools (environment_id, connection, tools) VALUES ($1, $2, $3) ON CONFLICT (environment_id, connection) DO UPDATE SET tools = $3",
			environmentID, connection, db.JSON[[]listedTool]{V: lists[connection]}))
	}
	return err
}

// Tools stand in for an environment's MCP servers.
type Tools []engine.Tool

// Remembered gives what some connections last listed, in their order.
func Remembered(tx *db.Tx, environmentID string, connections []string) (all Tools, err error) {
	for i := 0; i < len(connections) && err == nil; i++ {
		var list db.JSON[[]listedTool]
		list, _, err = db.Maybe[db.JSON[[]listedTool]](tx, "SELECT tools FROM listed_tools WHERE environment_id = $1 AND connection = $2", environmentID, connections[i])
		for _, t := range list.V {
			all = append(all, engine.Tool{Name: t.Name, Connection: connections[i], Description: t.Description, Parameters: t.Parameters, Run: never})
		}
	}
	return all, err
}

func never(context.Context, engine.ToolCall) (string, error) {
	return "", errors.New("a rehearsal runs no outside tool")
}

// ToolsFor adds, without a description, each granted tool that was never listed.
func (known Tools) ToolsFor(_ context.Context, w *workflow.Workflow) ([]engine.Tool, error) {
	tools := slices.Clone(known)
	for _, name := range w.GrantedTools() {
		if IsServers(name) && !slices.ContainsFunc(known, func(t engine.Tool) bool { return t.Name == name }) {
			tools = append(tools, engine.Tool{Name: name, Run: never})
		}
	}
	return tools, nil
}

// IsServers reports whether a tool's name is that of an MCP server's.
func IsServers(tool string) bool {
	return strings.Contains(tool, "__") && !strings.HasPrefix(tool, "archmax_")
}

// ToolNames lists them, sorted.
func (known Tools) ToolNames(context.Context) (names []string, _ error) {
	for _, t := range known {
		names = append(names, t.Name)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// Close has nothing to end.
func (Tools) Close() {}
