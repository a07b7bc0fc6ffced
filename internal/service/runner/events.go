package runner

import (
	"context"
	"maps"

	"github.com/tidwall/sjson"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/service/sessions"
)

// relay hands an engine's event to its session's stream.
func (r *Run) relay(event engine.Event) {
	switch {
	case r.performed.Load(): // A call that was given up on can still report something.
	case event.Type == engine.EventTextDelta:
		r.whisper(event)
	default:
		if event.Type == engine.EventText || event.Type == engine.EventTextDiscarded {
			r.Lease.EndWhisper(event.MessageID)
		}
		var state string
		if event.Type == engine.EventStateEnter && event.SubWorkflowDispatchID == "" {
			state = event.State
		}
		r.Lease.Emit(state, func(number int64) []byte {
			event.Seq = number
			data, _ := event.MarshalJSON() // An event holds only JSON values.
			if bringsMessage(event) {
				data, _ = sjson.SetBytes(data, "actor", r.actor)
			}
			return data
		})
		if event.Type == engine.EventParked && event.SubWorkflowDispatchID == "" {
			r.freezeSharedEvidence()
		}
		if event.Type == engine.EventEffectUnknown {
			r.storeUnknownEffects()
		}
	}
}

// bringsMessage reports whether an event marks the arrival of a firing's message. Only the server knows who sent that.
func bringsMessage(e engine.Event) bool {
	opensTurn := e.Type == engine.EventAdvance && e.From == "__start__" && e.SubWorkflowDispatchID == ""
	return opensTurn || e.Type == engine.EventParkMessage && e.Direction == "inbound"
}

func (r *Run) whisper(event engine.Event) {
	r.Lease.Whisper(event.MessageID, event.Text, func(text string) any {
		fragment := event
		fragment.Seq, fragment.Text = 0, text
		return fragment
	})
}

// Emit stores an event of the server's own.
func (r *Run) Emit(kind engine.EventType, fields map[string]any) {
	r.Lease.Emit("", func(number int64) []byte {
		event := map[string]any{"type": kind, "level": "info", "ts": r.service.Now().UnixMilli(), "seq": number, "sessionId": r.Lease.Name}
		maps.Copy(event, fields)
		return value.JSON(event)
	})
}

// EventSettled follows the last event of each firing.
const EventSettled engine.EventType = "firing-settled"

// startSpan says whose the engine's spans are, which the engine does not know.
func (r *Run) startSpan(ctx context.Context, f sessions.Firing) (context.Context, trace.Span) {
	return r.service.Tracing.Tracer("archmax/server").Start(ctx, "firing "+f.Kind, trace.WithAttributes(
		attribute.String("archmax.agent.id", r.Lease.AgentID), attribute.String("archmax.environment.id", r.Lease.EnvironmentID),
		attribute.String("archmax.mode", r.Lease.Mode), attribute.Int64("archmax.firing", f.Number)))
}
