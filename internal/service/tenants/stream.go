package tenants

import (
	"context"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/runner"
	"github.com/archmax/archmax/internal/service/sessions"
)

// Stream narrows the events of a session to its conversation and its status.
func (v *View) Stream(ctx context.Context, name string, whole sessions.Stream) (sessions.Stream, error) {
	rules, err := v.rulesFor(ctx, name, nil)
	return func(ctx context.Context, send func([]sessions.Event) error) error {
		filter := tenantFilter{rules: rules}
		return whole(ctx, func(events []sessions.Event) error {
			var shown []sessions.Event
			for _, event := range events {
				shown = append(shown, filter.pass(event)...)
			}
			return send(shown)
		})
	}, err
}

// tenantFields lists the events that a tenant gets, each with the fields that it keeps beside the common ones.
var tenantFields = map[engine.EventType][]string{
	engine.EventText:          {"text", "messageId", "partial"},
	engine.EventTextDelta:     {"text", "messageId"},
	engine.EventTextDiscarded: {"messageId"},
	engine.EventParkMessage:   {"direction", "text"},
	engine.EventParked:        {"awaiting"},
	engine.EventDecided:       {},
	engine.EventDelivered:     {},
	runner.EventSettled:       {"firing", "status"},
}

type tenantFilter struct {
	rules tenantRules
	// held is a text that may be an answer which the state's after hooks have not passed yet.
	held []sessions.Event
}

// pass gives what the tenant gets on account of one event.
func (f *tenantFilter) pass(stored sessions.Event) (shown []sessions.Event) {
	fields, _ := value.Object(stored.Data) // what cannot be read has no type, and is left out
	text := func(name string) string {
		found, _ := fields[name].(string)
		return found
	}
	if text("subWorkflowDispatchId") != "" {
		return nil
	}
	kind := engine.EventType(text("type"))
	switch kind {
	case engine.EventText, engine.EventTextDelta, engine.EventTextDiscarded:
		if f.rules.checksAnswers(text("state")) {
			if f.held = nil; kind == engine.EventText {
				f.held = narrowEvent(stored.Number, kind, fields)
			}
			return nil
		}
	case engine.EventToolCalled, engine.EventToolResult, engine.EventToolBlocked:
		if text("origin") == "" { // text that comes with the agent's calls is no answer
			shown, f.held = f.held, nil
		}
	case engine.EventStateLeave, engine.EventParked, engine.EventParkMessage:
		shown, f.held = f.held, nil
	case engine.EventHookRejected, engine.EventStateErrorRouted:
		f.held = nil
	case runner.EventSettled:
		if session.Status(text("status")).Parked() {
			shown = f.held
		}
		f.held = nil
	}
	return append(shown, narrowEvent(stored.Number, kind, fields)...)
}

// narrowEvent gives none for a type that tenantFields lacks.
func narrowEvent(number int64, kind engine.EventType, fields map[string]any) []sessions.Event {
	own, listed := tenantFields[kind]
	if !listed {
		return nil
	}
	kept := map[string]any{}
	for _, name := range append([]string{"type", "level", "ts", "seq", "sessionId"}, own...) {
		if field, has := fields[name]; has {
			kept[name] = field
		}
	}
	if fields["refusal"] != nil {
		kept["refusal"] = refusedDetail
	}
	return []sessions.Event{{Number: number, Data: value.JSON(kept)}}
}
