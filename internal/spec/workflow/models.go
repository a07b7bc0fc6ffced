package workflow

import (
	"cmp"
	"slices"
)

// ModelNames lists, sorted, the models that the workflow's agent, graders and rubrics run on. An empty name stands for the host's default model.
func (w *Workflow) ModelNames() (names []string) {
	for _, state := range w.States {
		if state.Type != Code && state.Type != Human {
			names = append(names, cmp.Or(state.Model, w.Settings.Model))
		}
		for _, hook := range slices.Concat(state.Before, state.After) {
			if hook.Kind == RubricHook {
				names = append(names, hook.Model)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
