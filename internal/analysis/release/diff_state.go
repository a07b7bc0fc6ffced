package release

import (
	"cmp"
	"slices"

	"github.com/archmax/archmax/internal/spec/workflow"
)

func (c *comparison) states() {
	for _, is := range c.new.States {
		c.state = is.Slug
		if was := c.old.State(is.Slug); was != nil {
			c.sameState(was, is)
			continue
		}
		c.add(Widened, "state", "The %s state is new.", is.Type)
		c.access(workflow.Access{}, is.Access)
		c.hooks(&workflow.State{}, is)
	}
	for _, was := range c.old.States {
		if c.state = was.Slug; c.new.State(was.Slug) != nil {
			continue
		}
		if was.Type != workflow.Agent {
			c.add(Widened, "state", "The %s state is removed, and its check with it.", was.Type)
		} else {
			c.add(Narrowed, "state", "The agent state is removed.")
		}
		c.hooks(was, &workflow.State{})
		c.variables(was, &workflow.State{Requires: was.Requires})
	}
	c.state = ""
	c.hookMounts()
}

func (c *comparison) sameState(was, is *workflow.State) {
	judges := is.Type == workflow.Grader
	switch {
	case was.Type != is.Type:
		c.add(Widened, "state", "The type goes from %s to %s.", was.Type, is.Type)
	case judges && (was.Instructions != is.Instructions || describesOtherwise(was, is)):
		c.add(Widened, "grader", "The grader's criteria are edited.")
	case was.Instructions != is.Instructions:
		c.add(Changed, "prompt", "The instructions are edited.")
	case describesOtherwise(was, is):
		c.add(Changed, "prompt", "A transition's description is edited.")
	}
	if judges {
		c.model(Widened, cmp.Or(was.Model, c.old.Settings.Model), cmp.Or(is.Model, c.new.Settings.Model))
	} else {
		c.model(Changed, was.Model, is.Model)
	}
	if was.Type == workflow.Code && is.Type == workflow.Code && c.scriptEdited(was.Script, is.Script) {
		c.add(Widened, "script", "The script %s is edited.", is.Script)
	}
	if was.Type == workflow.Human && is.Type == workflow.Human {
		c.decision(was, is)
	}
	c.routes(was, is)
	c.access(was.Access, is.Access)
	c.hooks(was, is)
	c.variables(was, is)
	c.limit("budget.maxTurns", int64(was.Budget.MaxTurns), int64(is.Budget.MaxTurns), 0)
	c.limit("budget.maxParks", int64(was.Budget.MaxParks), int64(is.Budget.MaxParks), 0)
	c.limit("budget.timeoutMs", was.Budget.Timeout.Milliseconds(), is.Budget.Timeout.Milliseconds(), 0)
}

func describesOtherwise(was, is *workflow.State) bool {
	before := map[string]string{}
	for _, edge := range slices.Backward(was.Transitions) {
		before[edge.To] = edge.Description
	}
	return slices.ContainsFunc(is.Transitions, func(edge workflow.Transition) bool {
		description, existed := before[edge.To]
		delete(before, edge.To)
		return existed && description != edge.Description
	})
}

// fewerWidens compares two lists of restrictions, so removing a name is a widening.
func (c *comparison) fewerWidens(kind string, was, is []string, dropped, added string) {
	if names := missing(was, is); names != nil {
		c.add(Widened, kind, dropped, listed(names))
	}
	if names := missing(is, was); names != nil {
		c.add(Narrowed, kind, added, listed(names))
	}
}

func (c *comparison) variables(was, is *workflow.State) {
	c.fewerWidens("variable", was.Requires, is.Requires, "The state can be left without %s.", "The state cannot be left without %s.")
	c.fewerWidens("variable", was.Locks, is.Locks, "Other states may set %s.", "No other state may set %s.")
}

func (c *comparison) hooks(was, is *workflow.State) {
	c.phase("before", was.Before, is.Before)
	c.phase("after", was.After, is.After)
}

// phase compares the before or after hooks. It pairs each old hook with an
// identical new one, or else with one of the same kind.
func (c *comparison) phase(name string, was, is []workflow.Hook) {
	unpaired := map[workflow.Hook]int{}
	for _, hook := range is {
		unpaired[hook]++
	}
	replaced := map[string][]workflow.Hook{}
	for _, hook := range was {
		if unpaired[hook] == 0 {
			replaced[hook.Kind] = append(replaced[hook.Kind], hook)
		} else if unpaired[hook]--; hook.Kind == workflow.ScriptHook && c.scriptEdited(hook.Value, hook.Value) {
			c.add(Widened, "hook", "The %s %s is edited.", name, hookName(hook))
		}
	}
	for _, hook := range is {
		switch unpaired[hook]--; {
		case unpaired[hook] < 0:
		case len(replaced[hook.Kind]) > 0:
			c.add(Widened, "hook", "The %s %s is edited.", name, hookName(replaced[hook.Kind][0]))
			replaced[hook.Kind] = replaced[hook.Kind][1:]
		case hook.Kind == workflow.RubricHook:
			c.add(Narrowed, "hook", "The %s rubric is new.", name)
		default:
			c.add(Widened, "hook", "The %s %s is new, and a hook needs no grant to call a tool.", name, hookName(hook))
		}
	}
	for _, kind := range union(replaced, nil) {
		for _, hook := range replaced[kind] {
			c.add(Widened, "hook", "The %s %s is removed.", name, hookName(hook))
		}
	}
}

func hookName(hook workflow.Hook) string {
	switch hook.Kind {
	case workflow.ScriptHook:
		return "hook " + hook.Value
	case workflow.RubricHook:
		return hook.Kind
	}
	return hook.Kind + " hook"
}
