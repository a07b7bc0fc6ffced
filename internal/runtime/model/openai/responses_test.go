package openai

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/transport"
)

const (
	reasoningItem = `{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"gAAA"}`
	messageItem   = `{"type":"message","id":"msg_1","role":"assistant","status":"completed","phase":"commentary",` +
		`"content":[{"type":"output_text","text":"Weighing.","annotations":[]}]}`
	secondMessageItem = `{"type":"message","id":"msg_2","role":"assistant","status":"completed","content":[{"type":"output_text","text":"No more.","annotations":[]}]}`
	callItem          = `{"type":"function_call","id":"fc_1","call_id":"call_1","name":"weigh","arguments":"{\"row\":3}","status":"completed"}`
	responsesBody     = `{"model":"pip-2","status":"completed","error":null,"incomplete_details":null,` +
		`"output":[` + reasoningItem + `,` + messageItem + `,` + secondMessageItem + `,` + callItem + `],` +
		`"usage":{"input_tokens":900,"output_tokens":30,"total_tokens":930,"input_tokens_details":{"cached_tokens":500,"cache_write_tokens":70}}}`
)

var responsesEvents = []string{
	`{"type":"response.created","response":{"status":"in_progress","output":[]}}`,
	`{"type":"response.output_text.delta","output_index":1,"delta":"Weigh"}`,
	`{"type":"response.output_text.delta","output_index":1,"delta":"ing."}`,
	`{"type":"response.output_text.delta","output_index":2,"delta":"No more."}`,
	`{"type":"response.function_call_arguments.delta","output_index":3,"delta":"{\"row\":3}"}`,
	`{"type":"response.completed","response":` + responsesBody + `}`,
}

var responds = raw(events(responsesEvents...))

func serveResponses(t *testing.T, replies ...http.HandlerFunc) *server {
	return serve(t, append([]http.HandlerFunc{refuses("Function tools with reasoning_effort are not supported for pip")}, replies...)...)
}

func ended(status, fields string) http.HandlerFunc {
	return raw(events(`{"type":"response.` + status + `","response":{"status":"` + status + `",` + fields + `}}`))
}

func TestResponsesRequest(t *testing.T) {
	s, request := serveResponses(t, responds), orchardRequest()
	request.Messages = append(request.Messages, said("Heavy."),
		&model.Message{Role: model.User, Text: "This one?", Images: []model.Image{{MediaType: "image/png", Data: []byte("pear")}}})
	complete(t.Context(), s.model("pip", transport.Options{MaxTokens: 64}), request).ok(t)
	if !strings.HasSuffix(s.last().uri, "/responses") {
		t.Error(s.last().uri)
	}
	s.last().wantJSON(t, "", `{"model":"pip","stream":true,"store":false,"include":["reasoning.encrypted_content"],"max_output_tokens":64,
		"instructions":"You tend an orchard.",
		"input":[
			{"role":"user","content":"Weigh row 2."},
			{"type":"function_call","call_id":"c1","name":"weigh","arguments":"{\"row\":2}"},
			{"type":"function_call_output","call_id":"c1","output":"40 kg"},
			{"role":"assistant","content":"Heavy."},
			{"role":"user","content":[{"type":"input_text","text":"This one?"},{"type":"input_image","image_url":"data:image/png;base64,cGVhcg==","detail":"auto"}]}],
		"tools":[{"type":"function","name":"weigh","description":"Weighs a row","parameters":{"type":"object","properties":{}},"strict":false}]}`)
}

func TestResponsesAnswerIsReadAndGoesBack(t *testing.T) {
	for shown, reply := range map[string]http.HandlerFunc{"Weighing.\n\nNo more.": responds, "": raw(responsesBody)} {
		s := serveResponses(t, reply, reply)
		s.endpoint.NoStreaming = shown == ""
		got := s.ask().ok(t)
		if got.Text != "Weighing.\n\nNo more." || strings.Join(got.shown, "") != shown || got.calls() != `call_1:weigh({"row":3})` || got.Model != "pip-2" ||
			*got.Usage != (model.Usage{InputTokens: 900, OutputTokens: 30, CacheReadTokens: 500, CacheCreationTokens: 70}) {
			t.Errorf("got %+v, shown %q", got.Response, got.shown)
		}
		got.ToolCalls[0].ID = "minted"
		s.ask(got.message(), result("minted", "")).ok(t)
		s.last().wantJSON(t, "input", `[`+reasoningItem+`,`+messageItem+`,`+secondMessageItem+`,
			{"type":"function_call","id":"fc_1","call_id":"minted","name":"weigh","arguments":"{\"row\":3}"},
			{"type":"function_call_output","call_id":"minted","output":""}]`)
	}
}

func TestReasoningThatWouldBeRefusedStaysBehind(t *testing.T) {
	for output, want := range map[string]string{
		messageItem + `,` + reasoningItem:                              `[` + messageItem + `]`,
		`{"type":"reasoning","id":"rs_1","summary":[]},` + messageItem: `[{"role":"assistant","content":"Weighing."}]`,
	} {
		s := serveResponses(t, ended("completed", `"output":[`+output+`]`), responds)
		s.ask(s.ask().ok(t).message()).ok(t)
		s.last().wantJSON(t, "input", want)
	}
}

func TestResponsesThatFailForNowAreRetried(t *testing.T) {
	for _, reply := range []http.HandlerFunc{
		raw(events(responsesEvents[:2]...)),
		streams(responsesEvents[0]),
		raw(events(`{"type":"error","code":"rate_limit_exceeded","message":"Slow down"}`)),
		ended("failed", `"error":{"code":"server_error","message":"Gone"}`),
		ended("failed", `"error":null`),
		raw(`{"status":"cancelled","output":[` + callItem + `]}`),
		raw(`{"status":"in_progress","output":[]}`),
	} {
		s := serveResponses(t, reply, responds)
		s.ask().ok(t)
		s.wantRequests(3)
	}
}

func TestResponsesThatEndBadly(t *testing.T) {
	const cut = `"incomplete_details":{"reason":"max_output_tokens"},"output":[` + reasoningItem
	got := serveResponses(t, ended("incomplete", cut+`,`+messageItem+`]`)).ask().ok(t)
	wantPhrases(t, strings.Join(got.warnings, "\n"), "cut at its output limit")

	serveResponses(t, ended("incomplete", cut+`]`)).ask().wantError(t, "raise the output limit")
	serveResponses(t, ended("incomplete", `"incomplete_details":{"reason":"content_filter"},"output":[]`)).ask().wantError(t, "content filter")
	serveResponses(t, ended("failed", `"error":{"code":"invalid_prompt","message":"Not that"}`)).ask().wantError(t, "Not that")
	serveResponses(t, ended("failed", `"error":{"code":"data_residency_mismatch","message":"Not here"}`)).ask().wantError(t, "Not here")

	got = serveResponses(t, raw("event: error\n"+events(`{"type":"error","error":{"code":"context_length_exceeded"}}`))).ask()
	if !errors.Is(got.err, model.ErrContextOverflow) {
		t.Errorf("got %v", got.err)
	}
}

func TestAModelWithoutChatCompletionsIsAskedAtResponses(t *testing.T) {
	for _, said := range []string{
		"This model is only supported in v1/responses and not in v1/chat/completions.",
		"The chatCompletion operation does not work with the specified model, pip.",
		"This is not a chat model and thus not supported in the v1/chat/completions endpoint. Did you mean to use v1/completions?",
	} {
		s := serve(t, status(404, `{"error":{"type":"invalid_request_error","param":"model","message":"`+said+`"}}`), responds)
		wantPhrases(t, s.ask().ok(t).Text, "Weighing.")
	}
}
