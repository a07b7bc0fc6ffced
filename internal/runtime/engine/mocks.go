package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A Mock answers the calls of one tool once governance has allowed them. If
// the host has no tool of that name, the mock stands in for one.
type Mock struct {
	Tool string
	// Matches sees the arguments with references substituted; nil takes any.
	Matches func(args map[string]any) bool
	// Result is a JSON value. For a sub-workflow it stands for the child's run.
	Result any
	// Error, unless it is empty, makes the call fail.
	Error string
}

func (r *run) mockFor(c *call) *Mock {
	for _, mock := range r.engine.config.Mocks {
		if mock.Tool == c.name && c.tool.lane != controlLane && (mock.Matches == nil || mock.Matches(c.args)) {
			return &mock
		}
	}
	return nil
}

func (m *Mock) answer() result {
	if m.Error != "" {
		return failed("Error: %s", m.Error)
	}
	return succeeded(mockText(m.Result))
}

func mockText(result any) string {
	if text, ok := result.(string); ok {
		return text
	}
	return string(value.JSON(result))
}

// withStandIns adds a tool for each mock that has none.
func withStandIns(tools []Tool, mocks []Mock) []Tool {
	for _, mock := range mocks {
		if !builtIn(mock.Tool) && !slices.ContainsFunc(tools, func(t Tool) bool { return t.Name == mock.Tool }) {
			tools = append(tools, Tool{
				Name: mock.Tool, Description: strings.ReplaceAll(mock.Tool, "_", " "),
				Parameters: []byte(`{"type":"object","properties":{},"additionalProperties":true}`),
				Run: func(context.Context, ToolCall) (string, error) {
					return "", fmt.Errorf("no mock of %s matches these arguments, and there is no real tool of that name", mock.Tool)
				},
			})
		}
	}
	return tools
}

// mockedReport is stricter than a real child, so that a case cannot pass on
// returns that it forgot to give.
func (r *run) mockedReport(d *delegate, mock *Mock) report {
	if mock.Error != "" {
		return report{err: errors.New(mock.Error)}
	}
	fields, isObject := mock.Result.(map[string]any)
	if !isObject {
		fields = map[string]any{"message": mock.Result}
	}
	if cause, failed := fields["error"]; failed {
		return report{err: errors.New(mockText(cause))}
	}
	returns, _ := fields["returns"].(map[string]any)
	for _, param := range d.manual.Returns {
		given, ok := returns[param.Name]
		if !ok {
			return report{err: fmt.Errorf("missing-return: its mock does not give '%s'", param.Name)}
		}
		if err := param.Check(given, workflow.CheckEnv{Now: r.now()}); err != nil && param.Type != workflow.TypeFile {
			return report{err: fmt.Errorf("invalid-return: '%s' %w", param.Name, err)}
		}
	}
	message, _ := fields["message"].(string)
	return answer(message, d.manual.Returns, returns)
}
