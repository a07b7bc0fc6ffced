package openai

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/transport"
)

func TestAFilteredOrRefusedAnswerIsAnError(t *testing.T) {
	text := delta(`"content":"Ri"`)
	for _, reason := range []string{"content_filter", "content_filter: PROHIBITED_CONTENT", "SAFETY", "RECITATION", "refusal", "guardrail_intervened", "sensitive"} {
		got := serve(t, streams(text, finish(reason))).ask()
		got.wantError(t, "content filter", reason)
		if !slices.Equal(got.shown, []string{"Ri", "<discard>"}) {
			t.Errorf("shown %q", got.shown)
		}
	}
	serve(t, streams(`{"choices":[{"finish_reason":"stop","native_finish_reason":"refusal"}]}`)).ask().wantError(t, "content filter")
	serve(t, streams(delta(`"refusal":"Not "`), delta(`"refusal":"that."`), finish("stop"))).ask().wantError(t, "refused to answer: Not that.")
	serveResponses(t, ended("completed", `"output":[{"type":"message","content":[{"type":"refusal","refusal":"Not that."}]}]`)).ask().
		wantError(t, "refused to answer: Not that.")
}

func TestABotchedAnswerIsRetriedAndIsNoOutage(t *testing.T) {
	for _, last := range []string{
		finish("function_call_filter: MALFORMED_FUNCTION_CALL"), finish("UNEXPECTED_TOOL_CALL"), finish("tool_calls"), finish("OTHER"), finish(""),
		`{"choices":[{"finish_reason":"stop","native_finish_reason":"MALFORMED_FUNCTION_CALL"}]}`,
	} {
		if got := serve(t, streams(last), ripe).ask().ok(t); got.Text != "Ripe." {
			t.Errorf("%s: got %q", last, got.Text)
		}
		s := serve(t, slices.Repeat([]http.HandlerFunc{streams(last)}, transport.MaxAttempts)...)
		got := s.ask()
		got.wantError(t, "gave up after 5 attempts")
		if _, isOutage := errors.AsType[*model.Outage](got.err); isOutage {
			t.Errorf("%s is an outage", last)
		}
	}
}

func TestSilenceTowardsAPersonIsAskedAgainOnce(t *testing.T) {
	silence := streams(delta(`"content":"\n"`), finish("stop"))
	s := serve(t, silence, silence, silence)
	request := model.Request{Purpose: model.ForAgent, Messages: []*model.Message{user("Hello?"), called("n1", model.NoteTool, "{}"), result("n1", "State: picking")}}
	got := complete(t.Context(), s.model("pip", transport.Options{}), request).ok(t)
	s.wantRequests(2)
	wantPhrases(t, strings.Join(got.warnings, "\n"), "answered twice with neither text nor a tool call")

	request.Messages = orchardRequest().Messages // The model has done its work, and may have nothing to add.
	if got = complete(t.Context(), s.model("pip", transport.Options{}), request).ok(t); got.warnings != nil {
		t.Errorf("warned %q", got.warnings)
	}
	s.wantRequests(3)
}

func TestTheOutputLimitIsNamedAsTheUserSetsIt(t *testing.T) {
	s := serve(t, streams(delta(`"content":"Ri"`), finish("length")), streams(finish("MAX_TOKENS")), streams(finish("model_context_window_exceeded")))
	m := s.model("pip", transport.Options{MaxTokensSetting: "the connection's maxTokens"})
	wantPhrases(t, strings.Join(complete(t.Context(), m, orchardRequest()).ok(t).warnings, "\n"), "cut at its output limit: raise the connection's maxTokens")
	complete(t.Context(), m, orchardRequest()).wantError(t, "raise the connection's maxTokens")
	if err := complete(t.Context(), m, orchardRequest()).err; !errors.Is(err, model.ErrContextOverflow) {
		t.Errorf("got %v", err)
	}
}
