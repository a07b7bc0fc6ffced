package rehearsal

import (
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
)

func TestACallThatACrashCutOffIsRehearsedAsItEnded(t *testing.T) {
	args := map[string]any{"to": "ann"}
	called := engine.Event{Type: engine.EventToolCalled, SessionID: "s", CallID: "c", Tool: "bank__pay", Args: args}
	result := engine.Event{Type: engine.EventToolResult, SessionID: "s", CallID: "c", Status: "ok", Output: "Paid."}
	unknown := engine.Event{Type: engine.EventEffectUnknown, SessionID: "s", CallID: "c", Tool: "bank__pay", Args: args, Reason: "It may have been paid."}
	for name, c := range map[string]struct {
		events []engine.Event
		want   string
	}{
		"it was made again":              {[]engine.Event{called, called, result}, "Paid."},
		"its effect is unknown":          {[]engine.Event{called, unknown}, "It may have been paid."},
		"its own event was not stored":   {[]engine.Event{unknown}, "It may have been paid."},
		"it was closed without an event": {[]engine.Event{called}, "interrupted"},
	} {
		old, again := &Record{Whole: func(string, string) (string, bool) { return "Error: interrupted", true }}, &Record{}
		for _, event := range c.events {
			old.Note(event)
		}
		again.Note(called)
		got, err := old.Answer(engine.Tool{Name: "bank__pay"}, engine.ToolCall{Args: []byte(`{"to":"ann"}`)})
		if err != nil {
			got = err.Error()
		}
		s := &session.Session{}
		if compared := old.Compare(s, old.Side(s, nil), again.Side(s, nil)); !compared.Same() || !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, and %+v", name, got, compared)
		}
	}
}
