package workflow

import (
	"fmt"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/base/yamldoc"
)

// The types of trigger whose keys are checked.
const (
	WebhookTrigger  = "webhook"
	ScheduleTrigger = "schedule"
)

// Type gives the trigger's type in lower case, or "" if it has none.
func (t *Trigger) Type() string { return strings.ToLower(t.HostText("type")) }

// HostText gives the value of a host's key as short text, or "" if it is absent.
func (t *Trigger) HostText(key string) string {
	if t.Host[key] == nil {
		return ""
	}
	return fmt.Sprintf("%.200s", strings.TrimSpace(strings.ReplaceAll(fmt.Sprint(t.Host[key]), "\x00", "")))
}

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
		Connection:  field.Get("connection").Text(),
		Description: field.Get("description").Text(),
		Requires:    p.readSignature(requires),
		Returns:     p.readSignature(field.Get("returns"), TriggerVariable, TitleVariable, "note"),
	}
	p.Gaps.Requires = p.Gaps.Requires || unclear(requires)
	if kind := field.Get("type"); kind.Present() { // the meaning of other keys depends on it
		trigger.Host = map[string]any{"type": kind.Node.Value()}
	}
	parsePath := value.ParsePath
	if trigger.Type() == WebhookTrigger { // its sender chooses the names
		parsePath = value.ParseFieldPath
	}
	trigger.Session = readPath(field.Get("session"), parsePath)
	switch message := field.Get("message"); {
	case message.Is(yamldoc.String):
		trigger.Message = readPath(message, parsePath)
	case message.Node.Value() == false:
		trigger.NoMessage = true
	case message.Present():
		message.Expected("a dotted path or false")
	}
	for _, entry := range field.Entries() {
		if p.ownsKey(trigger, entry.Key) {
			p.readWebhookKey(&trigger.Webhook, entry)
		} else if !slices.Contains(triggerKeys, entry.Key) {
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
	case slices.Contains(knownHostKeys, entry.Key) || slices.Contains(p.hostKeys, entry.Key):
	case slices.Contains(webhookKeys, entry.Key):
		declaration.At(entry.Position()).Warnf("trigger.host-key", "Trigger %s has the key %s, which is ignored because the trigger's type is not webhook.",
			yamldoc.Quote(trigger.ID), yamldoc.Quote(entry.Key))
	default:
		declaration.At(entry.Position()).Warnf("trigger.host-key", "Trigger %s has the key %s, which is kept for a host and otherwise ignored. %s",
			yamldoc.Quote(trigger.ID), yamldoc.Quote(entry.Key),
			yamldoc.Choices{Got: entry.Key, Label: "Known keys", Valid: slices.Concat(triggerKeys, knownHostKeys, webhookKeys, p.hostKeys)})
	}
	if trigger.Host == nil {
		trigger.Host = map[string]any{}
	}
	trigger.Host[entry.Key] = entry.Node.Value()
}
