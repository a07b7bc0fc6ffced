package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/archmax/archmax/internal/model"
	"github.com/archmax/archmax/internal/session"
	"github.com/archmax/archmax/internal/workflow"
)

// loop acts on the session's position until the turn parks or ends. Each round
// starts from stored state alone, which is why a resume needs no other path.
func (r *run) loop(ctx context.Context) error {
	for r.session.Status == session.Running {
		err := ctx.Err()
		switch state := r.state(); {
		case err != nil:
		case state.Type == workflow.Human:
			err = r.parkForDecision(ctx, state)
		case r.answered():
			err = r.finish(ctx, state)
		default:
			err = r.callAgent(ctx, state)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// answered reports whether the model's last response made no call.
func (r *run) answered() bool {
	messages := r.session.Messages
	last := messages[len(messages)-1]
	return last.Role == model.Assistant && len(last.ToolCalls) == 0
}

func (r *run) callAgent(ctx context.Context, state *workflow.State) error {
	if reason := r.exhaustedBudget(state); reason != "" {
		return r.failState(ctx, state, reason)
	}
	if err := r.countStep(); err != nil {
		return err
	}
	tail := r.stateBlock(state)
	r.modelCalls++
	calls, err := r.respond(ctx, state, model.ForAgent, tail)
	if timeout, ok := errors.AsType[timeoutError](err); ok {
		return r.failState(ctx, state, timeout.Error())
	}
	if err != nil {
		return err
	}
	return r.runBatch(ctx, calls)
}

// exhaustedBudget gives the reason why the agent may not be called, if any.
func (r *run) exhaustedBudget(state *workflow.State) string {
	// The workflow's budget fires once, so that an on_error state can still work.
	if limit := r.Workflow.MaxModelCalls; limit > 0 && r.modelCalls >= limit && !r.callBudgetSpent {
		r.callBudgetSpent = true
		return fmt.Sprintf("The workflow used up its model calls (maxModelCalls: %d) in the state '%s'.", limit, state.Slug)
	}
	if limit := state.Budget.MaxTurns; limit > 0 && r.session.Visit.Calls >= limit {
		return outOfTurns(state, limit)
	}
	return ""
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
	var c change
	r.complete(&c, state)
	return r.commit(ctx, c)
}

// complete ends the turn: rejected if the trigger's returns are unmet.
func (r *run) complete(c *change, state *workflow.State) {
	trigger, values := r.trigger(), r.session.Values
	if problems := unmet(trigger.Returns, values, r.checkEnv(state.Slug, values)); len(problems) > 0 {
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
