package engine

import (
	"context"
	"slices"
	"sync"

	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A role is a kind of caller.
type role struct {
	authority policy.Caller
	// origin marks the events of its calls.
	origin string
	// script means that JavaScript reads the results, not a model.
	script bool
	// step is the kind of trail step that its advance adds.
	step string
}

var (
	agentRole       = &role{authority: policy.Agent, step: session.StepAgent}
	agentScriptRole = &role{authority: policy.Script, origin: "script", script: true}
	hookRole        = &role{authority: policy.Hook, origin: "lifecycle", script: true}
	rubricRole      = &role{authority: policy.Hook, origin: "lifecycle"}
	codeRole        = &role{authority: policy.Script, origin: "script", script: true, step: session.StepCode}
	graderRole      = &role{authority: policy.Agent, step: session.StepGrader}
)

// A caller makes a series of tool calls: it is one response of the agent, or
// one run of a script, a rubric or a grader. All of its calls are governed by
// the state it started in.
type caller struct {
	*role
	state     *workflow.State
	replyOnly bool
	// response is the id of the agent's message.
	response string
	// window is the input window of the model that reads the results, in tokens, or 0.
	window int
	// unrecorded means that its calls are not in the transcript, so after a
	// crash nothing there would show that it had started.
	unrecorded bool
	// automated is set in a code or grader state.
	automated *automatedRun

	// moved is set by the first accepted advance, reset, wait or raise.
	moved           bool
	marked, durable sync.Once
}

func (by *caller) isAgent() bool { return by.role == agentRole }

// syncBeforeCall makes the journal durable before a call that changes anything, so
// that recovery knows of the call and does not make it twice.
func (r *run) syncBeforeCall(ctx context.Context, c *call) error {
	if onlyReads := c.tool.host && !c.tool.changes; c.by.unrecorded && c.tool.lane != controlLane && !onlyReads {
		c.by.marked.Do(func() { _ = r.commit(ctx, change{entries: []session.Entry{{Acting: new(true)}}}) })
	}
	for _, recorder := range c.recordedIn {
		if err := recorder.sync(ctx); err != nil {
			return err
		}
	}
	if c.tool.changes && !slices.Contains(c.recordedIn, r) && !r.savedWithRecords(c) {
		c.by.durable.Do(func() { _ = r.sync(ctx) })
	}
	return r.storeFailure()
}

// savedWithRecords reports whether a call changes no more than a scratchpad file, which the journal stores in order with its records.
func (r *run) savedWithRecords(c *call) bool {
	return r.queue != nil && c.tool != nil && c.tool.files && !c.acts
}

// concludeStep starts the change that ends a state's own script, hooks or grader.
// done describes the calls of theirs that took effect.
func (r *run) concludeStep(ctx context.Context, lost func(session.ActingCall) bool) (c change, done string) {
	c = r.noCallUnderWay()
	done = r.endStep(ctx, &c, r.stateStep(), lost)
	return c, done
}

// noCallUnderWay starts the change that clears the marks which a script, hook or grader leaves while it runs.
func (r *run) noCallUnderWay() change {
	c := r.rerunEnded()
	if r.session.Acting {
		c.store(session.Entry{Acting: new(false)})
	}
	return c
}
