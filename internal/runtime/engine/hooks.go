package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// The phases.
const (
	beforePhase = "before"
	afterPhase  = "after"
)

// A phase is one run of a state's before or after hooks.
type phase struct {
	state *workflow.State
	name  string
	// advance is the call that the hooks judge, if they run in one.
	advance *call
}

func (p phase) hooks() []workflow.Hook {
	if p.name == beforePhase {
		return p.state.Before
	}
	return p.state.After
}

func (p phase) hookName(index int) string {
	return fmt.Sprintf("%s--%s--%d", p.state.Slug, p.name, index)
}

func (p phase) event(kind EventType) Event {
	event := Event{Type: kind, State: p.state.Slug, Phase: p.name}
	if p.advance != nil {
		event.CallID = p.advance.id
	}
	return event
}

func (p phase) caller(as *role) *caller {
	return &caller{role: as, state: p.state, unrecorded: p.advance == nil || p.advance.by.unrecorded}
}

// An objection says why a state's before or after hooks did not pass.
type objection struct {
	reason string
	// fatal means that the hook is broken, or has corrected more often than it may.
	fatal bool
}

// runPhase stops at the first hook that objects, and adds the corrections it
// counted to c. Its error aborts the invocation.
func (r *run) runPhase(ctx context.Context, c *change, p phase) (*objection, error) {
	for index, hook := range p.hooks() {
		started := p.event(EventHookStart)
		started.Label = hookLabel(hook, index)
		r.emit(started)
		verdict, broken := r.runHook(ctx, p, index)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := r.storeFailure(); err != nil {
			return nil, err
		}
		if _, wait := r.stopped(); wait != nil {
			return nil, wait
		}
		var objected *objection
		if broken != nil {
			objected = &objection{fmt.Sprintf("The %s hook %s of the state '%s' is broken: %v", p.name, started.Label, p.state.Slug, broken), true}
		} else {
			given := p.event(EventHookPassed)
			if verdict != (HookVerdict{}) || p.name == afterPhase {
				given.Type, given.Label = EventHookVerdict, started.Label
				given.Verdict, given.Reason = cmp.Or(verdict.Verdict, VerdictOK), cmp.Or(verdict.Reason, VerdictOK)
			}
			r.emit(given)
			objected = r.countCorrections(c, p, index, verdict)
		}
		if objected != nil {
			rejected := p.event(EventHookRejected)
			rejected.Reason = objected.reason
			r.emit(rejected)
			return objected, nil
		}
	}
	return nil, nil
}

func hookLabel(hook workflow.Hook, index int) string {
	if hook.Kind == workflow.ScriptHook {
		return hook.Value
	}
	return fmt.Sprintf("%s#%d", hook.Kind, index)
}

// countCorrections keeps the hook's count of corrections.
func (r *run) countCorrections(c *change, p phase, index int, verdict HookVerdict) *objection {
	name, budget := p.hookName(index), p.hooks()[index].MaxIterations
	used := r.session.Corrections[name]
	switch {
	case verdict.Verdict != VerdictVeto && verdict.Verdict != VerdictCorrect:
		if used > 0 {
			c.store(session.Entry{Corrections: &session.Corrections{Hook: name}})
		}
		return nil
	case verdict.Verdict == VerdictVeto || p.name == beforePhase:
		return &objection{reason: verdict.Reason}
	case used >= budget:
		return &objection{fmt.Sprintf("The state '%s' has no corrections left (max_iterations: %d): %s", p.state.Slug, budget, verdict.Reason), true}
	}
	c.store(session.Entry{Corrections: &session.Corrections{Hook: name, Count: used + 1}})
	return &objection{reason: fmt.Sprintf("%s (attempts left: %d)", verdict.Reason, budget-used)}
}

// checkMove runs the hooks on both sides of an advance. Its error refuses it.
func (r *run) checkMove(ctx context.Context, c *change, advance *call, to *workflow.State) error {
	for _, p := range []phase{{advance.by.state, afterPhase, advance}, {to, beforePhase, advance}} {
		objected, err := r.runPhase(ctx, c, p)
		if err != nil {
			return errAborted
		}
		if objected == nil {
			continue
		}
		if objected.fatal && advance.by.isAgent() {
			c.store(session.Entry{Failure: &session.Failure{Reason: objected.reason}})
		}
		return errors.New(objected.reason)
	}
	return nil
}

// runBeforeHooks runs the before hooks of a state that was not entered by an advance.
func (r *run) runBeforeHooks(ctx context.Context, state *workflow.State) error {
	objected, err := r.runPhase(ctx, &change{}, phase{state: state, name: beforePhase})
	if wait := r.waitIfStopped(ctx); wait != nil {
		return wait
	}
	if err != nil {
		return err
	}
	c, _ := r.concludeStep(ctx, r.log.skipped)
	if objected == nil {
		c.store(session.Entry{Admitted: true})
		return r.commit(ctx, c)
	}
	reason := fmt.Sprintf("The state '%s' could not start: %s", state.Slug, objected.reason)
	if !r.log.lackedApproval() {
		c.say(state, reason)
	}
	return r.startOver(ctx, c, state, reason)
}

// checkAnswer completes the turn in a terminal state if its after hooks let it.
func (r *run) checkAnswer(ctx context.Context, state *workflow.State) error {
	var c change
	objected, err := r.runPhase(ctx, &c, phase{state: state, name: afterPhase})
	if wait := r.waitIfStopped(ctx); wait != nil {
		return wait
	}
	if err != nil {
		return err
	}
	settled, _ := r.concludeStep(ctx, r.log.skipped)
	c.include(settled)
	switch {
	case objected == nil:
		r.completeTurn(&c, state)
	case objected.fatal:
		return r.failStateWith(ctx, c, state, objected.reason)
	default:
		c.note(session.NoteAfter, fmt.Sprintf("[after] Your answer in the state '%s' was held back: %s\nGive a revised answer, in full.", state.Slug, objected.reason))
	}
	return r.commit(ctx, c)
}

// say adds text for the person that no model wrote.
func (c *change) say(state *workflow.State, text string) {
	id := mintMessageID()
	c.store(session.Entry{Say: &session.Message{Role: model.Assistant, ID: id, Text: text}})
	c.emit(Event{Type: EventText, State: state.Slug, Text: text, MessageID: id})
}
