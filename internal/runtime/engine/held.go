package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/workflow"
)

const interruptedCall = "Error: the session was interrupted during this call, so its effect is unknown. Check before repeating it."

// mustWait reports whether an error is an outage or a spend cap. The call that met it had no
// effect, so the turn stops where it is, and a resume makes the call again.
func mustWait(err error) bool {
	_, outage := errors.AsType[*model.Outage](err)
	_, deferred := errors.AsType[*model.Deferral](err)
	return outage || deferred
}

// waiting is the result of a call that must wait. A caller that cannot wait reads it as an error.
func waiting(cause error) result {
	res := failed("Error: %v", cause)
	res.wait = cause
	return res
}

// openBatch returns the calls of the agent's last response that have no result.
func (r *run) openBatch() *batch {
	open := r.session.OpenCalls()
	if len(open) == 0 {
		return &batch{}
	}
	var response session.Message
	for _, response = range slices.Backward(r.session.Messages) {
		if response.Role != model.ToolResult {
			break
		}
	}
	b := &batch{by: &caller{
		role: agentRole, state: r.Workflow.State(response.State), response: response.ID, moved: response.Visit != r.session.Visit.Number,
	}}
	if b.by.state == nil { // an edit has removed it, so nothing is granted there
		b.by.state = &workflow.State{Slug: response.State}
	}
	for _, written := range open {
		args, _ := value.Object(written.Args) // they were stored as an object
		b.calls = append(b.calls, &call{by: b.by, id: written.ID, name: written.Name, tool: r.lookup(b.by, written.Name), args: args, siblings: len(response.ToolCalls) - 1})
	}
	return b
}

// closeOpenCalls answers the calls that an earlier invocation left open, so that none runs twice. On a resume,
// calls that were only held back by an outage or a spend cap stay open and run next, and so do those that can be repeated.
func (r *run) closeOpenCalls(ctx context.Context, c *change, resuming bool) {
	s := r.session
	r.held = nil
	closed := false
	for _, open := range r.openBatch().calls {
		text := interruptedCall
		at := slices.IndexFunc(s.Held, func(h session.Held) bool { return h.CallID == open.id })
		switch {
		case at >= 0 && resuming:
			open.dispatch, open.interrupted, r.held = s.Held[at].Dispatch, open.keepsUses(), append(r.held, open)
			continue
		case resuming && r.reopen(open):
			r.held = append(r.held, open)
			continue
		case at >= 0:
			text = "Error: the turn was cut off before this call could finish."
		case s.EffectsUnrecorded && r.parent == nil:
			r.recordOldCall(c, open)
		}
		text += r.endStep(ctx, c, r.effectID(open), cutOff)
		c.add(session.Message{Role: model.ToolResult, ID: open.id, Tool: open.name, Status: session.CallFailed, Text: text})
		closed = true
	}
	if closed && !slices.ContainsFunc(r.held, (*call).runsScripts) {
		c.include(r.rerunEnded())
	}
}

// runHeld makes the calls that an outage or a spend cap kept back.
func (r *run) runHeld(ctx context.Context) error {
	b := &batch{by: r.held[0].by, calls: r.held}
	r.held = nil
	for _, c := range b.calls {
		r.order(c)
	}
	return r.runBatch(ctx, b)
}
