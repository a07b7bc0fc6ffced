package engine

import (
	"fmt"
	"maps"
	"slices"

	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/expr"
	"github.com/archmax/archmax/internal/spec/policy"
)

// This file hands a starter's rules down to the session that it starts.

// originOf describes this session, its callers and their starters to the session that a call starts.
func (r *run) originOf(c *call, key string) *session.Origin {
	root := r.root()
	origin := &session.Origin{StartedBy: session.StartedBy{SessionID: root.session.ID, Key: key}, Senders: root.session.Senders}
	for at, state := r, c.by.state.Slug; at != nil; at, state = at.parent, at.calledFrom {
		origin.Starters = append(origin.Starters, at.asStarter(state))
		origin.AfterDecision = origin.AfterDecision || len(at.Approvals()) > 0
	}
	if above := root.origin(); above != nil {
		origin.Starters, origin.AfterDecision = append(origin.Starters, above.Starters...), origin.AfterDecision || above.AfterDecision
	}
	return origin
}

func (r *run) asStarter(state string) session.Starter {
	readsVariable, readsFact := r.Executor.policy.HandedDown()
	starter := session.Starter{Workflow: r.Workflow.Slug, State: state, Variables: maps.Clone(r.values())}
	maps.DeleteFunc(starter.Variables, func(name string, _ any) bool { return !readsVariable(name) })
	for _, fact := range r.Workflow.Facts {
		if readsFact(fact.Name) && len(fact.OutdatedBy) == 0 { // a copy would not learn that it is outdated
			starter.Facts = append(starter.Facts, r.factsUnder(session.FactRef{Name: fact.Name})...)
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, a := range r.session.Approvals {
		if r.stands(a) {
			starter.Decisions = append(starter.Decisions, session.Decided{State: a.State, Edge: a.Edge, By: a.By, Fields: a.Fields})
		}
	}
	return starter
}

// origin is nil unless another session has started this one.
func (r *run) origin() *session.Origin {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.session.Origin == nil {
		return r.newOrigin
	}
	return r.session.Origin
}

// storeOrigin adds the origin to the first change of a session that is being started.
func (r *run) storeOrigin(c *change) {
	if r.newOrigin != nil {
		c.store(session.Entry{Origin: r.newOrigin})
	}
}

// A starterView is one starter of a session, as its rules see it.
type starterView struct {
	of    *run
	index int
	facts map[string]*declaredFact
}

func (v starterView) kept() session.Starter { return v.of.origin().Starters[v.index] }

// Decided implements policy.Trail. No call is ever counted against a starter's decision.
func (v starterView) Decided(state, _ string) (edge string, calls int) {
	for _, decided := range v.kept().Decisions {
		if decided.State == state {
			return decided.Edge, 0
		}
	}
	return "", 0
}

func (v starterView) known() policy.Known {
	starter, now := v.kept(), v.of.ruleTime()
	facts, decisions := map[string]any{}, map[string]any{}
	for name, fact := range v.facts {
		if fact.Key != nil && len(fact.OutdatedBy) == 0 {
			facts[name] = map[string]any{}
		}
	}
	for _, kept := range starter.Facts {
		switch fact := v.facts[kept.Name]; {
		case fact == nil || !fact.counts(kept, now):
		case kept.Key == nil:
			facts[kept.Name] = kept.Value
		default:
			facts[kept.Name].(map[string]any)[*kept.Key] = kept.Value
		}
	}
	for _, decided := range starter.Decisions {
		decisions[decided.State] = decisionOf(session.Approval{Edge: decided.Edge, By: decided.By, Fields: decided.Fields})
	}
	return policy.Known{Facts: expr.Map(facts), Decisions: expr.Map(decisions)}
}

// inherit puts a started session under its starters' rules. It fails if one of their workflows no longer loads.
func (r *run) inherit(origin *session.Origin) error {
	var above *policy.Policy
	var caller session.Starter
	r.starters = make([]starterView, len(origin.Starters))
	for i, starter := range slices.Backward(origin.Starters) {
		w, err := r.engine.workflow(starter.Workflow)
		if err != nil {
			return fmt.Errorf("session %q keeps the rules of its starter: %w", r.session.ID, err)
		}
		r.starters[i] = starterView{r, i, declareFacts(w)}
		rules := policy.New(w, r.engine.policyHost()).AsStarter().Following(r.starters[i])
		if above != nil {
			rules = rules.Under(above, caller.State, caller.Variables)
		}
		above, caller = rules, starter
	}
	r.policy = r.policy.Under(above, caller.State, caller.Variables)
	return nil
}

// lineage is chain, after the workflows that have started the root session.
func (r *run) lineage() (slugs []string) {
	if origin := r.root().origin(); origin != nil {
		for _, starter := range slices.Backward(origin.Starters) {
			slugs = append(slugs, starter.Workflow)
		}
	}
	return append(slugs, r.chain()...)
}
