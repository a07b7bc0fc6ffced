package cases

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/archmax/archmax/internal/assemble"
	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/workflow"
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

// An ActingCase lists realTools.
type ActingCase struct {
	Tools []string
	// Fixtures are the files that it copies into its session, relative to the workspace.
	Fixtures []string
}

// Acting finds a workflow's cases that list realTools, by file.
func Acting(authored fs.FS, w *workflow.Workflow) (map[string]ActingCase, error) {
	s := newSuite(authored, w)
	files, err := discover(authored, s.dir)
	found := map[string]ActingCase{}
	for _, file := range files {
		c := s.load(file)
		if len(c.realTools) == 0 {
			continue
		}
		acting := ActingCase{Tools: c.realTools}
		for _, seed := range c.seeds {
			if seed.from != "" && s.checkFixture(seed.from) == "" {
				acting.Fixtures = append(acting.Fixtures, path.Join(s.dir, seed.from))
			}
		}
		found[file] = acting
	}
	return found, err
}

// A RealCall is a call of an acting tool that a case lists under realTools.
type RealCall struct {
	// Case is the file, relative to the workspace.
	Case string
	Tool engine.Tool
	// Decided has the questions that the case's own steps have answered so far.
	Decided []session.Decision
}

var errCutOff = errors.New("the case was cut off after it had begun a real call, so it is not run again; check what the call did before you run it anew")

// A toolGuard keeps one case from acting on the outside by accident.
type toolGuard struct {
	file    string
	allowed []string
	// admit may be nil. If it refuses a call, stop ends the case.
	admit func(context.Context, RealCall) error
	stop  context.CancelCauseFunc

	mu      sync.Mutex
	refused map[string]bool
	decided []session.Decision
}

func (g *toolGuard) noteDecision(q session.Decision) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.decided = append(g.decided, q)
}

// admitted gives the tool's function, behind admit.
func (g *toolGuard) admitted(tool engine.Tool) func(context.Context, engine.ToolCall) (string, error) {
	return func(ctx context.Context, call engine.ToolCall) (string, error) {
		g.mu.Lock()
		decided := slices.Clone(g.decided)
		g.mu.Unlock()
		if err := g.admit(ctx, RealCall{g.file, tool, decided}); err != nil {
			g.stop(err)
			return "", err
		}
		return tool.Run(ctx, call)
	}
}

// cover replaces the function of each acting outside tool that the case has not asked for.
// Mocks answer before that, and a recording keeps the refusal as it does any other result.
func (g *toolGuard) cover(setup *assemble.Setup) {
	setup.Tools = g.covered(setup.Tools)
	if source := setup.ToolsFor; source != nil {
		setup.ToolsFor = func(ctx context.Context, w *workflow.Workflow) ([]engine.Tool, error) {
			tools, err := source(ctx, w)
			return g.covered(tools), err
		}
	}
}

func (g *toolGuard) covered(tools []engine.Tool) []engine.Tool {
	tools = slices.Clone(tools)
	for i, tool := range tools {
		switch {
		case !tool.Outside || tool.ReadOnly:
		case !slices.Contains(g.allowed, tool.Name):
			tools[i].Run = func(context.Context, engine.ToolCall) (string, error) { return "", g.refuse(tool.Name) }
		case g.admit != nil:
			tools[i].Run = g.admitted(tool)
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
