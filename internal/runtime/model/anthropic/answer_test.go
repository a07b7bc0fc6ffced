package anthropic_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/outgoing"
	"github.com/archmax/archmax/internal/runtime/model/transport"
)

func TestAnAnswerIsTheSameStreamedOrNot(t *testing.T) {
	for _, whole := range []bool{false, true} {
		s := serve(t, answers("tool_use", thinks("Hm."), text("Übermorgen."), calls(outgoing.ToolName(pick.Name), object{"row": json.Number("9007199254740993")}), text("Then rest.")))
		s.endpoint.NoStreaming = whole
		o := s.ask(newest, transport.Options{}, model.Request{Tools: []*model.Tool{pick}})
		if o.Text != "Übermorgen.\n\nThen rest." || o.shown != o.Text || o.Model != "claude-served" || s.last().Stream == whole {
			t.Errorf("%s said %q, and showed %q", o.Model, o.Text, o.shown)
		}
		if len(o.ToolCalls) != 1 || o.ToolCalls[0].Name != pick.Name || string(o.ToolCalls[0].Args) != `{"row":9007199254740993}` {
			t.Errorf("calls: %s", o.ToolCalls)
		}
		if want := (model.Usage{InputTokens: 240, OutputTokens: 7, CacheReadTokens: 200, CacheCreationTokens: 30}); *o.Usage != want {
			t.Errorf("usage: %+v", *o.Usage)
		}
	}
}

func TestACallThatWasCutCannotRun(t *testing.T) {
	for _, input := range []object{{}, {"file": object{"name": "a"}}} {
		s := serve(t, answers("max_tokens", calls("weigh", object{"row": 1}), calls("weigh", input)))
		o := s.ask(newest, transport.Options{MaxTokensSetting: "maxOutputTokens"}, *orchard())
		if !json.Valid(o.ToolCalls[0].Args) || json.Valid(o.ToolCalls[1].Args) || len(o.ToolCalls[1].Args) == 0 {
			t.Errorf("calls: %s", o.ToolCalls)
		}
		wantPhrases(t, o.warnings, "raise maxOutputTokens")
	}
}

func TestAnswersThatCannotBeUsedFailAndArePaidFor(t *testing.T) {
	declined := `{"content":[],"stop_reason":"refusal","stop_details":{"explanation":"It is about malware."},"usage":{"input_tokens":5}}`
	for want, reply := range map[string]reply{
		"declined to answer: It is about malware.": status(http.StatusOK, declined),
		"declined to answer":                       answers("refusal", text("First"), calls("weigh", object{})),
		"before any text or tool call":             answers("max_tokens", thinks("Hm")),
		model.ErrContextOverflow.Error():           answers("model_context_window_exceeded", text("The")),
		"the reason something_new":                 answers("something_new"),
	} {
		var paid transport.Consumed
		o := serve(t, reply).try(newest, transport.Options{Meter: meter(new(transport.Attempt), &paid)}, model.Request{})
		wantPhrases(t, o.err, want)
		if _, down := errors.AsType[*model.Outage](o.err); down || !paid.Billable || paid.Usage == nil {
			t.Errorf("%s: outage %v, paid %+v", want, down, paid)
		}
	}
}

const overloaded = `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`

func begun() string {
	started, _, _ := strings.Cut(stream("end_turn", []object{text("Not")}), "event: content_block_stop")
	return started
}

func TestPassingFailuresAreRetried(t *testing.T) {
	for shown, failure := range map[string]reply{
		"Ripe.":             status(529, overloaded),
		"So<discard>Ripe.":  answers("pause_turn", text("So")),
		"Not<discard>Ripe.": status(http.StatusOK, begun()+"event: error\ndata: "+overloaded+"\n\n"),
		"No<discard>Ripe.":  status(http.StatusOK, strings.Replace(begun(), "Not", "No", 1)),
	} {
		if o := serve(t, failure, ripe).ask(newest, transport.Options{}, model.Request{}); o.shown != shown || o.Text != "Ripe." {
			t.Errorf("showed %q, want %q", o.shown, shown)
		}
	}
}

func TestErrorsAreSorted(t *testing.T) {
	for _, c := range []struct {
		reply            reply
		want             string
		outage, overflow bool
	}{
		{status(529, overloaded), "Overloaded", true, false},
		{status(401, `{"type":"error","error":{"type":"authentication_error","message":"invalid key `+testKey+`"}}`), "invalid key [hidden]", true, false},
		{refuses("prompt is too long: 210000 tokens > 200000 maximum"), "too long", false, true},
		{status(413, `{"type":"error","error":{"type":"request_too_large","message":"Request exceeds the maximum size"}}`), "maximum size", false, true},
		{status(200, `{"choices":[]}`), "check the base URL", false, false},
		{status(200, "data: {\"choices\":[]}\n\n"), "check the base URL", false, false},
	} {
		o := complete(model.WithOutageTracker(t.Context(), down{}), serve(t, c.reply).model(newest, transport.Options{}), model.Request{})
		wantPhrases(t, o.err, c.want)
		if _, outage := errors.AsType[*model.Outage](o.err); outage != c.outage || errors.Is(o.err, model.ErrContextOverflow) != c.overflow {
			t.Errorf("%v: outage is %v", o.err, outage)
		}
	}
}

// down makes a client give up at the first failure.
type down struct{}

func (down) Down(string) bool { return true }
func (down) Answered(string)  {}

// FuzzAnswer checks that whatever is read can be stored and sent back.
func FuzzAnswer(f *testing.F) {
	f.Add(stream("tool_use", []object{{"type": "thinking", "thinking": "Hm.", "signature": "s"}, text("Wait."), calls("weigh", object{"row": 2})}))
	f.Add(begun() + "event: error\ndata: " + overloaded + "\n\n")
	f.Add(`{"content":[{"type":"redacted_thinking","data":"x"},{"type":"text","text":"Ripe."}],"stop_reason":"end_turn","usage":{"input_tokens":-1e300}}`)
	f.Fuzz(func(t *testing.T, response string) {
		s := serve(t)
		s.endpoint.Transport = inMemory(func(w http.ResponseWriter, r *http.Request) {
			if err := json.NewDecoder(r.Body).Decode(new(any)); err != nil {
				t.Errorf("the request is not JSON: %v", err)
			}
			status(http.StatusOK, response)(w, nil)
		})
		ctx, m := model.WithOutageTracker(t.Context(), down{}), s.model(oldest, transport.Options{})
		o := complete(ctx, m, model.Request{})
		if o.err != nil {
			return
		}
		if o.shown != o.Text || o.Reasoning != nil && !json.Valid(o.Reasoning) || o.Usage != nil && o.Usage.InputTokens < o.Usage.CacheReadTokens {
			t.Errorf("showed %q of %+v", o.shown, o.Response)
		}
		complete(ctx, m, model.Request{Messages: []*model.Message{{Role: model.Assistant, Text: o.Text, Reasoning: o.Reasoning}}})
	})
}
