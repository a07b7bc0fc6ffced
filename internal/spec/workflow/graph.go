package workflow

import (
	"slices"

	"github.com/archmax/archmax/internal/base/yamldoc"
)

// Reachable returns the states that transitions, timeouts and on_error routes lead to from
// a trigger's state, those included.
func (w *Workflow) Reachable() map[*State]bool {
	var starts []*State
	for _, trigger := range w.Triggers {
		starts = append(starts, w.State(trigger.State))
	}
	return w.reach(starts)
}

func (w *Workflow) reach(pending []*State) map[*State]bool {
	reached := map[*State]bool{}
	for i := 0; i < len(pending); i++ {
		state := pending[i]
		if state == nil || reached[state] {
			continue
		}
		reached[state] = true
		for _, transition := range state.Transitions {
			pending = append(pending, w.State(transition.To))
		}
		if state.OnError != "" {
			pending = append(pending, w.State(state.OnError))
		}
		if state.Timeout.To != "" {
			pending = append(pending, w.State(state.Timeout.To))
		}
	}
	return reached
}

// checkGraph makes the checks that need every state.
func (p *parser) checkGraph() {
	var starts []*State
	for _, state := range p.w.States {
		o := p.outlines[state]
		p.checkEdges(state, o)
		if state.OnError != "" && p.w.State(state.OnError) == nil {
			p.undefined(o.onError, state, "routes errors to", state.OnError)
		}
		switch to := state.Timeout.To; {
		case to == "":
		case p.w.State(to) == nil:
			p.undefined(o.timeoutTo, state, "times out to", to)
		case to == state.Slug:
			o.timeoutTo.Errorf("decision.invalid", "Human state %s times out to itself. Name another state, or leave timeout out to wait without end.", yamldoc.Quote(to))
		}
		if o.start {
			starts = append(starts, state)
		}
	}
	p.checkLockedInputs()
	p.checkNotBy()
	switch {
	case p.startsUnclear || len(p.w.States) == 0:
		p.Gaps.Routes = true
	case len(starts) == 0:
		p.Gaps.Routes = true
		p.stateList.Errorf("trigger.none", "No state declares a trigger, so nothing can start the workflow. Add 'triggers: { manual: }' to its first state.")
	default:
		p.checkReach(starts)
	}
}

func (p *parser) undefined(field *yamldoc.Field, state *State, verb, target string) {
	field.Errorf("state.undefined", "State %s %s %s, which is not a state. %s",
		yamldoc.Quote(state.Slug), verb, yamldoc.Quote(target), yamldoc.Choices{Got: target, Label: "States", Valid: p.slugs})
}

func (p *parser) checkEdges(state *State, o *outline) {
	targets, types := map[string]bool{}, map[string]bool{}
	for _, e := range o.edges {
		if e.index < 0 {
			continue
		}
		transition := &state.Transitions[e.index]
		target := p.w.State(transition.To)
		switch {
		case target == nil:
			p.undefined(e.to, state, "has an edge to", transition.To)
		case target == state && state.Type == Human:
			e.to.At(e.to.Position()).Errorf("human.edge", "Human state %s has an edge to itself, which a decision cannot take.", yamldoc.Quote(state.Slug))
		case targets[transition.To] && state.Type == Human && transition.When() != nil:
			e.to.At(e.to.Position()).Errorf("human.edge", "Human state %s has two edges to %s. A decision takes the first, so this one's when is never checked; merge them.",
				yamldoc.Quote(state.Slug), yamldoc.Quote(transition.To))
		case targets[transition.To]:
			e.to.Warnf("edge.duplicate", "State %s has two edges to %s, and a choice names only its target; merge them.", yamldoc.Quote(state.Slug), yamldoc.Quote(transition.To))
		}
		if state.Type == Human && types[transition.Type] && transition.Type != "" && transition.Type != "none" {
			o.transitions.At(e.to.Position()).Errorf("human.edge", "Human state %s has two edges of the type %s.", yamldoc.Quote(state.Slug), transition.Type)
		}
		targets[transition.To], types[transition.Type] = true, true
		if transition.Description == "" && !unclear(e.description) {
			if why := p.describe(transition, state, target); why != "" {
				e.description.Errorf("edge.undescribed", "The edge from %s to %s needs a description: %s.", yamldoc.Quote(state.Slug), yamldoc.Quote(transition.To), why)
			}
		}
	}
}

// describe fills in a transition's missing description, or reports that the author must write one.
func (p *parser) describe(transition *Transition, from, to *State) (why string) {
	switch {
	case from.Type == Code:
	case from.Type == Human:
		return "it labels the person's choice"
	case from.Type == "" || to == nil || to.Type == "":
	case to.Automated():
		return "nothing else says when to enter a " + string(to.Type) + " state"
	case from.Type == Agent && to.Type == Agent && to != from && len(p.outlines[from].edges) == 1 && !uninstructed(from, p.outlines[from]):
	case !uninstructed(to, p.outlines[to]):
		transition.Description = to.Instructions
	default:
		return "its target has no instructions to stand in for one"
	}
	return ""
}

func (p *parser) checkLockedInputs() {
	for _, trigger := range p.w.Triggers {
		for _, input := range trigger.Requires {
			if owner := p.owners[input.Name]; owner != nil {
				p.outlines[owner].locks.Warnf("locks.input", "State %s owns %s, but trigger %s supplies it, and a supplied value stays locked.",
					yamldoc.Quote(owner.Slug), yamldoc.Quote(input.Name), yamldoc.Quote(trigger.ID))
			}
		}
	}
}

func (p *parser) checkReach(starts []*State) {
	reached := p.w.reach(starts)
	for state := range reached {
		if p.outlines[state].routesUnclear() {
			p.Gaps.Routes = true
			return
		}
	}
	for _, state := range p.w.States {
		if !reached[state] {
			p.outlines[state].field.AtKey().Warnf("state.unreachable", "No transition, timeout or on_error route leads to state %s from a start state.", yamldoc.Quote(state.Slug))
		}
	}
}

// routesUnclear reports whether a route that is malformed might lead anywhere.
func (o *outline) routesUnclear() bool {
	return unclear(o.onError) || !o.field.Get("timeout").Missing() && unclear(o.timeoutTo) || !o.transitions.Missing() && !o.transitions.Is(yamldoc.List) ||
		slices.ContainsFunc(o.edges, func(e edge) bool { return unclear(e.to) })
}
