package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

func (r *run) getVariables(_ context.Context, c *call) (result, error) {
	type shown struct {
		Value  any  `json:"value"`
		Locked bool `json:"locked"`
	}
	held := r.session.Variables
	name, path := strings.TrimSpace(c.text("name")), strings.TrimSpace(c.text("path"))
	variable, set := held[name]
	switch {
	case name == "" && path != "":
		return result{}, errors.New("'path' needs a 'name'")
	case name == "":
		all := make(map[string]shown, len(held))
		for name, variable := range held {
			all[name] = shown{variable.Value, variable.Locked}
		}
		return succeeded(string(value.Indented(all))), nil
	case !set:
		return failed("The variable '%s' is not set. These are: %s.", name, quoted(slices.Sorted(maps.Keys(held)))), nil
	case path == "":
		return succeeded(string(value.Indented(shown{variable.Value, variable.Locked}))), nil
	}
	part, found := value.Path(strings.Split(path, ".")).In(variable.Value)
	if !found {
		return failed("The path '%s' leads to nothing inside '%s'. Leave out 'path' to read all of it.", path, name), nil
	}
	return succeeded(string(value.Indented(map[string]any{"value": part}))), nil
}

func (r *run) setVariables(_ context.Context, c *call) (result, error) {
	values := maps.Clone(c.args["variables"].(map[string]any))
	lock, _ := c.args["lock"].(bool)
	if len(values) == 0 {
		return result{}, errors.New("'variables' is empty")
	}
	if err := cleanTitle(values); err != nil {
		return result{}, err
	}
	state, names := c.by.state.Slug, slices.Sorted(maps.Keys(values))
	variables := make(map[string]session.Variable, len(values))
	for _, name := range names {
		if err := r.checkWrite(c.by.state, name, values[name], lock); err != nil {
			return result{}, fmt.Errorf("%w. Nothing was set", err)
		}
		variable := session.Variable{Value: values[name], Locked: lock}
		if lock {
			variable.LockedBy = session.LockedByAgent
		}
		variables[name] = variable
	}
	if err := r.checkFrozen(c.by.state, values); err != nil {
		return result{}, fmt.Errorf("%w. Nothing was set", err)
	}
	text := "Set " + strings.Join(names, ", ")
	if lock {
		text += " (locked)"
	}
	res := succeeded(text + ".")
	res.store(session.Entry{Set: variables})
	res.emit(Event{Type: EventVariablesSet, State: state, Names: names, Locked: lock})
	if title, ok := values[workflow.TitleVariable].(string); ok {
		res.emit(Event{Type: EventTitleSet, State: state, Title: title})
	}
	return res, nil
}

func (r *run) checkWrite(state *workflow.State, name string, v any, lock bool) error {
	if err := checkVariable(name, v); err != nil {
		return err
	}
	switch held, owner := r.session.Variables[name], r.owners[name]; {
	case held.Locked:
		return fmt.Errorf("'%s' is locked at %s", name, clip(string(value.JSON(held.Value)), 200))
	case owner != "" && owner != state.Slug:
		return fmt.Errorf("'%s' belongs to another state, and only that one may set it", name)
	case lock && name == workflow.TitleVariable:
		return errors.New("'title' cannot be locked")
	case r.policy.FillsPathSegment(name, v):
		return fmt.Errorf("'%s' is part of a path guard, so it must name a file or folder, not the workspace root", name)
	}
	if param, returned := r.trigger().Returns.Param(name); returned {
		if err := param.Check(v, r.checkEnv(state.Slug, r.values())); err != nil {
			return fmt.Errorf("'%s' %w", name, err)
		}
		// The caller gets a copy of a file that is returned.
		if path, _ := v.(string); param.Type == workflow.TypeFile && r.parent != nil {
			asked := policy.Call{State: state.Slug, Caller: policy.Agent, Tool: policy.Builtin(workflow.ToolSetVariables), Variables: r.values()}
			if canonical, _ := policy.Canonical(path); !r.policy.Readable(r.withKnown(asked))(canonical) {
				return fmt.Errorf("'%s' names a file that the state '%s' may not read", name, state.Slug)
			}
		}
	}
	return nil
}
