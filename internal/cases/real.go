package cases

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/archmax/archmax/internal/engine"
	"github.com/archmax/archmax/internal/workflow"
	"github.com/archmax/archmax/internal/yamldoc"
)

func readRealTools(list *yamldoc.Field) (names []string) {
	for _, field := range list.Items() {
		name := field.Text()
		if strings.ContainsAny(name, "*?") {
			field.Invalidf("must be one tool's full name, and no pattern")
		} else if strings.HasPrefix(name, "archmax_") || slices.Contains(workflow.DefaultTools, name) {
			field.Invalidf("names a built-in tool, which needs no entry. List only MCP and sandbox tools, a sub-workflow's too")
		}
		names = append(names, name)
	}
	return names
}

// A toolGuard keeps one case from acting on the outside by accident.
type toolGuard struct {
	allowed []string

	mu      sync.Mutex
	refused map[string]bool
}

// cover replaces the function of each acting outside tool that the case has not asked for.
// Mocks answer before that, and a recording keeps the refusal as it does any other result.
func (g *toolGuard) cover(config *engine.Config) {
	config.Tools = g.covered(config.Tools)
	if source := config.ToolsFor; source != nil {
		config.ToolsFor = func(ctx context.Context, w *workflow.Workflow) ([]engine.Tool, error) {
			tools, err := source(ctx, w)
			return g.covered(tools), err
		}
	}
}

func (g *toolGuard) covered(tools []engine.Tool) []engine.Tool {
	tools = slices.Clone(tools)
	for i, tool := range tools {
		if tool.Outside && !tool.ReadOnly && !slices.Contains(g.allowed, tool.Name) {
			tools[i].Run = func(context.Context, engine.ToolCall) (string, error) { return "", g.refuse(tool.Name) }
		}
	}
	return tools
}

func (g *toolGuard) refuse(name string) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.refused == nil {
		g.refused = map[string]bool{}
	}
	g.refused[name] = true
	return fmt.Errorf("%s was not called, because it acts and this is a test case. The case must mock the call, or list the tool under realTools", name)
}

func (g *toolGuard) refusedTools() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Sorted(maps.Keys(g.refused))
}
