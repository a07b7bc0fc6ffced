package mcptools

import (
	"slices"

	"github.com/archmax/archmax/internal/spec/connection"

	"github.com/archmax/archmax/internal/spec/workflow"
)

// UsesConnections reports whether the workflow may call a connection's tool.
func UsesConnections(w *workflow.Workflow) bool { return !demandOf(w).isEmpty() }

// NeededBy gives the connections whose tools must be listed before a session of the workflow starts.
func NeededBy(w *workflow.Workflow, connections []*connection.Connection) []*connection.Connection {
	wanted := demandOf(w)
	return slices.DeleteFunc(slices.Clone(connections), func(c *connection.Connection) bool { return !c.HasTools() || !wanted.needs(c) })
}

// Serving gives the slugs of the connections whose collection has the tool's name.
func Serving(tool string, connections []*connection.Connection) (slugs []string) {
	for _, c := range connections {
		if c.MayServe(tool) {
			slugs = append(slugs, c.Slug)
		}
	}
	return slugs
}
