package release

import (
	"slices"

	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/spec/expr"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// facts counts any edit of a fact as a widening, since each condition that reads it then means something else.
func (c *comparison) facts() {
	for _, is := range c.new.Facts {
		if was := c.old.Fact(is.Name); was == nil {
			c.add(changedUnless(readsFact(c.old.Workflow, is.Name)), "fact", "The fact %s is new, and comes from %s.", is.Name, listed(is.From))
		} else if keys := editedKeys(was, is); keys != nil {
			c.add(Widened, "fact", "The fact %s has another %s, so the conditions that read it may allow more.", is.Name, listed(keys))
		}
	}
	for _, was := range c.old.Facts {
		if c.new.Fact(was.Name) == nil {
			c.add(changedUnless(readsFact(c.new.Workflow, was.Name)), "fact", "The fact %s is removed.", was.Name)
		}
	}
}

func changedUnless(wider bool) string {
	if wider {
		return Widened
	}
	return Changed
}

func editedKeys(was, is *workflow.Fact) (keys []string) {
	note := func(key string, same bool) {
		if !same {
			keys = append(keys, "'"+key+"'")
		}
	}
	text := func(e *expr.Expr, otherwise string) string {
		if e == nil {
			return otherwise
		}
		return expr.Tree(e).Text
	}
	note("from", slices.Equal(lists.SortedSet(was.From), lists.SortedSet(is.From)))
	note("value", text(was.Value, expr.Result) == text(is.Value, expr.Result))
	note("key", text(was.Key, "") == text(is.Key, ""))
	note("once", was.Once == is.Once)
	note("outdatedBy", slices.Equal(lists.SortedSet(was.OutdatedBy), lists.SortedSet(is.OutdatedBy)))
	note("maxAge", was.MaxAge == is.MaxAge)
	return keys
}

// readsFact reports whether a workflow may read a fact, by its name or along with all others.
func readsFact(w *workflow.Workflow, name string) bool {
	return slices.ContainsFunc(conditionsIn(w), func(condition workflow.Condition) bool {
		return slices.ContainsFunc(expr.References(condition.That), func(r expr.Reference) bool {
			return r.Root == expr.Facts && (r.Name() == "" || r.Name() == name)
		})
	})
}

// conditionsIn lists a workflow's conditions, and its limits' expressions as if they were conditions too.
func conditionsIn(w *workflow.Workflow) (all workflow.Conditions) {
	addLists := func(access workflow.Access) {
		for _, entry := range slices.Concat(access.AllowTools, access.ForbidTools) {
			if all = append(all, entry.When...); entry.Ask != nil {
				all = append(all, entry.Ask.When...)
			}
		}
	}
	addLists(w.Access)
	for _, state := range w.States {
		addLists(state.Access)
		for _, edge := range state.Transitions {
			all = append(all, edge.When()...)
		}
	}
	for _, rule := range w.Invariants {
		if all = append(append(all, rule.When...), rule.Require...); rule.Limit != nil {
			all = append(all, workflow.Condition{That: rule.Limit.Sum}, workflow.Condition{That: rule.Limit.By})
		}
	}
	return lists.Filter(all, func(condition workflow.Condition) bool { return condition.That != nil })
}

// refusalTexts reports the conditions whose else is edited.
func (c *comparison) refusalTexts() {
	textsIn := func(w *workflow.Workflow) map[string][]string {
		texts := map[string][]string{}
		for _, condition := range conditionsIn(w) {
			written := workflow.Conditions{condition}.String()
			texts[written] = append(texts[written], condition.Else)
		}
		return texts
	}
	before, after := textsIn(c.old.Workflow), textsIn(c.new.Workflow)
	for _, written := range union(after, nil) {
		if was, is := before[written], after[written]; len(was) == len(is) && !slices.Equal(lists.SortedSet(was), lists.SortedSet(is)) {
			c.add(Changed, "prompt", "What the model is told about the condition %s is edited.", written)
		}
	}
}
