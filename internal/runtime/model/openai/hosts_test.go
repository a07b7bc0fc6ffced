package openai

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/transport"
	"github.com/archmax/archmax/internal/testenv/requesttypes"
)

// serveAs is a scripted server under a provider's name. It is reached through in-memory pipes, and nothing is looked up.
func serveAs(t *testing.T, host string, replies ...http.HandlerFunc) *server {
	s := serveOnFakeClock(t, replies...)
	s.endpoint.BaseURL = strings.Replace(s.endpoint.BaseURL, "pipe.invalid", host, 1)
	return s
}

// cachedRequest has a note after the model's text, and a tool that the state does not allow.
func cachedRequest() model.Request {
	request := orchardRequest()
	request.CacheTTL, request.CacheKey, request.SharedSystem = "5m", "orchard-1", len(request.System)
	request.System += " State: picking"
	request.AllTools = []*model.Tool{{Name: "sell"}, request.Tools[0]}
	request.Messages = append(request.Messages, said("Heavy."), called("n1", model.NoteTool, "{}"), result("n1", "[decision] approved"))
	return request
}

func TestKnownHostsGetWhatTheyNeedAtOnce(t *testing.T) {
	const (
		key    = `"prompt_cache_key":"orchard-1"`
		joined = `{"role":"assistant","content":"Heavy.","tool_calls":[{"id":"n1"`
	)
	plain := []string{"!prompt_cache", "!tool_choice", "!sell", "!signature", "!reasoning_content", `"max_tokens":64`, "!" + joined}
	for _, c := range []struct {
		host, id, provider string
		want               []string
	}{
		{"localhost:8080", "gpt-5.6", "openai", plain},
		{"openrouter.ai", "openai/gpt-5", "openrouter", plain},
		{"bedrock-runtime.us-west-2.amazonaws.com", "openai.gpt-oss-120b-1:0", "aws.bedrock", plain},
		{"farm.openai.azure.com", "Kimi-K2.5", "azure.ai.openai", plain},
		{"farm.openai.azure.com", "gpt-41", "azure.ai.openai", []string{key, "!breakpoint"}},
		{"api.openai.com", "gpt-5-mini", "openai", []string{key, "!breakpoint", `"max_completion_tokens":64`, `"name":"sell"`,
			`"tool_choice":{"type":"allowed_tools","allowed_tools":{"mode":"auto","tools":[{"type":"function","function":{"name":"weigh"}}]}}`}},
		{"eu.api.openai.com", "gpt-6-sol", "openai", []string{key, "!instructions", `"name":"sell"`,
			`orchard.","prompt_cache_breakpoint":{"mode":"explicit"}},{"type":"input_text","text":" State: picking"}]`,
			`"tool_choice":{"type":"allowed_tools","mode":"auto","tools":[{"type":"function","name":"weigh"}]}`}},
		{"generativelanguage.googleapis.com", "gemini-3-flash", "gcp.gemini", []string{joined, skipSignature, "!prompt_cache"}},
		{"openrouter.ai", "google/gemini-3-flash", "openrouter", []string{joined, "!signature"}},
		{"api.deepseek.com", "deepseek-v4-pro", "deepseek", []string{`"reasoning_content":" ","tool_calls":[{"id":"n1"`}},
		{"api.mistral.ai", "mistral-large", "mistral_ai", []string{`!"n1"`, `"content":"Heavy.","tool_calls"`}},
	} {
		t.Run(c.host+" "+c.id, func(t *testing.T) {
			s := serveAs(t, c.host, answersEither)
			m := s.model(c.id, transport.Options{MaxTokens: 64, ContextWindow: 1000})
			if got := complete(t.Context(), m, cachedRequest()).ok(t); got.warnings != nil {
				t.Errorf("warned %q", got.warnings)
			}
			wantPhrases(t, s.last().body, c.want...)
			if info := model.InfoOf(m); info != (model.Info{ID: c.id, InputWindow: 936, Provider: c.provider}) {
				t.Errorf("got %+v", info)
			}
		})
	}
}

func answersEither(w http.ResponseWriter, r *http.Request) {
	if strings.HasSuffix(r.URL.Path, "/responses") {
		responds(w, r)
	} else {
		ripe(w, r)
	}
}

func TestGeminiGetsAUserMessageFirst(t *testing.T) {
	s := serve(t, ripe)
	complete(t.Context(), s.model("gemini", transport.Options{}), model.Request{Messages: []*model.Message{called("n1", model.NoteTool, "{}"), result("n1", "[event] rain")}}).ok(t)
	s.last().wantJSON(t, "messages.0.role", `"user"`)
}

func TestNewerFieldsAreLeftOutIfRefused(t *testing.T) {
	for refusal, want := range map[string][]string{
		"Unrecognized request argument supplied: prompt_cache_key": {"!prompt_cache_key", "breakpoint"},
		"prompt_cache_breakpoint is not supported on this model":   {"!breakpoint", `"instructions":"You tend an orchard. State: picking"`},
		"Invalid value: 'allowed_tools'":                           {"!tool_choice", "!sell", `"name":"weigh"`},
		"Unsupported parameter: 'reasoning.effort'":                {"!effort"},
		"Encrypted content is not supported with this model.":      {"!include"},
	} {
		s := serveAs(t, "farm.openai.azure.com", refuses(refusal), responds)
		complete(t.Context(), s.model("gpt-5.6-sol", transport.Options{ReasoningEffort: "low"}), cachedRequest()).ok(t)
		wantPhrases(t, s.last().body, want...)
	}
}

func TestWithoutCachingNothingIsSentForIt(t *testing.T) {
	s, request := serveAs(t, "api.openai.com", responds), cachedRequest()
	request.CacheTTL = ""
	complete(t.Context(), s.model("gpt-6-sol", transport.Options{}), request).ok(t)
	wantPhrases(t, s.last().body, "!prompt_cache", "!tool_choice", "!sell")
}

func TestTheAPIAndTheKeysHeaderCanBeStated(t *testing.T) {
	for _, c := range []struct {
		path string
		api  transport.API
		want string
	}{
		{"/openai/v1", transport.Responses, "/openai/v1/responses"},
		{"/openai/responses?api-version=preview", "", "/openai/responses?api-version=preview"},
		{"/openai/deployments/pip/chat/completions?api-version=1", "", "/openai/deployments/pip/chat/completions?api-version=1"},
		{"/openai/deployments/pip?api-version=1", transport.Responses, "/openai/responses?api-version=1"},
	} {
		s := serve(t, answersEither)
		s.endpoint.BaseURL += c.path
		s.endpoint.API, s.endpoint.KeyHeader = c.api, "api-key"
		s.ask().ok(t)
		if got := s.last(); !strings.HasSuffix(got.uri, c.want) || got.header.Get("Api-Key") != testKey || got.header.Get("Authorization") != "" {
			t.Errorf("%s: got %s with %v", c.path, got.uri, got.header)
		}
	}
	s := serve(t, refuses("This is not a chat model"), responds)
	s.endpoint.API = transport.Chat
	s.ask().wantError(t, "not a chat model")
}

func TestSchemasAreRewrittenAndSimplifiedIfStillRefused(t *testing.T) {
	s, request := serve(t, refuses("JSON schema conversion failed: Pattern must start with '^' and end with '$'"), ripe), orchardRequest()
	request.Tools = []*model.Tool{{Name: "tag", Parameters: json.RawMessage(`{"properties":{"rows":{"type":"array"},"tag":{"type":"string","pattern":"x"}}}`)}}
	complete(t.Context(), s.model("pip", transport.Options{}), request).ok(t)
	s.requests()[0].wantJSON(t, "tools.0.function.parameters", `{"type":"object","properties":{"rows":{"type":"array","items":{}},"tag":{"type":"string","pattern":"x"}}}`)
	s.last().wantJSON(t, "tools.0.function.parameters.properties.tag", `{"type":"string","description":"Further rules, as JSON Schema: {\"pattern\":\"x\"}"}`)
}

func TestARequestThatIsTooLargeLosesItsPicturesBeforeItOverflows(t *testing.T) {
	s := serve(t, status(413, ""), status(413, ""))
	got := s.ask(&model.Message{Role: model.User, Text: "Ripe?", Images: []model.Image{{MediaType: "image/png", Data: []byte("png")}}})
	s.wantRequests(2)
	if wantPhrases(t, s.last().body, "!image_url"); !errors.Is(got.err, model.ErrContextOverflow) {
		t.Errorf("got %v", got.err)
	}
}

func TestRequestsHaveOpenAIsPublishedTypes(t *testing.T) {
	var bodies []requesttypes.Body
	for api, published := range map[transport.API]requesttypes.Type{transport.Chat: requesttypes.Chat, transport.Responses: requesttypes.Responses} {
		for host, streaming := range map[string]bool{"api.openai.com": true, "localhost": false} {
			s := serveAs(t, host, answersEither, answersEither, answersEither)
			s.endpoint.API, s.endpoint.NoStreaming = api, !streaming
			m, request := s.model("gpt-5.6", transport.Options{Temperature: new(0.5), MaxTokens: 64, ReasoningEffort: "low"}), cachedRequest()
			own := complete(t.Context(), m, request).ok(t).message()
			wantPhrases(t, s.last().body, `effort":"low"`)
			request.Messages = append(request.Messages, own)
			for _, call := range own.ToolCalls {
				request.Messages = append(request.Messages, result(call.ID, "7 kg"))
			}
			request.Messages = append(request.Messages, &model.Message{Role: model.User, Text: "And this?", Images: []model.Image{{MediaType: "image/png", Data: []byte("png")}}})
			complete(t.Context(), m, request).ok(t)
			request.Tools = nil
			complete(t.Context(), m, request).ok(t)
			for _, sent := range s.requests() {
				bodies = append(bodies, requesttypes.Body{Type: published, JSON: sent.body})
			}
		}
	}
	requesttypes.Want(t, bodies...)
}
