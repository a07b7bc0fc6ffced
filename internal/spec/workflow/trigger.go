package workflow

import (
	"slices"

	"github.com/archmax/archmax/internal/base/yamldoc"
)

var (
	triggerKeys   = []string{"session", "message", "connection", "description", "requires", "returns"}
	knownHostKeys = []string{"type", "cron", "timezone", "piece", "trigger", "examples"}
)

func (p *parser) readTriggers(state *State, triggers *yamldoc.Field) {
	if unclear(triggers.Mapping()) {
		p.startsUnclear, p.Gaps.Requires = true, true
	}
	for _, field := range triggers.Entries() {
		p.outlines[state].start = true
		trigger := p.readTrigger(field)
		trigger.State = state.Slug
		switch first := p.triggers[trigger.ID]; {
		case blank(trigger.ID):
			field.AtKey().Errorf(yamldoc.CodeInvalid, "State %s has a trigger with a blank id.", yamldoc.Quote(state.Slug))
		case first != nil:
			p.Gaps.Requires = true
			p.stateList.At(field.Position()).Errorf("trigger.duplicate", "States %s and %s both declare the trigger %s; a trigger starts in one state.",
				yamldoc.Quote(first.State), yamldoc.Quote(state.Slug), yamldoc.Quote(trigger.ID))
		default:
			p.triggers[trigger.ID], p.w.Triggers = trigger, append(p.w.Triggers, trigger)
		}
	}
}

func (p *parser) readTrigger(field *yamldoc.Field) *Trigger {
	if !field.Is(yamldoc.Null) {
		field.Mapping()
	}
	requires := field.Get("requires")
	trigger := &Trigger{
		ID:          field.Key,
		Session:     readPath(field.Get("session")),
		Connection:  field.Get("connection").Text(),
		Description: field.Get("description").Text(),
		Requires:    p.readSignature(requires),
		Returns:     p.readSignature(field.Get("returns"), TriggerVariable, TitleVariable, "note"),
	}
	p.Gaps.Requires = p.Gaps.Requires || unclear(requires)
	switch message := field.Get("message"); {
	case message.Is(yamldoc.String):
		trigger.Message = readPath(message)
	case message.Node.Value() == false:
		trigger.NoMessage = true
	case message.Present():
		message.Expected("a dotted path or false")
	}
	for _, entry := range field.Entries() {
		if !slices.Contains(triggerKeys, entry.Key) {
			p.readHostKey(trigger, field, entry.AtKey())
		}
	}
	return trigger
}

func (p *parser) readHostKey(trigger *Trigger, declaration, entry *yamldoc.Field) {
	switch {
	case entry.Key == "entry":
		entry.Errorf("trigger.key", "Trigger %s cannot have an entry: it starts in the state that declares it.", yamldoc.Quote(trigger.ID))
	case entry.Key == "name":
		entry.Errorf("trigger.key", "Trigger %s cannot have a name: its key is its id.", yamldoc.Quote(trigger.ID))
	case !slices.Contains(knownHostKeys, entry.Key) && !slices.Contains(p.hostKeys, entry.Key):
		declaration.At(entry.Position()).Warnf("trigger.host-key", "Trigger %s has the key %s, which is kept for a host and otherwise ignored. %s",
			yamldoc.Quote(trigger.ID), yamldoc.Quote(entry.Key),
			yamldoc.Choices{Got: entry.Key, Label: "Known keys", Valid: slices.Concat(triggerKeys, knownHostKeys, p.hostKeys)})
	}
	if trigger.Host == nil {
		trigger.Host = map[string]any{}
	}
	trigger.Host[entry.Key] = entry.Node.Value()
}
