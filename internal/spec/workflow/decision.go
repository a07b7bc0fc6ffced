package workflow

import (
	"slices"
	"time"

	"github.com/archmax/archmax/internal/base/yamldoc"
)

// Requester stands in NotBy for the member who started the turn.
const Requester = "requester"

// A Timeout ends the wait for a decision. The zero Timeout waits forever.
type Timeout struct {
	After time.Duration
	// To is the state that a human state then leads to. It is empty in an Ask, where a timeout rejects.
	To string
}

// An Ask makes a call that a grant admits wait for a person.
type Ask struct {
	// When is empty to ask about every call. If it cannot be worked out, the person is asked.
	When      Conditions
	Approvers []string
	// Quorum, NotBy and Timeout are as in a State.
	Quorum  int
	NotBy   []string
	Timeout Timeout
}

// readDecision reads what a human state says about its decision.
func (p *parser) readDecision(state *State, o *outline) {
	state.Fields = p.readSignature(o.field.Get("fields"), TriggerVariable, TitleVariable)
	state.Quorum = intOr(o.field.Get("quorum"), 1, 0)
	state.NotBy = p.readNotBy(o.field.Get("notBy"))
	timeout := o.field.Get("timeout").Mapping("after", "to")
	o.timeoutTo = timeout.Get("to").Required()
	state.Timeout = Timeout{After: readDuration(timeout.Get("after").Required()), To: o.timeoutTo.Text()}
}

func (p *parser) readAsk(field *yamldoc.Field) *Ask {
	if !field.Present() {
		return nil
	}
	if field.Node.Value() == true {
		return &Ask{}
	}
	if !field.Is(yamldoc.Mapping) {
		field.Expected("true, or a mapping such as { when: args.amount > 100 }")
		return nil
	}
	field.Mapping("when", "approvers", "quorum", "notBy", "timeout")
	after := field.Get("timeout")
	if after.Is(yamldoc.Mapping) {
		after = after.Mapping("after").Get("after").Required()
	}
	return &Ask{
		When:      p.readConditions(field.Get("when"), callRoots),
		Approvers: field.Get("approvers").Strings(),
		Quorum:    intOr(field.Get("quorum"), 1, 0),
		NotBy:     p.readNotBy(field.Get("notBy")),
		Timeout:   Timeout{After: readDuration(after)},
	}
}

func (p *parser) readNotBy(list *yamldoc.Field) []string {
	var names []string
	for _, item := range list.OneOrMany() {
		if name := item.Text(); name != "" && !slices.Contains(names, name) {
			names, p.notBy = append(names, name), append(p.notBy, item)
		}
	}
	return names
}

// checkNotBy needs every state.
func (p *parser) checkNotBy() {
	for _, item := range p.notBy {
		name := item.Node.Text
		switch state := p.w.State(name); {
		case name == Requester && state != nil && state.Type == Human:
			item.Errorf("decision.invalid", "In notBy, requester is the member who started the turn, so no human state can have that slug; rename the state.")
		case name != Requester && (state == nil || state.Type != Human && state.Type != ""):
			item.Errorf("state.undefined", "notBy names %s, which is neither requester nor a human state. %s",
				yamldoc.Quote(name), yamldoc.Choices{Got: name, Label: "Choices", Valid: append(p.w.humanStates(), Requester)})
		}
	}
}

func (w *Workflow) humanStates() []string {
	var slugs []string
	for _, state := range w.States {
		if state.Type == Human {
			slugs = append(slugs, state.Slug)
		}
	}
	return slugs
}
