package engine

import (
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// Announce emits the events that describe the workflow, and returns the id of its default model. It fails if
// that model is unavailable, so that a host finds out before any session starts.
func (x *Executor) Announce() (modelID string, err error) {
	e, w := x.engine, x.Workflow
	agent, err := e.speaker(model.ForAgent, w.Settings.Model)
	if err != nil || e.config.OnEvent == nil {
		return agent.ID, err
	}
	for _, finding := range e.config.Workspace.Diagnostics() {
		e.emit(warning("skills", finding.Place()+": "+finding.Message))
	}
	e.emit(Event{Type: EventGraphTopology, Topology: workflow.Mermaid(w)})
	if summary := x.hooksSummary(); summary != "" {
		e.emit(Event{Type: EventHooksSummary, Summary: summary})
	}
	e.emit(Event{Type: EventSkillsLoaded, Names: e.skillNames()})
	if x.policy.Grants(workflow.ToolEval) || x.policy.Grants(workflow.ToolRun) {
		e.emit(Event{Type: EventInterpreterEnabled})
	}
	if missing := x.missingTools(); len(missing) > 0 {
		e.emit(warning("tools", "The workflow grants "+quoted(missing)+", which no connection or host provides."))
	}
	e.emit(x.promptShaping(agent.ID))
	return agent.ID, nil
}

func (x *Executor) hooksSummary() string {
	var lines []string
	for _, state := range x.Workflow.States {
		if hooks := hookLines(state); len(hooks) > 0 {
			lines = append(lines, state.Slug+" ("+strings.Join(hooks, "; ")+")")
		}
	}
	return strings.Join(lines, "\n")
}

func (x *Executor) missingTools() []string {
	return slices.DeleteFunc(x.Workflow.GrantedTools(), func(name string) bool { return x.tools.byName[name] != nil })
}

func (e *Engine) skillNames() []string {
	names := []string{}
	for _, skill := range e.config.Workspace.Skills() {
		if !skill.Broken {
			names = append(names, skill.Slug)
		}
	}
	return names
}

func (x *Executor) promptShaping(modelID string) Event {
	shaping := Event{Type: EventPromptShaping, Cache: "unsupported"}
	if x.cacheTTL == "" {
		shaping.Cache = "off"
	} else if model.NeedsCacheMarkers(modelID) {
		shaping.Cache = "anthropic-compat"
	}
	shaping.Withheld = slices.DeleteFunc(slices.Clone(workflow.DefaultTools), x.policy.Grants)
	return shaping
}

// WarnOfInertModels warns that the models which the workflow names are ignored. A host
// calls it if it runs everything on one model of its own.
func (x *Executor) WarnOfInertModels() {
	ids := []string{x.Workflow.Settings.Model}
	for _, state := range x.Workflow.States {
		ids = append(ids, state.Model)
		for _, hook := range slices.Concat(state.Before, state.After) {
			ids = append(ids, hook.Model)
		}
	}
	slices.Sort(ids)
	if ids = slices.DeleteFunc(slices.Compact(ids), blank); len(ids) > 0 {
		x.engine.emit(warning("model", "The host supplies its own model, so these declared model ids have no effect: "+quoted(ids)+"."))
	}
}
