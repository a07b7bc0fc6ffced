package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// openTurn starts a new turn, or stores why the turn was refused.
func (r *run) openTurn(ctx context.Context, f Firing) error {
	r.invocation = invokeTurn
	trigger := r.Workflow.Trigger(f.Trigger)
	if trigger == nil {
		return refused("the workflow '%s' has no trigger '%s'; it declares %s", r.Workflow.Slug, f.Trigger, quoted(r.triggerIDs()))
	}
	if err := cleanTitle(f.Variables); err != nil {
		return kindError{ErrInvalid, err}
	}
	if r.Workflow.Disabled {
		return r.refuseTurn(ctx, fmt.Sprintf("The workflow '%s' is disabled, so it starts no turn.", r.Workflow.Slug))
	}
	return r.withFiles(f, func() (bool, error) {
		if problems := unmet(trigger.Requires, f.Variables, r.checkEnv(trigger.State, f.Variables)); len(problems) > 0 {
			return false, r.refuseTurn(ctx, fmt.Sprintf("The trigger '%s' cannot start: %s.", trigger.ID, strings.Join(problems, "; ")))
		}
		return true, r.commitTurn(ctx, trigger, f)
	})
}

func (r *run) commitTurn(ctx context.Context, trigger *workflow.Trigger, f Firing) error {
	message, err := r.userMessage(f.Message)
	if err != nil {
		return err
	}
	c := r.begin(ctx, invokeTurn)
	turn, position := session.Turn{Workflow: r.Workflow.Slug, SpecHash: r.Workflow.Hash, By: f.By}, r.session.Position
	if r.startsAfresh() {
		turn.Enter, position = trigger.State, trigger.State
		c.emit(Event{Type: EventWorkflowReset, Entry: position})
	}
	c.store(session.Entry{Turn: &turn}, r.step(session.StepTrigger, position, trigger.ID))
	r.storeOrigin(&c)
	c.emit(Event{Type: EventAdvance, From: "__start__", To: position}, Event{Type: EventStateEnter, State: position})
	// The agent's own results outlive the turn that set them.
	maps.DeleteFunc(f.Variables, func(name string, _ any) bool {
		_, held := r.session.Variables[name]
		return held && agentWritable(trigger, name)
	})
	r.seed(&c, trigger, f.Variables)
	if err := r.voidApprovals(ctx, &c, f); err != nil {
		return err
	}
	if r.parent != nil {
		c.note(session.NoteOpening, openingText("Another workflow has called this one. Begin the work; your final answer goes back to the caller.", f.Variables))
	} else {
		c.add(message)
	}
	r.saveSnapshot(ctx)
	return r.commit(ctx, c)
}

// startsAfresh reports whether a turn opens in its trigger's state, and not where the last one ended. A
// script or a grader must not run again once it has finished, or once a person has found that it has acted.
func (r *run) startsAfresh() bool {
	s, last := r.session, r.state()
	return last == nil || last.Automated() && (s.TurnCompleted && last.Terminal() || s.Effects.MarkedDone())
}

func (r *run) refuseTurn(ctx context.Context, reason string) error {
	if end := r.session.End; end != nil && end.Resumable { // a rejection would take the place of the turn that was cut off
		return refused("%s Session %q still has a turn to resume", reason, r.session.ID)
	}
	var c change
	r.storeOrigin(&c)
	c.store(session.Entry{End: &session.End{Status: session.Rejected, Reason: reason}})
	c.emit(warning("turn", reason))
	return r.commit(ctx, c)
}

func (x *Executor) triggerIDs() []string {
	ids := make([]string, len(x.Workflow.Triggers))
	for i, trigger := range x.Workflow.Triggers {
		ids[i] = trigger.ID
	}
	return ids
}

// saveSnapshot lets the turn go on meanwhile, since nothing in it reads the snapshot. The invocation waits at its end.
func (r *run) saveSnapshot(ctx context.Context) {
	if r.snapshotSaved.Load() {
		return
	}
	r.snapshotting.Go(func() error {
		err := r.engine.config.Store.SaveSpec(context.WithoutCancel(ctx), r.Workflow.Hash, r.Workflow.Snapshot)
		r.snapshotSaved.Store(err == nil)
		return err
	})
}

func (r *run) awaitSnapshot() {
	if err := r.snapshotting.Wait(); err != nil {
		r.emit(warning("store", "The spec snapshot was not saved: "+err.Error()))
	}
}

// agentWritable reports whether a variable stays unlocked even when the host supplies it.
func agentWritable(trigger *workflow.Trigger, name string) bool {
	_, returned := trigger.Returns.Param(name)
	return returned || name == workflow.TitleVariable
}

// seed stores the variables that the host supplied. The trigger's id replaces a supplied value of the same name.
func (r *run) seed(c *change, trigger *workflow.Trigger, values map[string]any) {
	variables := map[string]session.Variable{workflow.TriggerVariable: {Value: trigger.ID, Locked: true}}
	names := map[bool][]string{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if name != workflow.TriggerVariable {
			locked := !agentWritable(trigger, name)
			variables[name] = session.Variable{Value: values[name], Locked: locked}
			names[locked] = append(names[locked], name)
		}
	}
	c.store(r.session.EntriesToSet(variables)...)
	for _, locked := range []bool{true, false} {
		if len(names[locked]) > 0 {
			c.emit(Event{Type: EventVariablesSet, Names: names[locked], Locked: locked})
		}
	}
	if title, ok := values[workflow.TitleVariable].(string); ok {
		c.emit(Event{Type: EventTitleSet, Title: title})
	}
}

// cleanTitle trims the title among values, if there is one.
func cleanTitle(values map[string]any) error {
	given, present := values[workflow.TitleVariable]
	if !present {
		return nil
	}
	text, _ := given.(string)
	title, ok := oneLine(text, maxTitleChars)
	if !ok {
		return fmt.Errorf("'title' must be one line of 1 to %d characters", maxTitleChars)
	}
	values[workflow.TitleVariable] = title
	return nil
}

// unmet says what is wrong with each entry of a signature that values do not satisfy.
func unmet(signature workflow.Signature, values map[string]any, env workflow.CheckEnv) []string {
	var problems []string
	for _, param := range signature {
		if given, set := values[param.Name]; !set {
			problems = append(problems, fmt.Sprintf("'%s' is not set", param.Name))
		} else if err := param.Check(given, env); err != nil {
			problems = append(problems, fmt.Sprintf("'%s' %v", param.Name, err))
		}
	}
	return problems
}
