package release

import (
	"cmp"
	"fmt"
	"math/big"
	"strings"

	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// maxShownPaths keeps a diff linear where one edit opens a long chain of states.
const maxShownPaths = 20

// A gate is a decision that a path passes. Without an Edge it is any choice at a human state. Otherwise Edge
// is the chosen transition's type, or an arrow and its target if it has no type.
type gate workflow.Approval

const arrow = "→"

func typed(edge workflow.Transition) bool { return edge.Type != "" && edge.Type != "none" }

func gateOf(state *workflow.State, edge workflow.Transition) gate {
	if typed(edge) {
		return gate{state.Slug, edge.Type}
	}
	return gate{state.Slug, arrow + edge.To}
}

func (g gate) stops(state *workflow.State, edge workflow.Transition) bool {
	return state.Type == workflow.Human && g.State == state.Slug && (g.Edge == "" || g == gateOf(state, edge))
}

func (g gate) String() string {
	if target, untyped := strings.CutPrefix(g.Edge, arrow); untyped {
		return fmt.Sprintf("a person's choice of '%s' at '%s'", target, g.State)
	} else if g.Edge != "" {
		return "a person's " + workflow.Approval(g).String()
	}
	return fmt.Sprintf("the human state '%s'", g.State)
}

// gates numbers the gates of the old version, so that a big.Int can hold a set of them.
type gates struct {
	all    []gate
	number map[gate]int
}

func gatesOf(w *workflow.Workflow) gates {
	g := gates{number: map[gate]int{}}
	for _, state := range w.States {
		for _, edge := range state.Transitions {
			for _, own := range [...]gate{{State: state.Slug}, gateOf(state, edge)} {
				if _, known := g.number[own]; !known && state.Type == workflow.Human {
					g.number[own], g.all = len(g.all), append(g.all, own)
				}
			}
		}
	}
	return g
}

// passed gives, for each reachable state, the gates that every path to it passes.
func (g gates) passed(w *workflow.Workflow) map[string]*big.Int {
	passed, queued := map[string]*big.Int{}, map[string]bool{}
	var queue []string
	arrive := func(state string, through *big.Int) {
		if known := passed[state]; known != nil {
			if through = new(big.Int).And(known, through); through.Cmp(known) == 0 {
				return
			}
		}
		if passed[state] = through; !queued[state] {
			queue, queued[state] = append(queue, state), true
		}
	}
	for _, trigger := range w.Triggers {
		arrive(trigger.State, new(big.Int))
	}
	for ; len(queue) > 0; queue = queue[1:] {
		state := w.State(queue[0])
		queued[state.Slug] = false
		for _, edge := range state.Transitions {
			through := passed[state.Slug]
			for _, own := range [...]gate{{State: state.Slug}, gateOf(state, edge)} {
				if bit, known := g.number[own]; known && state.Type == workflow.Human {
					through = new(big.Int).SetBit(through, bit, 1)
				}
			}
			arrive(edge.To, through)
		}
		for _, undecided := range [...]string{state.OnError, state.Timeout.To} {
			if undecided != "" {
				arrive(undecided, passed[state.Slug])
			}
		}
	}
	return passed
}

// toolsByState returns the tools that each reachable state has, itself or through
// its sub-workflows.
func (c *comparison) toolsByState(t *tree, m *loadedWorkflow, reachable map[string]*big.Int) map[string][]string {
	every := func(string) bool { return true }
	tools, delegated := map[string][]string{}, map[string][]string{}
	for _, state := range m.States {
		if reachable[state.Slug] == nil || state.Type == workflow.Human {
			continue
		}
		names := m.policy.Tools(state.Slug, every)
		for _, tool := range m.policy.Tools(state.Slug, delegates) {
			if _, known := delegated[tool]; !known {
				var found []string
				s := t.search(m, func(p *policy.Policy, state string) string {
					found = append(found, p.Tools(state, every)...)
					return ""
				})
				s.delegate(nil, s.root, tool)
				_, err := s.run()
				c.fail(err)
				delegated[tool] = missing(found, nil)
			}
			names = append(names, delegated[tool]...)
		}
		tools[state.Slug] = missing(names, nil)
	}
	return tools
}

// bypasses finds the tools that can now be reached without a decision that used to be required. A decision was
// required if it came before every use of the tool or, for a state's own grant, before that state.
func (c *comparison) bypasses() {
	g := gatesOf(c.old.Workflow)
	if len(g.all) == 0 {
		return
	}
	before, after := g.passed(c.old.Workflow), g.passed(c.new.Workflow)
	had, has := c.toolsByState(c.before, c.old, before), c.toolsByState(c.after, c.new, after)
	guarding := map[string]*big.Int{}
	for state, tools := range had {
		for _, tool := range tools {
			guarding[tool] = new(big.Int).And(cmp.Or(guarding[tool], before[state]), before[state])
		}
	}
	shown := 0
	for _, state := range c.new.States {
		c.state = state.Slug
		var bypassed gate
		var tools []string
		own := keptGrants(state, had[state.Slug])
		for _, tool := range has[state.Slug] {
			needed := cmp.Or(guarding[tool], new(big.Int))
			if own[tool] {
				needed = before[state.Slug]
			}
			if lost := new(big.Int).AndNot(needed, after[state.Slug]); lost.Sign() != 0 {
				if bypassed = cmp.Or(bypassed, g.all[lost.TrailingZeroBits()]); lost.Bit(g.number[bypassed]) == 1 {
					tools = append(tools, tool)
				}
			}
		}
		if tools == nil {
			continue
		}
		c.add(Widened, "bypass", "A path now reaches %s without %s.", listed(tools), bypassed)
		if shown++; shown <= maxShownPaths {
			c.changes[len(c.changes)-1].Path = c.pathAround(bypassed, tools[0])
		}
	}
}

// keptGrants returns the tools that a state's own list grants, among those that it had.
func keptGrants(state *workflow.State, had []string) map[string]bool {
	before, kept := setOf(had), map[string]bool{}
	for _, entry := range state.Access.AllowTools {
		kept[entry.Tool] = before[entry.Tool]
	}
	return kept
}

func (c *comparison) pathAround(barred gate, tool string) *Path {
	s := c.after.search(c.new, func(p *policy.Policy, state string) string {
		return strings.Join(p.Tools(state, func(name string) bool { return name == tool }), "")
	})
	s.barred, s.exempt = barred.stops, func(state string) bool { return state != c.state }
	path, err := s.fromTriggers()
	c.fail(err)
	return path
}
