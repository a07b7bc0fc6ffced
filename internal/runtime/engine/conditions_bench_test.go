package engine

import (
	"context"
	"fmt"
	"testing"
	"testing/fstest"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session/memstore"
	"github.com/archmax/archmax/internal/runtime/workspace"
)

const fiveConditions = `
facts:
  customer: { from: signin, once: true }
  orders: { from: order, key: args.id, outdatedBy: cancel, maxAge: 1h }
states:
  desk:
    triggers: { manual: }
    tools:
      allow:
        - signin
        - order
        - tool: quote
          when:
            - facts.orders[args.id].customer == facts.customer
            - facts.orders[args.id].status in ['open', 'paid']
            - args.amount > 0 && args.amount <= facts.orders[args.id].total
            - args.items.all(item, item in facts.orders[args.id].items)
            - args.reason == 'damaged' || args.amount <= vars.goodwill
`

// lookingUp is a model that signs in and reads so many orders in its first response, and then stops.
type lookingUp struct {
	orders int
	done   bool
}

func (m *lookingUp) Complete(ctx context.Context, request *model.Request) (*model.Response, error) {
	if m.done {
		return say("Done")(ctx, request)
	}
	m.done = true
	calls := []string{signIn}
	for i := range m.orders {
		calls = append(calls, fmt.Sprintf(`order {"id":"ada-%d"}`, i))
	}
	return do(calls...)(ctx, request)
}

// BenchmarkGovern measures the engine's whole way from a call to its verdict, in sessions that have looked
// up so many orders. The tool only reads, so that no write to the journal is in the figure.
func BenchmarkGovern(b *testing.B) {
	for _, orders := range []int{1, 100, 10_000} {
		b.Run(fmt.Sprint("five conditions/orders=", orders), func(b *testing.B) {
			files := fstest.MapFS{"workflows/nursery/workflow.yaml": {Data: []byte(fiveConditions)}}
			looker := &lookingUp{orders: orders}
			config := Config{
				Authored: files, Workspace: must(workspace.Open(workspace.DefaultMounts(files), nil)), Store: memstore.New(),
				Models: func(model.Purpose, string) (model.Model, error) { return looker, nil },
			}
			for name, text := range map[string]string{"signin": "ada", "order": `{"customer":"ada","status":"paid","total":99.9,"items":["a","b","c"]}`, "quote": ""} {
				config.Tools = append(config.Tools, Tool{Name: name, ReadOnly: true, Run: func(context.Context, ToolCall) (string, error) { return text, nil }})
			}
			executor := must(must(New(config)).Load(b.Context(), "nursery"))
			must(executor.Send(b.Context(), Firing{SessionID: "s", Message: "Hello", Variables: map[string]any{"goodwill": 50}}))
			r := must(executor.hold(b.Context(), "s"))
			defer r.release()
			if facts := r.session.Facts.List(); len(facts) != orders+1 {
				b.Fatalf("the session has %d facts", len(facts))
			}
			by := &caller{role: agentRole, state: r.state()}
			args := must(value.Object([]byte(`{"id":"ada-0","amount":40.5,"items":["a","c"],"reason":"late"}`)))
			b.ReportAllocs()
			for b.Loop() {
				c := &call{by: by, id: "call", name: "quote", tool: r.lookup(by, "quote"), args: args}
				if ruling, err := r.govern(b.Context(), c); !ruling.Allowed {
					b.Fatal(ruling, err)
				}
				r.settleFacts(b.Context(), c, succeeded(""))
			}
		})
	}
}
