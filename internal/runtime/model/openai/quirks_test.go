package openai

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/outgoing"
	"github.com/archmax/archmax/internal/runtime/model/transport"
)

func refuses(message string) http.HandlerFunc {
	return status(400, `{"error":{"message":`+string(value.JSON(message))+`}}`)
}

var reasonedChunks = []string{
	delta(`"reasoning_content":"Row 2 ","reasoning":"for display"`),
	delta(`"reasoning_content":"first.","reasoning_details":[{"type":"reasoning.text","index":0,"text":"Soft ","signature":""}]`),
	delta(`"reasoning_details":[{"type":"reasoning.text","index":0,"text":"skin."},{"type":"reasoning.encrypted","index":0,"data":"AA"}]`),
	delta(`"reasoning_details":[{"type":"reasoning.text","index":0,"text":null,"signature":"c2ln"},{"type":"reasoning.encrypted","index":0,"data":"BB"}]`),
	piece(`{"index":0,"function":{"name":"weigh","arguments":"{}"}}`),
	piece(`{"index":1,"function":{"name":"pick","arguments":"{}"}}`),
	piece(`{"index":0,"extra_content":{"google":{"thought_signature":"d2F4"}}}`),
}

// reasonedRequest has the model write two calls, gives them ids as the engine
// does, and adds a runtime note.
func reasonedRequest(t *testing.T, m model.Model) model.Request {
	request := orchardRequest()
	own := complete(t.Context(), m, request).ok(t).message()
	own.ToolCalls[0].ID, own.ToolCalls[1].ID = "m1", "m2"
	request.Messages = []*model.Message{user("Harvest."), own, result("m1", "40 kg"), result("m2", "ok"),
		called("n1", "archmax_note", `{"note":"event"}`), result("n1", "[event] rain")}
	return request
}

func TestReasoningGoesBackOnlyToItsAuthor(t *testing.T) {
	s := serve(t, streams(reasonedChunks...), ripe, ripe, ripe)
	request := reasonedRequest(t, s.model("pip", transport.Options{}))
	complete(t.Context(), s.model("pip", transport.Options{}), request).ok(t)
	s.last().wantJSON(t, "messages.2", `{"role":"assistant","content":null,"reasoning_content":"Row 2 first.",
		"reasoning_details":[{"type":"reasoning.text","index":0,"text":"Soft skin.","signature":"c2ln"},
			{"type":"reasoning.encrypted","index":0,"data":"AA"},{"type":"reasoning.encrypted","index":0,"data":"BB"}],
		"tool_calls":[{"id":"m1","type":"function","function":{"name":"weigh","arguments":"{}"},"extra_content":{"google":{"thought_signature":"d2F4"}}},
			{"id":"m2","type":"function","function":{"name":"pick","arguments":"{}"}}]}`)

	complete(t.Context(), s.model("quince", transport.Options{}), request).ok(t)
	wantPhrases(t, s.last().body, "!reasoning", "!signature")
	s.endpoint.BaseURL += "/elsewhere"
	complete(t.Context(), s.model("pip", transport.Options{}), request).ok(t)
	wantPhrases(t, s.last().body, "!reasoning", "!signature")
}

// Sessions on disk hold this text, so later code must go on reading it.
func TestStoredReasoningOfVersionOne(t *testing.T) {
	client, _ := New(transport.Endpoint{BaseURL: "https://ops:pw@models.invalid/v1/", Key: testKey})
	stored := `{"v":1,"origin":"soLTOaFZh","content":"Hm.","details":[{"a":1}],"signatures":{"1":"d2F4"},"items":[{"b":2}]}`
	got := client.Model("pip", transport.Options{}).(*remote).ownReasoning(&model.Message{Reasoning: json.RawMessage(stored)})
	if got.Content != "Hm." || len(got.Details) != 1 || got.Signatures[1] != "d2F4" || len(got.Items) != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestRefusalsAreAdaptedToOnceAndRemembered(t *testing.T) {
	for name, c := range map[string]struct {
		refusal http.HandlerFunc
		want    []string
	}{
		"the output limit": {refuses("Use 'max_completion_tokens' instead."), []string{`"max_completion_tokens":64`, `!"max_tokens"`}},
		"temperature":      {status(400, `{"error":{"message":"Unsupported value.","param":"temperature"}}`), []string{"!temperature"}},
		"stream options": {status(422, `{"message":{"detail":[{"type":"extra_forbidden","loc":["body","stream_options"]}]}}`),
			[]string{`"stream":true`, "!stream_options"}},
		"cache markers":        {refuses("property 'cache_control' is unsupported"), []string{"!cache_control"}},
		"reasoning content":    {refuses("property 'reasoning_content' is unsupported"), []string{"!reasoning_content", "reasoning_details"}},
		"reasoning details":    {refuses("property 'reasoning_details' is unsupported"), []string{"reasoning_content", "!reasoning_details"}},
		"signatures":           {refuses("property 'extra_content' is unsupported"), []string{"!extra_content"}},
		"reasoning is missing": {refuses("The `reasoning_content` must be passed back."), []string{`"reasoning_content":"Row 2 first."`, `"reasoning_content":" "`}},
		"a signature is missing": {refuses("Function call is missing a thought_signature"),
			[]string{`"d2F4"`, `"{\"note\":\"event\"}"},"extra_content":{"google":{"thought_signature":"skip_thought_signature_validator"}}`}},
		"ids of 9":     {refuses("must be a-z, A-Z, 0-9, with a length of 9."), []string{`!"m1"`, `"id":"` + outgoing.ShortHash("m1"), `"tool_call_id":"` + outgoing.ShortHash("m1")}},
		"ids up to 40": {refuses("Expected a string with maximum length 40"), []string{`!"n1"`}},
		"null content": {status(500, `{"error":"invalid message content type: <nil>"}`), []string{`"content":""`, `!"content":null`}},
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, streams(reasonedChunks...), c.refusal, ripe, ripe)
			claude := func() model.Model { return s.model("claude", transport.Options{Temperature: new(0.5), MaxTokens: 64}) }
			request := reasonedRequest(t, claude())
			request.CacheTTL = "5m"
			first, second := complete(t.Context(), claude(), request).ok(t), complete(t.Context(), claude(), request).ok(t)
			s.wantRequests(4)
			wantPhrases(t, s.requests()[2].body, append(c.want, `"tools":[`)...)
			if s.requests()[2].body != s.last().body {
				t.Errorf("the change was not remembered: %s", s.last().body)
			}
			if len(first.warnings) != 1 || second.warnings != nil {
				t.Errorf("warned %q, then %q", first.warnings, second.warnings)
			}
		})
	}
}

func TestRolesAreMadeToAlternate(t *testing.T) {
	for _, refusal := range []string{"Unexpected role 'user' after role 'tool'", "Conversation roles must alternate"} {
		s := serve(t, refuses(refusal), ripe)
		history := []*model.Message{user("Weigh."), said(""), user("Now."), said("Soon."), called("c1", "weigh", "{}"), result("c1", "40 kg"), user("Thanks.")}
		s.ask(history...).ok(t)
		s.last().wantJSON(t, "messages", `[{"role":"user","content":"Weigh.\n\nNow."},
			{"role":"assistant","content":"Soon.","tool_calls":[{"id":"c1","type":"function","function":{"name":"weigh","arguments":"{}"}}]},
			{"role":"tool","tool_call_id":"c1","content":"40 kg"},{"role":"assistant","content":"Noted."},{"role":"user","content":"Thanks."}]`)
		if history[0].Text != "Weigh." || history[3].ToolCalls != nil {
			t.Error("the history was changed")
		}
	}
}

func TestAResendIsNotARetry(t *testing.T) {
	busy := slices.Repeat([]http.HandlerFunc{status(503, "", "Retry-After", "0")}, 4)
	s := serve(t, slices.Concat([]http.HandlerFunc{refuses("stream_options")}, busy, []http.HandlerFunc{ripe})...)
	s.ask().ok(t)
	s.wantRequests(6)
}

func TestARefusalOfWhatWasNotSentIsFinal(t *testing.T) {
	s := serve(t, refuses("The schema of 'temperature' is wrong"), ripe)
	s.ask().wantError(t, "schema of 'temperature'")
	s.wantRequests(1)
}

func TestAChangeThatDidNotHelpIsForgotten(t *testing.T) {
	wrong := refuses("The schema of 'temperature' is wrong")
	s := serve(t, wrong, wrong, ripe)
	m := s.model("pip", transport.Options{Temperature: new(0.5)})
	complete(t.Context(), m, orchardRequest()).wantError(t, "schema of 'temperature'")
	complete(t.Context(), m, orchardRequest()).ok(t)
	s.last().wantJSON(t, "temperature", "0.5")
}

func TestWhatIsLearnedHoldsForOneModel(t *testing.T) {
	s := serve(t, refuses("stream_options"), ripe, ripe)
	s.ask().ok(t)
	complete(t.Context(), s.model("quince", transport.Options{}), orchardRequest()).ok(t)
	if !strings.Contains(s.last().body, "stream_options") {
		t.Error(s.last().body)
	}
}
