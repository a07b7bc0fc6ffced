package policy

import (
	"slices"
	"sync"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// routes is what a workflow's graph says about its decisions. It is worked out
// when a session first needs it, and shared by all.
type routes struct {
	once sync.Once
	// next and previous have the states that one move leads to, and comes from.
	next, previous map[string][]string
	// free has the states that a session can reach without any decision.
	free    set
	choices sync.Map // [2]string{human, to} → *choice

	// locksGuarded means that some state locks a variable which a guard or a condition reads.
	locksOnce    sync.Once
	locksGuarded bool
}

func (p *Policy) graph() *routes {
	r := p.routes
	r.once.Do(func() {
		r.next, r.previous = map[string][]string{}, map[string][]string{}
		link := func(from, to string) {
			r.next[from], r.previous[to] = append(r.next[from], to), append(r.previous[to], from)
		}
		for _, s := range p.workflow.States {
			for _, edge := range s.Transitions {
				link(s.Slug, edge.To)
			}
			if s.Timeout.To != "" {
				link(s.Slug, s.Timeout.To)
			}
			if s.OnError != "" && s.Type != workflow.Human { // nothing can fail while a person decides
				link(s.Slug, s.OnError)
			}
		}
		r.free = walk(r.next, p.starts(), anyState, p.notHuman)
	})
	return r
}

func (p *Policy) starts() (states []string) {
	for _, trigger := range p.workflow.Triggers {
		states = append(states, trigger.State)
	}
	return states
}

func anyState(string) bool { return true }

func (p *Policy) notHuman(slug string) bool {
	state := p.workflow.State(slug)
	return state == nil || state.Type != workflow.Human
}

// walk returns the states that can be reached from the given ones, including those.
// Its two tests say which states it may enter and leave.
func walk(links map[string][]string, from []string, mayEnter, mayLeave func(string) bool) (reached set) {
	pending := slices.Clone(from)
	for i := 0; i < len(pending); i++ {
		if state := pending[i]; !reached[state] && mayEnter(state) {
			if reached.add(state); mayLeave(state) {
				pending = append(pending, links[state]...)
			}
		}
	}
	return reached
}

// behindDecision reports whether every way to a state leads through a human one.
func (p *Policy) behindDecision(state string) bool { return !p.graph().free[state] }

// statesBeforeDecisions returns the agent states that need no decision, and in which the workflow-wide grants decide the tool.
func (p *Policy) statesBeforeDecisions(tool Tool) (states []*state) {
	for _, written := range p.workflow.States {
		s := p.states[written.Slug]
		if written.Type == workflow.Agent && !p.behindDecision(s.slug) && s.allow.byTool[tool.Name] == nil && p.Offers(s.slug, tool) {
			states = append(states, s)
		}
	}
	return states
}

// A choice is one transition of a human state, with the states and guards that come after it.
type choice struct {
	// within has the states that the choice leads to, until the session goes back for a new decision.
	within set
	// opens has those of them that need no further decision.
	opens  set
	frozen []frozenReference
	// setBehind names the variables that would be frozen, if a state behind the decision did not own them.
	setBehind []string
	// ofInvariants has the references in guards of the tools that an invariant allows only after this choice.
	ofInvariants []value.Path
}

// A frozenReference is a variable that a guard behind a decision reads, and that the agent therefore may not change.
type frozenReference struct {
	path value.Path
	// ahead has the states from which the session can still come to such a guard.
	ahead set
	// evenIfUnset means that no other decision or route would be left to settle the value.
	evenIfUnset bool
}

// frozenAt returns the references that are frozen if the person is shown these variables.
func (c *choice) frozenAt(shown map[string]any) []frozenReference {
	return slices.DeleteFunc(slices.Clone(c.frozen), func(f frozenReference) bool {
		return valueAt(f.path, shown) == nil && !f.evenIfUnset
	})
}

// changed reports whether a reference that is frozen in a state no longer has the value that was shown.
func (c *choice) changed(state string, shown, now map[string]any) bool {
	return slices.ContainsFunc(c.frozenAt(shown), func(f frozenReference) bool { return f.ahead[state] && differs(f.path, shown, now) })
}

func (p *Policy) choice(human, to string) *choice {
	r, key := p.graph(), [2]string{human, to}
	if known, ok := r.choices.Load(key); ok {
		return known.(*choice)
	}
	if to == ByTimeout {
		c := p.afterTimeout(human)
		r.choices.Store(key, c)
		return c
	}
	notBack := p.notBack(human, to, p.chosenBy(human, to, declining))
	c := &choice{within: walk(r.next, []string{to}, notBack, anyState), opens: walk(r.next, []string{to}, notBack, p.notHuman)}
	if p.Lasts(human) { // it opens a conversation, in which each later decision has values of its own
		p.findFrozen(c, func(state string) bool { return c.opens[state] })
	} else {
		p.findFrozen(c, c.holds)
	}
	for _, s := range p.statesInOrder(nil) {
		grants := p.grantsAfter(human, to, s)
		c.ofInvariants = slices.Concat(c.ofInvariants, referencesOf(grants), p.ruleReferences(grants))
	}
	r.choices.Store(key, c)
	return c
}

// notBack returns a function that says whether a session can be in a state after a
// choice, without having gone back for a new decision.
func (p *Policy) notBack(human, to string, declines bool) func(string) bool {
	r, starts := p.routes, p.starts()
	avoiding := func(avoided string) set {
		return walk(r.next, starts, func(state string) bool { return state != avoided }, anyState)
	}
	earlier, leadsHere := avoiding(human), walk(r.previous, []string{human}, anyState, anyState)
	isBack := func(state string) bool {
		switch {
		case state == human:
			return true
		case !earlier[state] || !leadsHere[state]:
			return false
		case !p.notHuman(state):
			return true
		case !r.free[state]:
			return false // it needs this decision or an earlier one
		}
		// After a yes, a state that merely has a shortcut into it and a way out, as a payment may, is still behind the decision.
		return declines || state != to && slices.Contains(starts, state) || !avoiding(state)[human]
	}
	known := map[string]bool{}
	return func(state string) bool {
		if _, asked := known[state]; !asked {
			known[state] = !isBack(state)
		}
		return known[state]
	}
}

// statesInOrder returns the states of a set in which tools can run. A nil set means all states.
func (p *Policy) statesInOrder(among func(string) bool) (states []*state) {
	for _, written := range p.workflow.States {
		if written.Type != workflow.Human && (among == nil || among(written.Slug)) {
			states = append(states, p.states[written.Slug])
		}
	}
	return states
}

func (c *choice) holds(state string) bool { return c.within[state] }

// findFrozen finds the references that the guards of some states freeze.
func (p *Policy) findFrozen(c *choice, among func(string) bool) {
	var paths []value.Path
	guardedIn := map[string][]string{}
	for _, s := range p.statesInOrder(among) {
		for _, path := range append(referencesOf(p.entriesBehind(s)), p.ruleReferences(p.grantsBehind(s))...) {
			if guardedIn[path.String()] == nil {
				paths = append(paths, path)
			}
			guardedIn[path.String()] = append(guardedIn[path.String()], s.slug)
		}
	}
	for _, path := range paths {
		// With locks, the author has said that a state behind the decision works the value out for the guards that follow it.
		var owners []string
		for _, s := range p.workflow.States {
			if slices.Contains(s.Locks, path[0]) {
				owners = append(owners, s.Slug)
			}
		}
		setLater, guarded := walk(p.routes.next, owners, c.holds, anyState), guardedIn[path.String()]
		states := slices.DeleteFunc(slices.Clone(guarded), func(state string) bool { return setLater[state] })
		if len(states) < len(guarded) {
			c.setBehind = append(c.setBehind, path[0])
		}
		if len(states) == 0 {
			continue
		}
		ahead := walk(p.routes.previous, states, c.holds, anyState)
		final := slices.ContainsFunc(states, func(state string) bool { return c.opens[state] && p.behindDecision(state) })
		c.frozen = append(c.frozen, frozenReference{path, ahead, final})
	}
}

// grantsBehind returns a state's grants, less the workflow-wide ones that the agent has before any decision.
func (p *Policy) grantsBehind(s *state) []*entry {
	wide := slices.DeleteFunc(slices.Clone(p.root.allow.inOrder), func(e *entry) bool {
		return s.allow.byTool[e.tool] != nil || p.statesBeforeDecisions(Builtin(e.tool)) != nil
	})
	return slices.DeleteFunc(slices.Concat(s.allow.inOrder, wide), func(e *entry) bool {
		return !p.Offers(s.slug, Tool{Name: e.tool, Connection: e.connection})
	})
}

// entriesBehind returns grantsBehind, along with the denials that narrow those grants.
func (p *Policy) entriesBehind(s *state) []*entry {
	grants := p.grantsBehind(s)
	wide := slices.DeleteFunc(slices.Clone(p.root.forbid.inOrder), func(denial *entry) bool {
		return !slices.ContainsFunc(grants, func(e *entry) bool { return denial.tool == everyTool || denial.tool == e.tool })
	})
	return slices.Concat(grants, s.forbid.inOrder, wide)
}

// grantsAfter returns a state's grants of the tools that an invariant allows only after a choice.
func (p *Policy) grantsAfter(human, to string, s *state) (grants []*entry) {
	state := p.workflow.State(human)
	for _, b := range p.bindings {
		chosen := func(edge workflow.Transition) bool {
			return edge.To == to && slices.Contains(b.Approvals(), workflow.Approval{State: human, Edge: edge.Type})
		}
		if b.up > 0 || state == nil || !slices.ContainsFunc(state.Transitions, chosen) || !b.AllowedIn(s.slug) {
			continue
		}
		for _, tool := range p.Tools(s.slug, b.Names) {
			if b.Paths == nil || p.mayName(s, Builtin(tool), b.paths.globs) {
				grants = append(grants, p.effective(s, tool)...)
			}
		}
	}
	return grants
}
