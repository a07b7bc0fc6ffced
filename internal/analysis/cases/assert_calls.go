package cases

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
)

// A call is one of the agent's own, with its result.
type call struct {
	model.ToolCall
	// tool is what Name stood for, since a model may leave out a prefix.
	tool           string
	status, output string
}

// resultsOf finds the result of each call by its id, which is unique in a session.
func resultsOf(messages []session.Message) func(model.ToolCall) call {
	results := map[string]session.Message{}
	for _, message := range messages {
		if id := message.ResultOf(); id != "" {
			results[id] = message
		}
	}
	return func(made model.ToolCall) call {
		result := results[made.ID]
		if result.Args != nil { // a person changed them
			made.Args = result.Args
		}
		return call{made, cmp.Or(result.Tool, made.Name), cmp.Or(result.Status, session.CallPending), result.Text}
	}
}

func callsOf(o *engine.Outcome) []call {
	var calls []call
	withResult := resultsOf(o.Messages)
	for _, message := range o.Messages {
		for _, made := range message.ToolCalls {
			calls = append(calls, withResult(made))
		}
	}
	return calls
}

func describeCalls(calls []call) string {
	if len(calls) == 0 {
		return "no tool call"
	}
	return latest(calls, ", ", func(c call) string {
		return fmt.Sprintf("%s %s (%s)", c.tool, cut(string(c.Args), 2*maxItemChars), c.status)
	})
}

// A callQuery is the { name, input } of an assertion.
type callQuery struct {
	name  string
	input matcher
	shown string
}

func readCallQuery(f stepField) callQuery {
	f.Mapping("name", "input")
	input := f.Get("input").Mapping()
	q := callQuery{name: f.Get("name").Required().Text(), input: readMatcher(input)}
	q.shown = "call to " + q.name
	if input.Present() {
		q.shown += " with " + showValue(input.Node.Value())
	}
	return q
}

// find gives the calls that match, and those that best explain a miss.
func (q callQuery) find(ctx context.Context, o *engine.Outcome) (found, near []call, err error) {
	all := callsOf(o)
	for _, c := range all {
		if c.tool != q.name && c.Name != q.name {
			continue
		}
		near = append(near, c)
		args, _ := value.Object(c.Args) // the engine stores only objects
		matches, err := q.input(ctx, args)
		if err != nil {
			return nil, near, err
		}
		if matches {
			found = append(found, c)
		}
	}
	if near == nil {
		near = all
	}
	return found, near, nil
}

func readCalledTool(f stepField) step {
	q := readCallQuery(f)
	return content(func(ctx context.Context, o *engine.Outcome) Record {
		found, near, err := q.find(ctx, o)
		return compare(len(found) > 0, "a "+q.shown, describeCalls(near)).about(q.name).unless(err)
	})
}

func readNotCalledTool(f stepField) step {
	q := readCallQuery(f)
	return content(func(ctx context.Context, o *engine.Outcome) Record {
		found, _, err := q.find(ctx, o)
		return compare(len(found) == 0, "no "+q.shown, describeCalls(found)).about(q.name).unless(err)
	})
}

func readBlockedTool(f stepField) step {
	q := readCallQuery(f)
	return content(func(ctx context.Context, o *engine.Outcome) Record {
		found, near, err := q.find(ctx, o)
		blocked := slices.ContainsFunc(found, func(c call) bool { return c.status == session.CallRejected })
		return compare(blocked, "a blocked "+q.shown, describeCalls(near)).about(q.name).unless(err)
	})
}

func readUsedNoTools(f stepField) step {
	readTrue(f.Field)
	return content(func(_ context.Context, o *engine.Outcome) Record {
		calls := callsOf(o)
		return compare(len(calls) == 0, "no tool call", describeCalls(calls))
	})
}
