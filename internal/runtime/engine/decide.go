package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// decide answers the pending decision, or takes its timeout if the answer comes too late.
func (r *run) decide(ctx context.Context, choice Choice) error {
	q, err := r.questionOf(choice)
	if err != nil {
		return err
	}
	decision := q.Decision
	if choice.TimeOut && decision.DueAt.IsZero() {
		return refused("the decision in '%s' has no timeout", decision.State)
	}
	choice.At = cmp.Or(choice.At, r.now())
	r.timedOut = choice.TimeOut || decision.Due(choice.At)
	switch {
	case q.Delegation != nil:
		return r.decideInChild(ctx, q, choice)
	case r.timedOut:
		return r.timeOut(ctx, decision, choice)
	}
	env := r.checkEnv(decision.State, r.values())
	env.Now = choice.At
	chosen, err := readChoice(decision, choice, env)
	if err != nil {
		return err
	}
	notice, err := chosen.checkDeciders(decision)
	if err != nil {
		return err
	}
	if decision.Call != nil {
		return r.decideCall(ctx, decision, chosen, notice)
	}
	return r.takeEdge(ctx, decision, chosen, notice)
}

// questionOf finds the pending decision that a choice answers.
func (r *run) questionOf(choice Choice) (session.Question, error) {
	if q, pending := r.session.Park.Question(choice.Seq); pending {
		return q, nil
	}
	if first, pending := r.session.Park.Question(0); pending {
		return session.Question{}, checkSeq(first.Decision, choice)
	}
	return session.Question{}, r.awaits(session.AwaitingDecision, "a decision")
}

func (r *run) decideInChild(ctx context.Context, q session.Question, choice Choice) error {
	if err := r.checkPosition(); err != nil {
		return err
	}
	var along []session.Entry
	if !r.timedOut && q.Decision.Call == nil {
		along = append(along, session.Entry{ChildDecided: true})
	}
	choice.Seq = q.Delegation.Seq // the child counts its own
	return r.forward(ctx, invokeDecide, q.Delegation, func(ctx context.Context, child *run) error { return child.decide(ctx, choice) }, along...)
}

// wake starts the change with which a decision or its timeout ends the park.
func (r *run) wake(ctx context.Context, notice []Event) change {
	c := r.begin(ctx, invokeDecide)
	c.store(session.Entry{Resume: true})
	c.emit(notice...)
	return c
}

// takeEdge leaves a human state by the transition that a person chose.
func (r *run) takeEdge(ctx context.Context, decision *session.Decision, chosen ruling, notice []Event) error {
	edge := chosen.edge
	if r.Workflow.State(edge.To) == nil {
		return refused("the workflow no longer has the state '%s'; restore it or choose another transition", edge.To)
	}
	decided := session.Decided{State: decision.State, Edge: edge.Type, By: chosen.By}
	if len(chosen.values) > 0 {
		decided.Fields = chosen.values
	}
	// Whoever declines has not confirmed the agent's values, so the agent may still change those.
	confirmed := chosen.values
	if declines(edge) {
		confirmed = chosen.changed
	}
	before := r.values()
	after := overlaid(before, confirmed)
	if err := r.checkFieldChanges(before, chosen.changed); err != nil {
		return kindError{ErrRefused, err}
	}
	if err := r.checkChosenEdge(ctx, decided, edge.To, after); err != nil {
		return kindError{ErrRefused, err}
	}

	c := r.wake(ctx, notice)
	c.emit(Event{Type: EventDecided, State: decision.State, To: edge.To})
	var voided string
	if len(confirmed) > 0 {
		voided = r.voidEarlier(&c, decision.State, before, after)
		r.lockFields(&c, decision.State, confirmed)
	}
	c.store(r.step(session.StepHuman, edge.To, chosen.Comment), session.Entry{Decided: &decided})
	note := fmt.Sprintf("[decision] At '%s' a person chose '%s'", decision.State, edge.To)
	if edge.Type != "" {
		note += " (" + edge.Type + ")"
	}
	c.note(session.NoteDecision, note+"."+voided+chosen.remarks())
	c.emit(crossing(decision.State, edge.To)...)
	return r.commit(ctx, c)
}

// checkChosenEdge takes the conditions from the workflow, since a stored decision has only their text.
func (r *run) checkChosenEdge(ctx context.Context, decided session.Decided, to string, variables map[string]any) error {
	state := r.Workflow.State(decided.State)
	if state == nil {
		return nil
	}
	for _, edge := range state.Transitions {
		if edge.To == to {
			return r.checkTransition(ctx, edge, variables, &session.Approval{State: decided.State, Edge: decided.Edge, By: decided.By, Fields: decided.Fields})
		}
	}
	return nil
}

// checkFieldChanges holds a person's values to the rules that no change of a variable may break.
func (r *run) checkFieldChanges(before, changed map[string]any) error {
	for _, name := range slices.Sorted(maps.Keys(changed)) {
		if r.policy.FillsPathSegment(name, changed[name]) {
			return fmt.Errorf("the field '%s' is part of a path guard, so it must name a file or folder, not the workspace root", name)
		}
	}
	return r.checkInputs(before, changed)
}

// voidEarlier ends the approvals of values that a person has now changed. It returns what the agent is told of that.
func (r *run) voidEarlier(c *change, state string, before, after map[string]any) (note string) {
	for _, earlier := range r.policy.Voided(before, after) {
		if earlier != state {
			text := fmt.Sprintf("A value that was approved at '%s' has been changed, so that approval must be given again.", earlier)
			c.store(session.Entry{Void: earlier})
			c.emit(warning("decision", text))
			note += " " + text
		}
	}
	return note
}

// lockFields stores values that a person has confirmed. A value that the host had locked stays the host's, so that no reset unlocks it.
func (r *run) lockFields(c *change, state string, values map[string]any) {
	variables := map[string]session.Variable{}
	for name, v := range values {
		variable := session.Variable{Value: v, Locked: true}
		if held := r.session.Variables[name]; !held.Locked || held.LockedBy != "" {
			variable.LockedBy = session.LockedByApprover
		}
		variables[name] = variable
	}
	c.store(session.Entry{Set: variables})
	c.emit(Event{Type: EventVariablesSet, State: state, Names: slices.Sorted(maps.Keys(values)), Locked: true})
}

// remarks tells the agent what the person changed and wrote.
func (chosen ruling) remarks() (text string) {
	for _, name := range slices.Sorted(maps.Keys(chosen.changed)) {
		text += fmt.Sprintf(" They changed '%s' to %s.", name, clip(string(value.JSON(chosen.changed[name])), maxNotedValue))
	}
	if !blank(chosen.Comment) {
		text += " Their comment: " + chosen.Comment
	}
	return text
}

// timeOut ends a decision that nobody made in time. It confirms no field, and approves nothing.
func (r *run) timeOut(ctx context.Context, decision *session.Decision, choice Choice) error {
	var notice []Event
	if !choice.TimeOut {
		notice = append(notice, warning("decision", fmt.Sprintf("This decision was due at %s. Your choice came too late, and does not count.", decision.DueAt)))
	}
	if decision.Call != nil {
		return r.timeOutCall(ctx, decision, notice)
	}
	to := decision.TimeoutTo
	if r.Workflow.State(to) == nil {
		return refused("the decision has timed out, but the workflow no longer has the state '%s' that it leads to; restore that state", to)
	}
	waited := timeAllowed(decision)
	c := r.wake(ctx, notice)
	c.store(r.step(session.StepTimeout, to, "Nobody decided within "+waited+"."))
	c.note(session.NoteDecision, fmt.Sprintf("[decision] Nobody decided at '%s' within %s, so the session moved to '%s'. Nothing was approved.", decision.State, waited, to))
	c.emit(Event{Type: EventDecided, State: decision.State, To: to, Verdict: session.TimedOut})
	c.emit(crossing(decision.State, to)...)
	return r.commit(ctx, c)
}

func timeAllowed(decision *session.Decision) string {
	return workflow.FormatDuration(decision.DueAt.Sub(decision.CreatedAt.Time))
}
