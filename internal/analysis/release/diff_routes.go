package release

import (
	"fmt"
	"slices"

	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/spec/logic"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A route is a way out of a state.
type route struct {
	// name says what kind of route it is and where it leads, as in "transition to 'pay'".
	name string
	// edges are the transitions to its target. There are none for on_error and for a timeout.
	edges []workflow.Transition
}

func routesOf(state *workflow.State) (routes []route) {
	index := map[string]int{}
	for _, edge := range state.Transitions {
		// A decision names its target, and takes the first edge that leads there.
		if i, seen := index[edge.To]; seen {
			routes[i].edges = append(routes[i].edges, edge)
			continue
		}
		kind := "transition"
		if state.Type == workflow.Human && typed(edge) {
			kind = "'" + edge.Type + "' transition"
		}
		index[edge.To], routes = len(routes), append(routes, route{fmt.Sprintf("%s to '%s'", kind, edge.To), []workflow.Transition{edge}})
	}
	if state.OnError != "" {
		routes = append(routes, route{name: fmt.Sprintf("on_error route to '%s'", state.OnError)})
	}
	if state.Timeout.To != "" {
		routes = append(routes, route{name: fmt.Sprintf("timeout route to '%s'", state.Timeout.To)})
	}
	return routes
}

func (r route) when() workflow.Conditions {
	if r.edges == nil {
		return nil
	}
	return r.edges[0].When()
}

// routes counts every new route as a widening, since it may lead around a check.
func (c *comparison) routes(was, is *workflow.State) {
	before := routesOf(was)
	left := make(map[string]route, len(before))
	for _, r := range before {
		left[r.name] = r
	}
	for _, r := range routesOf(is) {
		if old, existed := left[r.name]; !existed {
			c.add(Widened, "route", "There is a new %s%s.", r.name, whenText(r.when()))
		} else if wider := c.opensMore(r, old); wider || c.opensMore(old, r) {
			c.add(widenedIf(wider), "route", "The %s is open%s; before,%s.", r.name, openText(r), openText(old))
		}
		delete(left, r.name)
	}
	for _, r := range lists.Filter(before, func(r route) bool { return left[r.name].name != "" }) {
		c.add(Narrowed, "route", "The %s is removed.", r.name)
	}
}

func openText(r route) string {
	if r.when() == nil {
		return " at all times"
	}
	return whenText(r.when())
}

// opensMore reports whether a route may be open while the other is closed. Of several edges to one target, it
// takes the route to be open if any is, and the other only if its first is.
func (c *comparison) opensMore(r, other route) bool {
	alike := func(a, b workflow.Transition) bool { return a.When().Alike(b.When()) }
	if other.when() == nil || slices.EqualFunc(r.edges, other.edges, alike) {
		return false
	}
	return slices.ContainsFunc(r.edges, func(edge workflow.Transition) bool {
		return c.after.possible(c.after.prover.Hold(edge.When(), ""), logic.Not(c.after.prover.Hold(other.when(), "")))
	})
}
