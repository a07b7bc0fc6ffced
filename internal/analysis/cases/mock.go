package cases

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/spec/workflow"
)

type mock struct {
	tool   string
	line   int
	input  matcher
	result any
	// failure is the error that the call gets, if it is not empty.
	failure string
	once    bool
}

func readMocks(list *yamldoc.Field) []mock {
	var mocks []mock
	for _, field := range list.Items() {
		field.Mapping("tool", "whenInput", "once", "result", "error")
		read := mock{tool: field.Get("tool").Required().Text(), line: field.Position().Line, input: readMatcher(field.Get("whenInput").Mapping())}
		result := field.Get("result")
		read.once, _ = field.Get("once").Bool()
		if read.failure = field.Get("error").Text(); read.failure != "" && result.Present() {
			field.Invalidf("has both a result and an error; keep one")
		}
		if _, delegates := workflow.DelegationTarget(read.tool); result.Present() && !result.Is(yamldoc.String) && !delegates {
			read.result = string(result.Node.AppendJSON(nil)) // a value would lose the order of its keys
		} else {
			read.result = result.Node.Value()
		}
		mocks = append(mocks, read)
	}
	return mocks
}

// engineMocks calls stop if a mock cannot tell whether a call is its own.
func (c *testCase) engineMocks(ctx context.Context, stop context.CancelCauseFunc) []engine.Mock {
	mocks := make([]engine.Mock, len(c.mocks))
	for i, m := range c.mocks {
		var used atomic.Bool
		mocks[i] = engine.Mock{Tool: m.tool, Result: m.result, Error: m.failure, Matches: func(args map[string]any) bool {
			matches, err := m.input(ctx, args)
			if err != nil {
				stop(fmt.Errorf("the mock on line %d: %w", m.line, err))
			}
			return matches && (!m.once || !used.Swap(true)) || err != nil // when in doubt, the real tool must not run
		}}
	}
	return mocks
}
