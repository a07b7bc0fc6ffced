package engine

import (
	"context"
	"errors"
	"testing"

	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/workflow"
)

func TestBoundEnginesShareWorkflowsAndNothingElse(t *testing.T) {
	host := newRig(t, beds(grantsLab, ""), labFile, beds("tools: { allow: [probe] }", ""))
	host.tool("probe", func(context.Context, ToolCall) (string, error) { return "", errors.New("not bound") })
	loads := 0
	host.config.ToolsFor = func(context.Context, *workflow.Workflow) ([]Tool, error) {
		loads++
		return nil, nil
	}
	origin := host.executor().engine

	for _, name := range []string{"north", "south"} {
		r := newRig(t, "")
		r.replies = []reply{do(callsLab), do("probe {}"), say("Tested."), say("Sown.")}
		r.tool("probe", func(context.Context, ToolCall) (string, error) { return "probed " + name, nil })
		intercepted := 0
		bound := origin.With(Binding{
			Store: r.config.Store, Models: r.config.Models, OnEvent: r.config.OnEvent, Tools: r.config.Tools,
			Intercept: func(_ context.Context, _ Tool, _ ToolCall, run func() (string, error)) (string, error) {
				intercepted++
				return run()
			},
		})
		r.ends(r.ok(must(bound.Load(t.Context(), "nursery")).Send(t.Context(), Firing{SessionID: "s", Message: "Hello"})), "completed in sow")
		r.has(session.Calls(r.stored("s~1").Messages)[0].Result, "probed "+name)
		r.has(r.told(), string(EventStateEnter))
		r.same(intercepted, 1)
	}
	host.same(loads, 2) // the workflow and its child
	host.same(len(host.events)+len(host.requests)+len(must(host.config.Store.List(t.Context()))), 0)
}
