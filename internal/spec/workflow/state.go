package workflow

import (
	"strings"

	"github.com/archmax/archmax/internal/base/yamldoc"
)

var (
	stateKeys = []string{
		"type", "title", "summary", "instructions", "triggers", "transitions", "requires", "locks", "on_error", "model",
		"budget", "tools", "skills", "mounts", "before", "after", "script", "evidence", "approvers", "lasts", "metadata",
		"fields", "quorum", "notBy", "timeout",
	}
	stateTypes = []string{string(Agent), string(Human), string(Grader), string(Code)}
	edgeTypes  = []string{"approve", "reject", "refine", "none"}
)

// An outline holds the fields of a state that the checks of the graph come back to.
type outline struct {
	field, instructions, transitions, onError, timeoutTo, locks *yamldoc.Field
	// edges has one element for each written transition, well-formed or not.
	edges []edge
	start bool
}

type edge struct {
	to, description *yamldoc.Field
	index           int // in State.Transitions; -1 if it has no usable target
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

func (p *parser) readStates(states *yamldoc.Field) {
	p.stateList = states
	if states.Missing() || states.Is(yamldoc.Null) || states.Mapping().Is(yamldoc.Mapping) && len(states.Node.Entries) == 0 {
		states.Errorf("states.empty", "The workflow has no states; declare at least one under states.")
	}
	for _, field := range states.Entries() {
		state := p.readState(field)
		p.w.States, p.w.states[state.Slug], p.slugs = append(p.w.States, state), state, append(p.slugs, state.Slug)
		if blank(state.Slug) {
			states.At(field.Position()).Errorf("slug.invalid", "A state has a blank key; give it a slug (%s).", SlugRule)
		} else if !ValidSlug(state.Slug) {
			field.AtKey().Errorf("slug.invalid", "The state's key %s is not a slug (%s).", yamldoc.Quote(state.Slug), SlugRule)
		}
	}
}

func (p *parser) readState(field *yamldoc.Field) *State {
	if !field.Is(yamldoc.Null) {
		field.Mapping(stateKeys...)
	}
	o := &outline{
		field: field, instructions: field.Get("instructions"), transitions: field.Get("transitions"),
		onError: field.Get("on_error"), locks: field.Get("locks"),
	}
	state := &State{
		Slug:         field.Key,
		Type:         p.readType(field.Get("type")),
		Title:        field.Get("title").Text(),
		Summary:      field.Get("summary").Str(),
		Instructions: o.instructions.Str(),
		OnError:      o.onError.Text(),
		Access:       p.readAccess(field, "allow", "forbid"),
	}
	p.outlines[state] = o
	field.Get("metadata").Mapping()
	p.readTriggers(state, field.Get("triggers"))
	p.readRequires(state, field.Get("requires"))
	p.readLocks(state, o.locks)
	p.readTransitions(state, o)
	p.readDecision(state, o)
	p.readTypedKeys(state, o)
	checkInstructions(state, o)
	return state
}

// readType returns "" for a malformed type, which turns off the checks that depend on it.
func (p *parser) readType(field *yamldoc.Field) StateType {
	if field.Missing() {
		return Agent
	}
	kind := StateType(field.OneOf(stateTypes...))
	if kind == Grader || kind == Code {
		p.inContract(field, 3, "The state type "+string(kind))
	}
	return kind
}

func (p *parser) readTransitions(state *State, o *outline) {
	for _, item := range o.transitions.Items() {
		item.Mapping("to", "description", "type", "when")
		e := edge{to: item.Get("to").Required(), description: item.Get("description"), index: -1}
		transition := Transition{To: e.to.Text(), Description: e.description.Str(), Type: item.Get("type").OneOf(edgeTypes...)}
		if when := p.readConditions(item.Get("when"), moveRoots); when != nil {
			transition.when = &when
		}
		if blank(transition.Description) {
			transition.Description = ""
		}
		if transition.To != "" {
			e.index = len(state.Transitions)
			state.Transitions = append(state.Transitions, transition)
		}
		o.edges = append(o.edges, e)
	}
}

func (p *parser) readRequires(state *State, list *yamldoc.Field) {
	seen := map[string]bool{}
	for _, item := range list.Items() {
		if name, ok := readVariable(item); seen[name] {
			list.At(item.Position()).Warnf("requires.duplicate", "State %s requires %s twice.", yamldoc.Quote(state.Slug), yamldoc.Quote(name))
		} else if ok {
			seen[name], state.Requires = true, append(state.Requires, name)
		}
	}
	p.Gaps.Requires = p.Gaps.Requires || unclear(list)
}

func (p *parser) readLocks(state *State, list *yamldoc.Field) {
	if state.Type == Human && list.Present() {
		list.Errorf("locks.invalid", "Human state %s cannot have locks. Its fields are the variables that a decision writes, and they are locked then.", yamldoc.Quote(state.Slug))
		return
	}
	for _, item := range list.Items() {
		name, ok := readVariable(item)
		switch owner := p.owners[name]; {
		case !ok:
		case name == TriggerVariable || name == TitleVariable:
			item.Errorf("locks.invalid", "No state can own %s, which is built in.", yamldoc.Quote(name))
		case owner == state:
			item.Errorf("locks.invalid", "State %s locks %s twice.", yamldoc.Quote(state.Slug), yamldoc.Quote(name))
		case owner != nil:
			list.At(item.Position()).Errorf("locks.invalid", "States %s and %s both lock %s; a variable has one owner.",
				yamldoc.Quote(owner.Slug), yamldoc.Quote(state.Slug), yamldoc.Quote(name))
		default:
			p.owners[name], state.Locks = state, append(state.Locks, name)
		}
	}
}
