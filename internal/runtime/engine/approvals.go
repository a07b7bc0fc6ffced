package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// Approvals implements policy.Past. Children ask it too, while this session runs on.
func (r *run) Approvals() (all []policy.Approval) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, a := range r.session.Approvals {
		all = append(all, forPolicy(a))
	}
	return all
}

// Position implements policy.Past.
func (r *run) Position() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.session.Position
}

func forPolicy(a session.Approval) policy.Approval {
	if a.Edge == session.TimedOut {
		a.To = policy.ByTimeout
	}
	return policy.Approval{State: a.State, To: a.To, Values: a.Values, Entered: a.Entered, Reset: a.Reset, Spent: a.Spent(), Void: a.Void, Withdrawn: a.Withdrawn}
}

// Decided implements policy.Trail.
func (r *run) Decided(state, subject string) (edge string, calls int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	a := r.session.Approval(state)
	if a == nil || !r.stands(*a) {
		return "", 0
	}
	return a.Edge, a.Calls(subject)
}

// stands reports whether invariants and conditions can still rely on a decision. The caller holds mu.
func (r *run) stands(a session.Approval) bool {
	rules := r.Executor.policy
	return !a.Reset && !a.Lapsed && !a.Void && (!a.TurnEnded || rules.Lasts(a.State)) && rules.StillAsShown(forPolicy(a), r.session.Values)
}

// describeApproval adds to a decision the values that it freezes and the tools that each choice allows.
func (r *run) describeApproval(decision *session.Decision) {
	rules, values := r.Executor.policy, r.values()
	decision.Frozen = rules.Shown(decision.State, values)
	if r.policy.VoidAt(decision.State) == "" {
		for _, a := range rules.Allowances(decision.State, values, r.tools.onlyReads) {
			decision.Allows = append(decision.Allows, session.Allowance(a))
		}
	}
	if rules.Lasts(decision.State) {
		decision.Lasts = "session"
	}
}

// checkWorthAsking refuses to ask a person if an earlier approval is void,
// since that would block the call whatever they answer.
func (r *run) checkWorthAsking(target *workflow.State) error {
	if target.Type != workflow.Human {
		return nil
	}
	if void := r.policy.VoidAt(target.Slug); void != "" && r.Executor.policy.Allowances(target.Slug, r.values(), r.tools.onlyReads) != nil {
		return fmt.Errorf("a value that was approved at '%s' has changed since, so the session must go back there first; use a transition or %s", void, workflow.ToolReset)
	}
	return nil
}

// startOver resets the session if a script, grader or hook needs an approval that has ended. Such a state has no
// agent that could go back for a new approval, so every later message would fail too.
func (r *run) startOver(ctx context.Context, c change, state *workflow.State, reason string) error {
	entry := r.Workflow.State(r.session.EntryState)
	if !r.log.lackedApproval() || state.OnError != "" || entry == nil || entry == state || r.parent != nil {
		return r.failStateWith(ctx, c, state, reason)
	}
	if err := r.countStep(); err != nil {
		return err
	}
	c.store(r.step(session.StepReset, entry.Slug, reason))
	c.note(session.NoteError, fmt.Sprintf("[error] The state '%s' needs a new approval, so the session starts over in '%s'. %s", state.Slug, entry.Slug, reason))
	c.emit(crossing(state.Slug, entry.Slug)...)
	return r.commit(ctx, c)
}

// checkFrozen refuses to change what a person has approved, or is being asked about.
func (r *run) checkFrozen(state *workflow.State, changes map[string]any) error {
	before := r.values()
	after := overlaid(before, changes)
	reference, human := r.policy.Freezes(state.Slug, before, after)
	if park := r.session.Park; park != nil && park.Decision != nil { // an earlier call of this response has asked
		reference, human = r.Executor.policy.Asks(park.Decision.State, before, after), park.Decision.State
	}
	if reference == nil {
		return r.checkInputs(before, changes)
	}
	held := "while it is not set"
	if v, set := reference.In(before); set {
		held = "at " + clip(string(value.JSON(v)), 200)
	}
	return fmt.Errorf("'%s' is frozen %s, as the person at '%s' was shown it; another value takes a new decision there", reference, held, human)
}

// checkInputs keeps a sub-workflow or a started session from changing an input that was approved in its caller.
func (r *run) checkInputs(before, changes map[string]any) error {
	origin := r.root().origin()
	if approved := origin != nil && origin.AfterDecision || r.policy.CalledUnderApproval(); approved && r.changesGuardedInput(before, changes) {
		return errors.New("this workflow was called with values that a person approved, so it cannot change those that its guards refer to")
	}
	return nil
}

// changesGuardedInput reports whether a child session would change an input that a guard reads. That
// is possible because an input is unlocked if the child also returns it.
func (r *run) changesGuardedInput(before, changes map[string]any) bool {
	inputs := maps.Clone(changes)
	maps.DeleteFunc(inputs, func(name string, _ any) bool {
		_, required := r.triggerNamed(workflow.ManualTrigger).Requires.Param(name)
		held := r.session.Variables[name]
		return !required && (!held.Locked || held.LockedBy != "")
	})
	return r.policy.ChangesGuard(before, overlaid(before, inputs))
}

func overlaid(values, changes map[string]any) map[string]any {
	both := make(map[string]any, len(values)+len(changes))
	maps.Copy(both, values)
	maps.Copy(both, changes)
	return both
}

// voidApprovals ends the approvals of a value that a firing changes. In a child session it
// ends the callers' approvals too, since they approved its inputs.
func (r *run) voidApprovals(ctx context.Context, c *change, f Firing) error {
	before := r.values()
	after := overlaid(before, f.Variables)
	after[workflow.TriggerVariable] = f.Trigger
	for _, human := range r.policy.Voided(before, after) {
		c.store(session.Entry{Void: human})
	}
	if r.invocation != invokeDeliver || r.parent == nil || !r.changesGuardedInput(before, f.Variables) {
		return nil
	}
	for caller := r.parent; caller != nil; caller = caller.parent {
		var void []session.Entry
		for _, a := range caller.Approvals() {
			void = append(void, session.Entry{Void: a.State})
		}
		if err := caller.commitAndSync(ctx, void...); err != nil {
			return err
		}
	}
	return nil
}

// lapseOnDelivery ends the decisions that invariants rely on if a delivery replaces a locked variable,
// since they were about its old value. It does the same in the calling sessions.
func (r *run) lapseOnDelivery(ctx context.Context, c *change, delivered map[string]any) error {
	replaces := slices.ContainsFunc(slices.Collect(maps.Keys(delivered)), func(name string) bool {
		held, set := r.session.Variables[name]
		return set && name != workflow.TriggerVariable && (held.Locked || r.owners[name] != "")
	})
	if replaces && (len(r.session.Approvals) > 0 || r.starters != nil) {
		c.store(session.Entry{Lapse: true})
	}
	for caller := r.parent; replaces && caller != nil; caller = caller.parent {
		if len(caller.session.Approvals) > 0 || caller.starters != nil {
			if err := caller.commitAndSync(ctx, session.Entry{Lapse: true}); err != nil {
				return err
			}
		}
	}
	return nil
}
