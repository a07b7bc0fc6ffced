package mcptools

import (
	"slices"

	"github.com/archmax/archmax/internal/spec/connection"

	"github.com/archmax/archmax/internal/spec/workflow"
)

// NeededBy gives the MCP connections that must answer before a session of the workflow starts.
func NeededBy(w *workflow.Workflow, connections []*connection.Connection) []*connection.Connection {
	wanted := demandOf(w)
	return slices.DeleteFunc(slices.Clone(connections), func(c *connection.Connection) bool { return c.Kind != connection.MCP || !wanted.needs(c) })
}

// Serving gives the slugs of the MCP connections whose collection has the tool's name.
func Serving(tool string, connections []*connection.Connection) (slugs []string) {
	for _, c := range connections {
		if c.MayServe(tool) {
			slugs = append(slugs, c.Slug)
		}
	}
	return slugs
}
