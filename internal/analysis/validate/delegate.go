package validate

import (
	"strings"

	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// maxDepth is how deep sub-workflows may nest; a workflow's own children are at 1.
const maxDepth = 3

// A delegations walks the workflows that one can call, opening each once.
type delegations struct {
	*checker
	slugs   []string
	present set
	callees map[string]*callee
	// chain is the callers that lead to where the walk is.
	chain []string
	// at is the checked workflow's grant that led to the current sub-workflow.
	at *yamldoc.Field
}

// A callee is a workflow that the walk has met.
type callee struct {
	slug string
	// place is the workflow's position in the current chain, from 1. It is 0 once the walk has left it.
	place int
	// height is the length of the longest chain of calls from here, and next is that chain's
	// next workflow. height is 0 if the workflow cannot be called.
	height int
	next   *callee
	cyclic bool
}

// A call is the first grant of a sub-workflow that a session could come to have.
type call struct {
	target string
	// scope is 0 for the root and counts the states from 1; entry is an index in its list.
	scope, entry int
}

func callsOf(w *workflow.Workflow) (calls []call) {
	reachable, seen := w.Reachable(), set{}
	collect := func(scope int, entries []workflow.ToolEntry) {
		for i, entry := range entries {
			if target, ok := workflow.DelegationTarget(entry.Tool); ok && seen.add(target) {
				calls = append(calls, call{target, scope, i})
			}
		}
	}
	collect(0, w.Access.AllowTools)
	for i, state := range w.States {
		if reachable[state] {
			collect(i+1, state.Access.AllowTools)
		}
	}
	return calls
}

func (c *checker) checkDelegations() {
	root := &callee{slug: c.w.Slug, place: 1}
	d := &delegations{checker: c, callees: map[string]*callee{root.slug: root}, chain: []string{root.slug}}
	states, written, scope := c.doc.Field(nil, "states"), list{}, -1
	for _, call := range callsOf(c.w) {
		if call.scope != scope {
			written, scope = c.scopes[call.scope].grants("tools"), call.scope
		}
		d.at = states.At(written.item(call.entry).Position())
		if child := d.follow(root, call.target); child.height > maxDepth && !child.cyclic {
			chain := []string{root.slug}
			for link := child; len(chain) <= maxDepth+1; link = link.next {
				chain = append(chain, link.slug)
			}
			d.at.Errorf("delegate.chain", "Sub-workflows nest more than %d deep, so the last call is always refused: %s.", maxDepth, arrows(chain))
		}
	}
}

func (d *delegations) follow(caller *callee, slug string) *callee {
	child := d.callees[slug]
	switch {
	case child == nil:
		child = d.visit(slug)
	case child.place > 0:
		d.at.Errorf("delegate.chain", "Sub-workflows call each other in a cycle, so the last call is always refused: %s → %s.", arrows(d.chain[child.place-1:]), quote(slug))
		caller.cyclic, child.cyclic = true, true
		return child
	}
	if child.height >= caller.height {
		caller.height, caller.next = child.height+1, child
	}
	caller.cyclic = caller.cyclic || child.cyclic
	return child
}

func (d *delegations) visit(slug string) *callee {
	visited := &callee{slug: slug}
	d.callees[slug] = visited
	w := d.open(slug)
	if w == nil {
		return visited
	}
	d.chain = append(d.chain, slug)
	visited.place, visited.height = len(d.chain), 1
	for _, call := range callsOf(w) {
		d.follow(visited, call.target)
	}
	d.chain, visited.place = d.chain[:len(d.chain)-1], 0
	return visited
}

// open returns nil, and reports why, for a workflow that cannot be called.
func (d *delegations) open(slug string) *workflow.Workflow {
	refuse := func(format string, args ...any) *workflow.Workflow {
		caller := d.chain[len(d.chain)-1]
		d.at.Errorf("delegate.target", "Workflow %s delegates to %s, "+format, append([]any{quote(caller), quote(slug)}, args...)...)
		return nil
	}
	if d.present == nil {
		d.slugs, _ = workflow.List(d.authored) // what cannot be listed is reported as missing
		d.present = setOf(d.slugs)
	}
	choices := yamldoc.Choices{Got: slug, Label: "Workflows", Valid: d.slugs}
	if !workflow.ValidSlug(slug) {
		return refuse("which is not a slug (%s). %s", workflow.SlugRule, choices)
	} else if !d.present[slug] {
		return refuse("which does not exist. %s", choices)
	}
	switch w, _ := workflow.Load(d.authored, slug); {
	case w == nil:
		return refuse("which does not load. Run 'archmax validate %s' to see why.", slug)
	case w.Trigger(workflow.ManualTrigger) == nil:
		return refuse("which has no manual trigger. Add 'triggers: { manual: }' to the state that it starts in.")
	case w.Disabled:
		d.at.Warnf("delegate.disabled", "Workflow %s delegates to %s, which is disabled and refuses every call.", quote(d.chain[len(d.chain)-1]), quote(slug))
		return w
	default:
		return w
	}
}

func arrows(slugs []string) string {
	const most = 20
	var links []string
	for _, slug := range slugs[:min(len(slugs), most)] {
		links = append(links, quote(slug))
	}
	if len(slugs) > most {
		links = append(links, "…")
	}
	return strings.Join(links, " → ")
}
