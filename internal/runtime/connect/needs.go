package connect

import (
	"slices"

	"github.com/archmax/archmax/internal/spec/workflow"
)

// NeededBy gives the MCP connections that must answer before a session of the workflow starts.
func NeededBy(w *workflow.Workflow, connections []*Connection) []*Connection {
	wanted := demandOf(w)
	return slices.DeleteFunc(slices.Clone(connections), func(c *Connection) bool { return c.MCP == nil || !wanted.needs(c) })
}

// Serving gives the slugs of the MCP connections whose collection has the tool's name.
func Serving(tool string, connections []*Connection) (slugs []string) {
	for _, c := range connections {
		if c.MCP != nil && (grant{tool: tool}).inCollection(c.MCP.Collection) {
			slugs = append(slugs, c.Slug)
		}
	}
	return slugs
}
