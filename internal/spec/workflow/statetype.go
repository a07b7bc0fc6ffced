package workflow

import (
	"slices"

	"github.com/archmax/archmax/internal/base/yamldoc"
)

// unusedKeys lists the keys that mean nothing to a type of state.
var unusedKeys = map[StateType][]string{
	Agent:  {"lasts"},
	Human:  {"before", "after"},
	Grader: {"before", "after", "evidence", "approvers", "lasts", "maxParks"},
	Code:   {"before", "after", "instructions", "model", "budget", "evidence", "approvers", "lasts"},
}

// readTypedKeys reads the keys that only some types of state use.
func (p *parser) readTypedKeys(state *State, o *outline) {
	model, budget := o.field.Get("model"), o.field.Get("budget").Mapping("maxTurns", "timeoutMs", "maxParks")
	parks, evidence, approvers := budget.Get("maxParks"), o.field.Get("evidence"), o.field.Get("approvers")
	state.Model, state.Evidence, state.Approvers = model.Text(), evidence.Strings(), approvers.Strings()
	lasts := o.field.Get("lasts")
	state.Lasting = lasts.OneOf("turn", "session") == "session"
	state.Budget = Budget{MaxTurns: intOr(budget.Get("maxTurns"), 1, 0), MaxParks: intOr(parks, 1, 0), Timeout: milliseconds(budget.Get("timeoutMs"), 0)}
	if state.Type == Grader && state.Budget.MaxTurns == 0 {
		state.Budget.MaxTurns = defaultGraderTurns
	}
	if state.Model != "" && state.Model == p.w.Settings.Model && state.Type != Code {
		model.Warnf("model.redundant", "State %s names the model %s, which settings.model already gives it.", yamldoc.Quote(state.Slug), yamldoc.Quote(state.Model))
	}
	p.readCode(state, o.field.Get("script"))

	written := []*yamldoc.Field{o.instructions, model, budget, parks, evidence, approvers, lasts}
	if before := o.field.Get("before"); p.inContract(before, 2, "A before hook") {
		state.Before, written = p.readHooks(before), append(written, before)
	}
	if after := o.field.Get("after"); p.inContract(after, 2, "An after hook") {
		state.After, written = p.readHooks(after), append(written, after)
	}
	for _, key := range []string{"fields", "quorum", "notBy", "timeout"} {
		if field := o.field.Get(key); field.Present() && state.Type != Human && state.Type != "" {
			field.AtKey().Errorf("decision.invalid", "State %s has the type %s, and only a human state can have %s.", yamldoc.Quote(state.Slug), state.Type, key)
		}
	}
	// This error lets the workflow load, so that sessions on a version which has the key go on.
	if timeout := budget.Get("timeoutMs"); state.Type == Human && timeout.Present() {
		timeout.AtKey().Errorf("state.unused-key", "budget.timeoutMs never ends the wait of human state %s. Write timeout: { after: 24h, to: <state> } instead.", yamldoc.Quote(state.Slug))
	}
	for _, field := range written {
		switch {
		case !field.Present() || field.Failed():
		case slices.Contains(unusedKeys[state.Type], field.Key):
			field.AtKey().Errorf("state.unused-key", "State %s has the type %s, which cannot have %s; remove it.", yamldoc.Quote(state.Slug), state.Type, field.Key)
		case state.Type == Agent && (field == evidence || field == approvers):
			field.Warnf("value.ignored", "State %s has %s, which only a human state shows.", yamldoc.Quote(state.Slug), field.Key)
		}
	}
}

func (p *parser) readCode(state *State, script *yamldoc.Field) {
	switch {
	case !p.inContract(script, 3, "A state's script"):
	case state.Type == Code && script.Missing() && p.hasContract(3):
		script.Errorf("script.placement", "Code state %s needs a script, such as scripts/check.js.", yamldoc.Quote(state.Slug))
	case state.Type == Code || state.Type == "":
		state.Script = readScript(script, "scripts")
	case script.Present():
		script.AtKey().Errorf("script.placement", "State %s has a script, but its type is %s; only a code state runs one.", yamldoc.Quote(state.Slug), state.Type)
	}
}

// uninstructed reports whether the author gave the state no instructions.
func uninstructed(state *State, o *outline) bool {
	return blank(state.Instructions) && !unclear(o.instructions)
}

func checkInstructions(state *State, o *outline) {
	switch state.Type {
	case Human, Grader:
		// Reporting at a copy leaves the fields clear for the checks of the graph.
		if uninstructed(state, o) {
			o.instructions.AtKey().Errorf("state.incomplete", "The %s state %s needs instructions that say what to decide.", state.Type, yamldoc.Quote(state.Slug))
		}
		if len(o.edges) == 0 && !unclear(o.transitions) {
			o.transitions.AtKey().Errorf("state.incomplete", "The %s state %s needs at least one transition to choose.", state.Type, yamldoc.Quote(state.Slug))
		}
	case Agent:
		if uninstructed(state, o) && len(o.edges) > 1 {
			o.instructions.Warnf("instructions.missing", "State %s has %d transitions and no instructions to choose by.", yamldoc.Quote(state.Slug), len(o.edges))
		}
	}
}
