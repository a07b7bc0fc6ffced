package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A step is work whose calls the agent does not see one by one: its call of a script or a sub-workflow, or a
// state's own script, hooks or grader. If a step is cut off after it has acted, doing it again would act twice.

const (
	maxListedCalls = 20
	maxListedArgs  = 300
)

// stateStep names the step that the session's state runs by itself.
func (r *run) stateStep() string { return session.DispatchID(r.session.ID) + "/state" }

// childStep names a sub-workflow's step as its call does, also after it has parked.
func (r *run) childStep(child session.Child) string { return r.effectID(&call{id: child.ToolCallID}) }

// stepsAround names the steps that a caller's calls are part of, the outermost first.
func (r *run) stepsAround(by *caller) []string {
	if by.isAgent() {
		return r.within
	}
	return append(slices.Clip(r.within), r.log.step)
}

// A step that was cut off has lost all of its calls, and one that ran to its end none.
func cutOff(session.ActingCall) bool   { return true }
func noneLost(session.ActingCall) bool { return false }

// endStep adds to c that a step is over. Of the calls whose results were lost, it flags the last one of each tool.
// It returns a description of what the step did, for an agent that gets no result from it.
func (r *run) endStep(ctx context.Context, c *change, step string, lost func(session.ActingCall) bool) (done string) {
	root := r.root()
	root.mu.Lock()
	made := root.session.Effects.MadeIn(step)
	root.mu.Unlock()
	if made == nil {
		return ""
	}
	var ended change
	flagged := map[string]bool{}
	for _, call := range slices.Backward(made) {
		if !flagged[call.Tool] && lost(call) {
			flagged[call.Tool], call.Cause = true, session.CauseStepLost
			ended.store(session.Entry{Lost: call.CallID})
			ended.emit(unknownEvent(call))
		}
	}
	if r == root { // a child's calls are still part of its caller's step
		ended.store(session.Entry{StepEnded: step})
		c.include(ended)
	} else {
		_ = root.commit(ctx, ended) // the root's next commit meets a failure
	}

	var calls []string
	for _, call := range made[:min(len(made), maxListedCalls)] {
		calls = append(calls, call.Tool+" "+clip(string(value.JSON(call.Args)), maxListedArgs))
	}
	if len(made) > maxListedCalls {
		calls = append(calls, fmt.Sprintf("and %d more", len(made)-maxListedCalls))
	}
	return " These calls had already taken effect, so do not repeat them: " + strings.Join(calls, "; ") + "."
}

// runsScripts reports whether a call of the agent runs its JavaScript or hooks.
func (c *call) runsScripts() bool {
	return c.tool != nil && (c.tool.evaluates || c.tool.Name == workflow.ToolAdvance)
}

// performStep performs a call of the agent as a step, since the call may run a script, hooks or a sub-workflow.
func (r *run) performStep(ctx context.Context, c *call) result {
	scripted := c.runsScripts()
	if scripted {
		r.startLog(r.effectID(c))
	}
	res, lost := r.performWritten(ctx, c), noneLost
	if scripted {
		if startOver, wait := r.stopped(); wait != nil {
			res = waiting(wait)
			res.include(startOver)
			return res
		}
		res.include(r.rerunEnded())
		lost = r.log.skipped
	} else if res.wait != nil || res.goesOn || c.tool == nil || !c.tool.runsChild() {
		return res
	}
	if !res.ok() && ctx.Err() != nil {
		lost = cutOff
	}
	// When a hook objects to a move, the agent need not be told what the hook called.
	if done := r.endStep(ctx, &res.change, r.effectID(c), lost); !res.ok() && (c.tool.lane != controlLane || ctx.Err() != nil) {
		res.text += done
	}
	return res
}
