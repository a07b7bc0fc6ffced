package release

import (
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// The ways to enter a state.
const (
	ViaTrigger    = "trigger"
	ViaTransition = "transition"
	ViaOnError    = "on_error"
	ViaTimeout    = "timeout"
	ViaDelegation = "delegation"
)

// A Path leads from a trigger to a state that may make a call.
type Path struct {
	Steps []PathStep `json:"steps" nullable:"false"`
	// Reaches is the tool, or the mount, that the last state has.
	Reaches string `json:"reaches"`
	// Text is all of it on one line: manual → intake → (on_error) fallback: bank__transfer
	Text string `json:"text"`
	// Condition is the invariant's condition that the path may fail to keep, or else the one under which the rule applies.
	Condition string `json:"condition,omitempty"`
	// Example names values that nothing on the path rules out, such as args.amount = 101.
	Example string `json:"example,omitempty"`
}

// A PathStep enters a state.
type PathStep struct {
	Workflow string `json:"workflow"`
	State    string `json:"state"`
	Via      string `json:"via" enum:"trigger,transition,on_error,timeout,delegation"`
	// Label is the trigger's id, or the type of the edge that a person chose.
	Label string `json:"label,omitempty"`
}

// A frame is a workflow as it runs under one chain of callers.
type frame struct {
	*loadedWorkflow
	// policy is under the callers' denials, and forbidders names those that have any.
	policy     *policy.Policy
	forbidders string
	chain      []string
	seen       map[*workflow.State]bool
}

type frameKey struct {
	slug, forbidders string
	depth            int
}

type node struct {
	frame      *frame
	state      *workflow.State
	via, label string
	from       *node
}

// A search walks breadth first, so the path that it finds is a shortest one.
//
// It follows no reset: that leads back to the trigger's state and ends every
// approval, which is how each path starts.
type search struct {
	tree *tree
	root *frame
	// barred reports the transitions of the root that the path may not take.
	barred func(*workflow.State, workflow.Transition) bool
	// exempt states of the root are passed through, but not looked into.
	exempt func(state string) bool
	// goal returns the tool or mount that is sought if the state has it, and "" otherwise.
	goal func(p *policy.Policy, state string) string
	// effort is how often the goal goes through a state's grants.
	effort int

	frames map[frameKey]*frame
	queue  []*node
}

func (t *tree) search(m *loadedWorkflow, goal func(*policy.Policy, string) string) *search {
	return &search{
		tree: t, goal: goal, effort: 1, exempt: func(string) bool { return false }, frames: map[frameKey]*frame{},
		barred: func(*workflow.State, workflow.Transition) bool { return false },
		root:   &frame{loadedWorkflow: m, policy: m.policy, chain: []string{m.Slug}, seen: map[*workflow.State]bool{}},
	}
}

// fromTriggers returns nil if no path reaches the goal.
func (s *search) fromTriggers() (*Path, error) {
	for _, trigger := range s.root.Triggers {
		s.enter(node{frame: s.root, via: ViaTrigger, label: trigger.ID}, trigger.State)
	}
	return s.run()
}

func (s *search) enter(n node, state string) {
	if n.state = n.frame.State(state); !n.frame.seen[n.state] {
		n.frame.seen[n.state], s.queue = true, append(s.queue, &n)
	}
}

func (s *search) run() (*Path, error) {
	for i := 0; i < len(s.queue); i++ {
		n := s.queue[i]
		f, state := n.frame, n.state
		if err := s.tree.spend(s.effort*(f.weight+weightOf(state.Access)) + len(state.Transitions)); err != nil {
			return nil, err
		}
		human := state.Type == workflow.Human
		for _, edge := range state.Transitions {
			next := node{frame: f, via: ViaTransition, from: n}
			if human && edge.Type != "none" {
				next.label = edge.Type
			}
			if f != s.root || !s.barred(state, edge) {
				s.enter(next, edge.To)
			}
		}
		if state.OnError != "" {
			s.enter(node{frame: f, via: ViaOnError, from: n}, state.OnError)
		}
		if state.Timeout.To != "" { // never barred, since it is nobody's decision
			s.enter(node{frame: f, via: ViaTimeout, from: n}, state.Timeout.To)
		}
		if human || f == s.root && s.exempt(state.Slug) { // no tool runs while a person decides
			continue
		}
		if reached := s.goal(f.policy, state.Slug); reached != "" {
			return n.path(reached), s.tree.spend(0)
		}
		for _, tool := range f.policy.Tools(state.Slug, delegates) {
			s.delegate(n, f, tool)
		}
	}
	return nil, s.tree.spend(0)
}

func delegates(tool string) bool {
	_, is := workflow.DelegationTarget(tool)
	return is
}

// delegate enters a sub-workflow. Chains of callers that bring the same denials
// share a frame. Leaving out a cycle loses nothing for the other chains, since
// its target is being searched higher up, under fewer denials.
func (s *search) delegate(from *node, caller *frame, tool string) {
	child, manual := s.tree.callable(tool)
	if manual == nil || len(caller.chain) > s.tree.host.MaxDepth || slices.Contains(caller.chain, child.Slug) {
		return
	}
	key := frameKey{child.Slug, caller.forbidders, len(caller.chain)}
	if len(caller.Access.ForbidTools)+len(caller.Access.ForbidMounts) > 0 {
		key.forbidders += "/" + caller.Slug
	}
	if s.frames[key] == nil {
		s.frames[key] = &frame{
			loadedWorkflow: child, policy: child.policy.Under(caller.policy, "", nil), forbidders: key.forbidders,
			chain: append(slices.Clip(caller.chain), child.Slug), seen: map[*workflow.State]bool{},
		}
	}
	s.enter(node{frame: s.frames[key], via: ViaDelegation, from: from}, manual.State)
}

func (n *node) path(reached string) *Path {
	path := &Path{Reaches: reached}
	for ; n != nil; n = n.from {
		path.Steps = append(path.Steps, PathStep{Workflow: n.frame.Slug, State: n.state.Slug, Via: n.via, Label: n.label})
	}
	slices.Reverse(path.Steps)
	words := make([]string, len(path.Steps))
	for i, step := range path.Steps {
		words[i] = step.text()
	}
	path.Text = strings.Join(words, " → ") + ": " + reached
	return path
}

func (s PathStep) text() string {
	switch {
	case s.Via == ViaTrigger:
		return s.Label + " → " + s.State
	case s.Via == ViaOnError || s.Via == ViaTimeout:
		return "(" + s.Via + ") " + s.State
	case s.Via == ViaDelegation:
		return "(workflow " + s.Workflow + ") " + s.State
	case s.Label != "":
		return "(" + s.Label + ") " + s.State
	}
	return s.State
}
