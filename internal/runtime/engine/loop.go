package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// loop runs the current state until the turn parks or ends. Each round starts from
// stored state alone, so a resume needs no code of its own.
func (r *run) loop(ctx context.Context) error {
	var span stateSpan
	defer span.end()
	for r.session.Status == session.Running {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := r.storeFailure(); err != nil {
			return err
		}
		err := r.act(span.follow(ctx, r), r.state())
		if deferral, ok := errors.AsType[*model.Deferral](err); ok {
			err = r.parkDeferred(ctx, r.state(), deferral)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *run) act(ctx context.Context, state *workflow.State) error {
	r.startLog(r.stateStep())
	switch s := r.session; {
	case r.held != nil:
		return r.runHeld(ctx)
	case s.Acting && s.Checkpoint.Step != r.stateStep():
		reason := fmt.Sprintf("The state '%s' was cut off after a script, a rubric or a grader had started a tool call, so that work is not run again.", state.Slug)
		c, done := r.concludeStep(ctx, cutOff)
		return r.failStateWith(ctx, c, state, reason+done)
	case len(s.Asks) > 0:
		return r.followAsk(ctx)
	case len(s.Children) > 0:
		return r.followChildren(ctx)
	case state.Type == workflow.Human:
		return r.parkForDecision(ctx, state)
	case state.Automated():
		return r.runAutomated(ctx, state)
	case r.answered():
		return r.finish(ctx, state)
	}
	if spent, reason := r.exhaustedBudget(state); reason != "" {
		return r.failStateWith(ctx, spent, state, reason)
	}
	if len(state.Before) > 0 && !r.session.Visit.Admitted {
		return r.runBeforeHooks(ctx, state)
	}
	return r.callAgent(ctx, state)
}

// answered reports whether the model's last response made no call.
func (r *run) answered() bool {
	messages := r.session.Messages
	last := messages[len(messages)-1]
	return last.Role == model.Assistant && len(last.ToolCalls) == 0
}

func (r *run) callAgent(ctx context.Context, state *workflow.State) error {
	if err := r.countStep(); err != nil {
		return err
	}
	if err := r.tellMarks(ctx); err != nil {
		return err
	}
	calls, err := r.respond(ctx, state, "")
	if timeout, ok := errors.AsType[timeoutError](err); ok {
		return r.failState(ctx, state, timeout.Error())
	}
	if err != nil {
		return err
	}
	return r.runBatch(ctx, calls)
}

// exhaustedBudget returns the reason why the agent may not be called, if any.
func (r *run) exhaustedBudget(state *workflow.State) (c change, reason string) {
	// The workflow's budget fails a state only once, so that an on_error state can still work.
	if limit := r.Workflow.MaxModelCalls; limit > 0 && r.session.ModelCalls >= limit && !r.session.BudgetSpent {
		c.store(session.Entry{BudgetSpent: true})
		return c, fmt.Sprintf("The workflow used up its model calls (maxModelCalls: %d) in the state '%s'.", limit, state.Slug)
	}
	if limit := state.Budget.MaxTurns; limit > 0 && r.session.Visit.Calls >= limit {
		return c, outOfTurns(state, limit)
	}
	return c, ""
}

func outOfTurns(state *workflow.State, limit int) string {
	return fmt.Sprintf("The state '%s' used up its model calls (maxTurns: %d).", state.Slug, limit)
}

func (r *run) countStep() error {
	if r.steps >= r.recursionLimit() {
		return fmt.Errorf("%w: %d steps without the turn ending", errRecursionLimit, r.steps)
	}
	r.steps++
	return nil
}

// finish ends the turn once the model has answered.
func (r *run) finish(ctx context.Context, state *workflow.State) error {
	if failures := r.session.Failures; len(failures) > 0 {
		reasons := make([]string, len(failures))
		for i, failure := range failures {
			reasons[i] = failure.Reason
		}
		return r.failState(ctx, state, strings.Join(reasons, " "))
	}
	if state.Terminal() && len(state.After) > 0 {
		return r.checkAnswer(ctx, state)
	}
	var c change
	r.completeTurn(&c, state)
	return r.commit(ctx, c)
}

// completeTurn ends the turn: rejected if the trigger's returns are unmet. A
// child may leave some unset, since its caller is told which.
func (r *run) completeTurn(c *change, state *workflow.State) {
	trigger, values := r.trigger(), r.session.Values
	returns := slices.DeleteFunc(slices.Clone(trigger.Returns), func(param workflow.Param) bool {
		_, set := values[param.Name]
		return !set && r.parent != nil
	})
	if problems := unmet(returns, values, r.checkEnv(state.Slug, values)); len(problems) > 0 {
		reason := fmt.Sprintf("The state '%s' finished without what the trigger '%s' returns: %s.", state.Slug, trigger.ID, strings.Join(problems, "; "))
		c.store(session.Entry{End: &session.End{Status: session.Rejected, Reason: reason}})
		return
	}
	c.store(session.Entry{End: &session.End{Status: session.Completed}})
	c.emit(Event{Type: EventStateLeave, State: state.Slug, Next: state.Slug})
}

func (r *run) failState(ctx context.Context, state *workflow.State, reason string) error {
	return r.failStateWith(ctx, change{}, state, reason)
}

// failStateWith adds the failure to c: a move to on_error, or else a rejection.
func (r *run) failStateWith(ctx context.Context, c change, state *workflow.State, reason string) error {
	if state.OnError == "" {
		c.store(session.Entry{End: &session.End{Status: session.Rejected, Reason: reason}})
		return r.commit(ctx, c)
	}
	if err := r.countStep(); err != nil {
		return err
	}
	c.store(r.step(session.StepOnError, state.OnError, reason))
	c.note(session.NoteError, fmt.Sprintf("[error] The state '%s' failed, and the session moved to '%s'. %s", state.Slug, state.OnError, reason))
	c.emit(Event{Type: EventStateErrorRouted, State: state.Slug, To: state.OnError, Reason: reason})
	c.emit(crossing(state.Slug, state.OnError)...)
	return r.commit(ctx, c)
}
