package rehearsal

import (
	"errors"
	"testing"

	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
)

func TestAToolIsOutsideByWhatItSaysAndNotByItsName(t *testing.T) {
	tools := []engine.Tool{
		{Name: "send_mail", Outside: true},
		{Name: "get_rate", Outside: true, ReadOnly: true},
		{Name: "count_up"},
		{Name: "sandbox_notes__search", ReadOnly: true},
	}
	record := &Record{Use: "rehearsal", Tools: tools}
	for _, name := range []string{"send_mail", "get_rate", "count_up", "sandbox_notes__search", "ls", "archmax_advance"} {
		record.Note(engine.Event{Type: engine.EventToolCalled, Tool: name, CallID: name})
		record.Note(engine.Event{Type: engine.EventToolResult, Tool: name, CallID: name, Status: "ok", Output: "from " + name})
	}
	if calls := record.Side(&session.Session{}, nil).Calls; len(calls) != 3 {
		t.Errorf("the calls on record are %v", calls)
	}
	for _, tool := range tools[:3] {
		if text, err := record.Answer(tool, engine.ToolCall{Args: []byte("{}")}); Runs(tool) || text != "from "+tool.Name {
			t.Errorf("%s runs for real, or got %q and %v", tool.Name, text, err)
		}
	}
	if !Runs(tools[3]) {
		t.Error("a tool that reads the host's own data does not run")
	}
}

func TestAnUnknownEffectIsUnknownAgain(t *testing.T) {
	record := &Record{}
	record.Note(engine.Event{Type: engine.EventToolCalled, Tool: "pay", CallID: "1"})
	record.Note(engine.Event{Type: engine.EventToolResult, Tool: "pay", CallID: "1", Status: "error", Output: "Error: no answer"})
	record.Note(engine.Event{Type: engine.EventEffectUnknown, Tool: "pay", CallID: "1"})
	if _, err := record.Answer(engine.Tool{Name: "pay"}, engine.ToolCall{Args: []byte("{}")}); !errors.Is(err, engine.ErrUnknownEffect) || err.Error() != "no answer" {
		t.Errorf("it gave %v", err)
	}
}
