package policy

import (
	"maps"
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
// a timeout does not open a state that needs a person's yes. Nothing is frozen, since nothing was approved.
func (p *Policy) afterTimeout(human string) *choice {
	asking := p.workflow.State(human)
	if asking == nil {
		return &choice{}
	}
	start, needsYes := []string{asking.Timeout.To}, p.needingYes(asking)
	notBack := p.notBack(human, start[0], !needsYes[start[0]])
	return &choice{
		within: walk(p.routes.next, start, notBack, anyState),
		opens:  walk(p.routes.next, start, func(state string) bool { return notBack(state) && !needsYes[state] }, p.notHuman),
	}
}

// needingYes returns the targets of a yes at a human state, and the states that the approved work goes on to. It leaves
// out those of the latter that a rejection leads to as well, such as a last state that all routes share.
func (p *Policy) needingYes(asking *workflow.State) set {
	// An on_error route, or a later person's no, leads away from the approved work.
	onward := map[string][]string{}
	for _, s := range p.workflow.States {
		for _, edge := range s.Transitions {
			if s.Type != workflow.Human || accepting(edge) {
				onward[s.Slug] = append(onward[s.Slug], edge.To)
			}
		}
	}
	needs, targets := set{}, onward[asking.Slug]
	for _, to := range targets {
		maps.Copy(needs, walk(onward, []string{to}, p.choice(asking.Slug, to).holds, anyState))
	}
	for _, edge := range asking.Transitions {
		if edge.Type == "reject" {
			opens := p.choice(asking.Slug, edge.To).opens
			rejected := walk(p.routes.next, []string{edge.To}, func(state string) bool { return opens[state] && !slices.Contains(targets, state) }, p.notHuman)
			maps.DeleteFunc(needs, func(state string, _ bool) bool { return rejected[state] })
		}
	}
	for _, to := range targets {
		needs[to] = true
	}
	return needs
}

// TimeoutRoute lists the states that a human state's timeout leads to, as far as the next decision. A call that acts is
// allowed in the open ones, and refused in the closed ones.
func (p *Policy) TimeoutRoute(human string) (open, closed []string) {
	asking := p.workflow.State(human)
	if asking == nil || asking.Timeout.To == "" {
		return nil, nil
	}
	c := p.choice(human, ByTimeout)
	reached := walk(p.routes.next, []string{asking.Timeout.To}, c.holds, p.notHuman)
	for _, s := range p.statesInOrder(func(state string) bool { return reached[state] }) {
		if c.opens[s.slug] {
			open = append(open, s.slug)
		} else {
			closed = append(closed, s.slug)
		}
	}
	return open, closed
}

// MayActOnApproval reports whether a state is granted something that may act, beyond what the agent has before any decision.
func (p *Policy) MayActOnApproval(state string) bool {
	s := p.states[state]
	return slices.ContainsFunc(p.grantsBehind(s), func(e *entry) bool { return mayAct(e.tool) }) || len(p.mountsWrittenBehind(s)) > 0
}
