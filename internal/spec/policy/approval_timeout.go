package policy

import (
	"slices"

	"github.com/archmax/archmax/internal/spec/workflow"
)

// ByTimeout stands in an Approval for the target, if nobody decided in time. No state can have it as its slug.
const ByTimeout = "(timeout)"

func declining(edge workflow.Transition) bool { return edge.Type == "refine" || edge.Type == "reject" }

func accepting(edge workflow.Transition) bool { return !declining(edge) }

// chosenBy reports whether a human state has a transition of some kind to a state.
func (p *Policy) chosenBy(human, to string, kind func(workflow.Transition) bool) bool {
	asking := p.workflow.State(human)
	return asking != nil && slices.ContainsFunc(asking.Transitions, func(edge workflow.Transition) bool { return edge.To == to && kind(edge) })
}

// afterTimeout returns the states on the route of a human state's timeout. They may act, as after a rejection, but
// a timeout does not open a state that a person's yes leads to. Nothing is frozen, since nothing was approved.
func (p *Policy) afterTimeout(human string) *choice {
	asking := p.workflow.State(human)
	if asking == nil {
		return &choice{}
	}
	start := []string{asking.Timeout.To}
	needsYes := func(state string) bool { return p.chosenBy(human, state, accepting) }
	notBack := p.notBack(human, start[0], !needsYes(start[0]))
	return &choice{
		within: walk(p.routes.next, start, notBack, anyState),
		opens:  walk(p.routes.next, start, func(state string) bool { return notBack(state) && !needsYes(state) }, p.notHuman),
	}
}
