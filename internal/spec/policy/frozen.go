package policy

import (
	"maps"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/spec/expr"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// An approval freezes the variables that the rules behind it read. This file finds them, and compares their values.

// everyVariable is the reference of a condition that reads vars whole, or by a name that it computes.
const everyVariable = "*"

func referencesOf(entries []*entry) (paths []value.Path) {
	for _, e := range entries {
		paths = append(paths, References(e.written)...)
		paths = append(paths, variablesIn(e.written.When)...)
		if ask := e.written.Ask; ask != nil {
			paths = append(paths, variablesIn(ask.When)...)
		}
	}
	return paths
}

// references lists the variables that a rule reads.
func (i *Invariant) references() []value.Path {
	paths := append(variablesIn(i.When), variablesIn(i.Require)...)
	if i.Limit != nil {
		paths = append(paths, variablesIn(workflow.Conditions{{That: i.Limit.Sum}, {That: i.Limit.By}})...)
	}
	return paths
}

// ruleReferences lists the variables that the workflow's own invariants read about the tools of some grants.
func (p *Policy) ruleReferences(grants []*entry) (paths []value.Path) {
	for _, b := range p.bindings {
		if b.up == 0 && b.conditional() && !all(grants, func(e *entry) bool { return !b.Names(e.tool) }) {
			paths = append(paths, b.references()...)
		}
	}
	return paths
}

func variablesIn(conditions workflow.Conditions) []value.Path { return readFrom(expr.Vars, conditions) }

// readFrom lists what conditions read of vars or of facts.
func readFrom(root string, conditions workflow.Conditions) (paths []value.Path) {
	for _, condition := range conditions {
		if condition.That == nil {
			continue
		}
		for _, reference := range expr.References(condition.That) {
			if reference.Root == root && len(reference.Path) == 0 {
				paths = append(paths, value.Path{everyVariable})
			} else if reference.Root == root {
				paths = append(paths, reference.Path)
			}
		}
	}
	return paths
}

// valueAt returns what a reference points at, or nil.
func valueAt(path value.Path, variables map[string]any) any {
	if path[0] == everyVariable {
		authored := maps.Clone(variables)
		delete(authored, workflow.TriggerVariable)
		delete(authored, workflow.TitleVariable)
		return authored
	}
	v, _ := path.In(variables)
	return v
}

// differs compares two values as text, like a glob does, so 40 and 40.0 differ. A condition
// can also read a list or an object, and tells 40 from "40".
func differs(path value.Path, before, after map[string]any) bool {
	was, is := valueAt(path, before), valueAt(path, after)
	wasText, _ := value.Text(was)
	isText, _ := value.Text(is)
	return wasText != isText || !value.Equal(was, is)
}
