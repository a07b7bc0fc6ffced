package rehearsal

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/spec/connection"
	"github.com/archmax/archmax/internal/spec/workflow"
)

type listedTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	ReadOnly    bool            `json:"readOnly,omitempty"`
}

// Remember stores the tools that MCP connections have listed, so that rehearsals need not contact the servers.
func Remember(tx *db.Tx, environmentID string, tools []engine.Tool) (err error) {
	lists := map[string][]listedTool{}
	for _, t := range tools {
		lists[t.Connection] = append(lists[t.Connection], listedTool{t.Name, t.Description, t.Parameters, t.ReadOnly})
	}
	for _, connection := range slices.Sorted(maps.Keys(lists)) {
		err = errors.Join(err, tx.Exec("INSERT INTO listed_tools (environment_id, connection, tools) VALUES ($1, $2, $3) ON CONFLICT (environment_id, connection) DO UPDATE SET tools = $3",
			environmentID, connection, db.JSON[[]listedTool]{V: lists[connection]}))
	}
	return err
}

// StandIns take the place of MCP servers that must not be contacted.
type StandIns struct {
	connections []*connection.Connection
	listed      []engine.Tool
}

// Remembered returns stand-ins for the tools that the connections last listed.
func Remembered(tx *db.Tx, environmentID string, connections []*connection.Connection) (StandIns, error) {
	s := StandIns{connections: connections}
	for _, c := range connections {
		list, _, err := db.Maybe[db.JSON[[]listedTool]](tx, "SELECT tools FROM listed_tools WHERE environment_id = $1 AND connection = $2", environmentID, c.Slug)
		if err != nil {
			return s, err
		}
		for _, t := range list.V {
			s.listed = append(s.listed, standIn(c, t))
		}
	}
	return s, nil
}

func standIn(c *connection.Connection, t listedTool) engine.Tool {
	return engine.Tool{
		Name: t.Name, Connection: c.Slug, Description: t.Description, Parameters: t.Parameters, ReadOnly: t.ReadOnly, Outside: true,
		Run: NotContacted,
	}
}

// NotContacted is the function of a tool whose server must not be called.
func NotContacted(context.Context, engine.ToolCall) (string, error) {
	return "", errors.New("its server is not contacted here")
}

// For returns the stand-in tools for a workflow. If the workflow is granted a connection's tool that was never listed
// and is not in served, it gets a stand-in without a description.
func (s StandIns) For(w *workflow.Workflow, served []engine.Tool) []engine.Tool {
	tools := slices.Clone(s.listed)
	for _, name := range w.GrantedTools() {
		named := func(t engine.Tool) bool { return t.Name == name }
		if slices.ContainsFunc(s.listed, named) || slices.ContainsFunc(served, named) {
			continue
		}
		for _, c := range s.connections {
			if c.MayServe(name) {
				tools = append(tools, standIn(c, listedTool{Name: name}))
			}
		}
	}
	return tools
}

// Names returns the names of the remembered tools.
func (s StandIns) Names() (names []string) {
	for _, t := range s.listed {
		names = append(names, t.Name)
	}
	return names
}
