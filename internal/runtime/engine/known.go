package engine

import (
	"context"
	"slices"
	"time"

	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// withKnown adds to a call what conditions see beside its arguments and variables: the time, and the
// facts and decisions of this session and its callers. Every policy.Call that the engine makes passes through here.
// Nothing is copied: conditions read on demand, so their cost does not grow with the session.
func (r *run) withKnown(call policy.Call) policy.Call {
	if !r.policy.Conditional() {
		return call
	}
	call.Now = r.ruleTime()
	call.Known = r.known(call.Now)
	for caller := r.parent; caller != nil; caller = caller.parent {
		call.Callers = append(call.Callers, caller.known(call.Now))
	}
	for _, starter := range r.root().starters {
		call.Callers = append(call.Callers, starter.known())
	}
	return call
}

// ruleTime is the time for conditions, facts and limits. A case that pins the prompt's clock pins this one too.
func (r *run) ruleTime() time.Time {
	if pinned := r.engine.config.PromptClock; !pinned.IsZero() {
		return pinned
	}
	return r.now()
}

func (r *run) known(now time.Time) policy.Known {
	return policy.Known{Facts: &knownFacts{r, now}, Decisions: knownDecisions{run: r}}
}

// knownFacts is `facts` at one moment. Like the other objects here, it takes the run's mu.
type knownFacts struct {
	run *run
	now time.Time
}

func (k *knownFacts) Get(name string) (any, bool) {
	switch fact := k.run.facts[name]; {
	case fact == nil:
		return nil, false
	case fact.Key != nil:
		return factEntries{k, fact}, true
	default:
		return factEntries{k, fact}.Get("")
	}
}

func (k *knownFacts) Keys() (names []string) {
	for name := range k.run.facts {
		if _, known := k.Get(name); known {
			names = append(names, name)
		}
	}
	return names
}

// factEntries is one fact's values, by key.
type factEntries struct {
	of   *knownFacts
	fact *declaredFact
}

func (e factEntries) Get(key string) (any, bool) {
	r := e.of.run
	r.mu.Lock()
	defer r.mu.Unlock()
	if kept, found := r.session.Facts.Get(e.fact.Name, key); found && e.fact.counts(kept, e.of.now) {
		return kept.Value, true
	}
	return nil, false
}

func (e factEntries) Keys() (keys []string) {
	for _, kept := range e.of.run.factsUnder(session.FactRef{Name: e.fact.Name}) {
		if kept.Key != nil && e.fact.counts(kept, e.of.now) {
			keys = append(keys, *kept.Key)
		}
	}
	return keys
}

// knownDecisions is `decisions`: those that an invariant's onlyAfter would accept now, by human state.
type knownDecisions struct {
	run *run
	// chosen, if set, is a person's choice that is being checked. It takes the place of their state's last decision.
	chosen *session.Approval
}

func (k knownDecisions) Get(state string) (any, bool) {
	if k.chosen != nil && k.chosen.State == state {
		return decisionOf(*k.chosen), true
	}
	r := k.run
	r.mu.Lock()
	defer r.mu.Unlock()
	if a := r.session.Approval(state); a != nil && r.stands(*a) {
		return decisionOf(*a), true
	}
	return nil, false
}

func (k knownDecisions) Keys() (states []string) {
	for _, a := range k.run.Approvals() {
		if _, stands := k.Get(a.State); stands {
			states = append(states, a.State)
		}
	}
	if k.chosen != nil && !slices.Contains(states, k.chosen.State) {
		states = append(states, k.chosen.State)
	}
	return states
}

func decisionOf(a session.Approval) map[string]any {
	by := make([]any, len(a.By))
	for i, member := range a.By {
		by[i] = member
	}
	fields := a.Fields
	if fields == nil {
		fields = map[string]any{}
	}
	return map[string]any{"edge": a.Edge, "by": by, "fields": fields}
}

// checkTransition refuses a transition whose conditions do not hold with these variables.
// For a person's choice, chosen is the decision that it would become.
func (r *run) checkTransition(ctx context.Context, edge workflow.Transition, variables map[string]any, chosen *session.Approval) error {
	if len(edge.When()) == 0 {
		return nil
	}
	counting := &r.root().counting
	counting.Lock()
	defer counting.Unlock()
	if err := r.catchUp(ctx); err != nil {
		return err
	}
	call := r.withKnown(policy.Call{Variables: variables})
	call.Known.Decisions = knownDecisions{r, chosen}
	return r.policy.CheckTransition(edge, call)
}

// checkConditions refuses a move that no transition of the state allows now.
func (r *run) checkConditions(ctx context.Context, from *workflow.State, to string) (err error) {
	for _, edge := range from.Transitions {
		if edge.To != to {
			continue
		}
		if err = r.checkTransition(ctx, edge, r.values(), nil); err == nil {
			break
		}
	}
	return err
}
