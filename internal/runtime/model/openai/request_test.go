package openai

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/outgoing"
	"github.com/archmax/archmax/internal/runtime/model/transport"
)

func TestRequestHoldsOnlyWhatIsNeeded(t *testing.T) {
	s := serve(t, ripe)
	complete(t.Context(), s.model("pip", transport.Options{}), orchardRequest()).ok(t)
	s.last().wantJSON(t, "", `{"model":"pip","stream":true,"stream_options":{"include_usage":true},
		"messages":[
			{"role":"system","content":"You tend an orchard."},
			{"role":"user","content":"Weigh row 2."},
			{"role":"assistant","content":null,"tool_calls":[{"id":"c1","type":"function","function":{"name":"weigh","arguments":"{\"row\":2}"}}]},
			{"role":"tool","tool_call_id":"c1","content":"40 kg"}],
		"tools":[{"type":"function","function":{"name":"weigh","description":"Weighs a row","parameters":{"type":"object","properties":{}}}}]}`)
	if _, sent := s.last().header["Idempotency-Key"]; sent {
		t.Error("an idempotency key was sent")
	}
}

func TestPlainRequestWithSampling(t *testing.T) {
	s := serve(t, raw(`{"choices":[{"message":{"content":"Ripe."},"finish_reason":"stop"}]}`))
	s.endpoint.NoStreaming = true
	m := s.model("pip", transport.Options{Temperature: new(0.0), MaxTokens: 64})
	got := complete(t.Context(), m, model.Request{Messages: []*model.Message{said(""), user("<Ripe?>")}}).ok(t)
	s.last().wantJSON(t, "", `{"model":"pip","temperature":0,"max_tokens":64,"messages":[{"role":"user","content":"<Ripe?>"}]}`)
	if got.Text != "Ripe." || got.shown != nil || model.InfoOf(m).ID != "pip" {
		t.Errorf("text %q, shown %q, info %v", got.Text, got.shown, model.InfoOf(m))
	}
}

func TestAddressAndKey(t *testing.T) {
	for suffix, want := range map[string]string{
		"":                     "/chat/completions",
		"/v1// \n":             "/v1/chat/completions",
		"/v1/chat/completions": "/v1/chat/completions",
		"/v1/?api-version=7":   "/v1/chat/completions?api-version=7",
	} {
		s := serve(t, ripe)
		root := s.endpoint.BaseURL[strings.LastIndex(s.endpoint.BaseURL, "/"):]
		s.endpoint.BaseURL += suffix
		s.endpoint.Key = " " + testKey + "\r\n"
		s.ask().ok(t)
		if got := s.last(); got.uri != root+want || got.header.Get("Authorization") != "Bearer "+testKey {
			t.Errorf("%q: got %s with %q", suffix, got.uri, got.header.Get("Authorization"))
		}
	}
}

func TestNewRefusesWithoutEchoing(t *testing.T) {
	for _, c := range []struct{ url, key, want string }{
		{"", "k", "base URL"},
		{"example.invalid/hunter2", "k", "base URL"},
		{"localhost:11434/hunter2", "k", "base URL"},
		{"ftp://ops:hunter2@example.invalid", "k", "base URL"},
		{"https://ops:hunter2%zz@example.invalid", "k", "base URL"},
		{"https://example.invalid", "hunter2\nX-Role: admin", "key"},
		{"https://example.invalid", "“hunter2”", "key"},
	} {
		_, err := New(transport.Endpoint{BaseURL: c.url, Key: c.key})
		wantPhrases(t, fmt.Sprint(err), c.want, "!hunter2")
	}
}

func TestImagesTravelAsDataURLs(t *testing.T) {
	s := serve(t, ripe)
	picture := user("This one?")
	picture.Images = []model.Image{{MediaType: "image/png", Data: []byte("pear")}}
	s.ask(picture).ok(t)
	s.last().wantJSON(t, "messages.0.content",
		`[{"type":"text","text":"This one?"},{"type":"image_url","image_url":{"url":"data:image/png;base64,cGVhcg=="}}]`)
}

func TestOddToolNamesTravelAsAliases(t *testing.T) {
	names := []string{"crm.find", "crm_find", "crm/find", "größe", strings.Repeat("x", 70), strings.Repeat("x", 71)}
	request := model.Request{Messages: []*model.Message{user("Go."), called("c1", "old.tool", "{}"), result("c1", "ok")}}
	var calls []string
	for i, name := range append(names, "old.tool") {
		if i < len(names) {
			request.Tools = append(request.Tools, &model.Tool{Name: name})
		}
		calls = append(calls, piece(fmt.Sprintf(`{"index":%d,"function":{"name":%q}}`, i, outgoing.ToolName(name))))
	}
	s := serve(t, streams(calls...))
	got := complete(t.Context(), s.model("pip", transport.Options{}), request).ok(t)

	sent := map[string]bool{}
	for _, match := range regexp.MustCompile(`"name":"([a-zA-Z0-9_-]{1,64})"`).FindAllStringSubmatch(s.last().body, -1) {
		sent[match[1]] = true
	}
	if len(sent) != len(calls) || !sent["crm_find"] {
		t.Errorf("the valid names sent are %v", sent)
	}
	for i, name := range append(names, "old.tool") {
		if got.ToolCalls[i].Name != name {
			t.Errorf("call %d is to %q, want %q", i, got.ToolCalls[i].Name, name)
		}
	}
	s.last().wantJSON(t, "tools.0.function.parameters", `{"type":"object","properties":{}}`)
}

func TestCacheMarkers(t *testing.T) {
	s := serve(t, ripe, ripe, ripe, ripe, ripe)
	claude, request := s.model("vendor/Claude-x", transport.Options{}), orchardRequest()
	request.CacheTTL, request.SharedSystem = "1h", len(request.System)
	request.System += " State: picking"
	complete(t.Context(), claude, request).ok(t)
	s.last().wantJSON(t, "messages.0.content", `[{"type":"text","text":"You tend an orchard.","cache_control":{"type":"ephemeral","ttl":"1h"}},
		{"type":"text","text":" State: picking"}]`)
	s.last().wantJSON(t, "messages.-1.content", `[{"type":"text","text":"40 kg","cache_control":{"type":"ephemeral","ttl":"1h"}}]`)

	request.CacheTTL = "5m"
	request.Messages = append(request.Messages, said("Heavy."), user("And row 3?"))
	complete(t.Context(), claude, request).ok(t)
	s.last().wantJSON(t, "messages.3.content", `"40 kg"`)
	s.last().wantJSON(t, "messages.-1.content", `[{"type":"text","text":"And row 3?","cache_control":{"type":"ephemeral"}}]`)

	request.Messages = append(request.Messages, called("c2", "weigh", "{}"), result("c2", ""))
	complete(t.Context(), claude, request).ok(t)
	s.last().wantJSON(t, "messages.-1.content", `""`)
	s.last().wantJSON(t, "messages.-3.content.0.cache_control", `{"type":"ephemeral"}`)

	complete(t.Context(), s.model("pip", transport.Options{}), request).ok(t)
	wantPhrases(t, s.last().body, "!cache_control")
	request.CacheTTL = ""
	complete(t.Context(), claude, request).ok(t)
	wantPhrases(t, s.last().body, "!cache_control")
}

func longRequest(steps int) model.Request {
	request := orchardRequest()
	request.Progress = model.Quiet{}
	for i := range steps {
		id := fmt.Sprint("call", i)
		request.Messages = append(request.Messages, called(id, "weigh", `{"note":"`+strings.Repeat("pear ", 50)+`"}`), result(id, "40 kg"))
	}
	for i := range steps / 15 {
		request.Tools = append(request.Tools, &model.Tool{Name: fmt.Sprint("tool", i), Parameters: json.RawMessage(`{"type":"object"}`)})
	}
	return request
}

func TestHistoryAndToolsAreEncodedOnce(t *testing.T) {
	m := serve(t).model("pip", transport.Options{}).(*remote)
	allocations := func(steps int) float64 {
		request := longRequest(steps)
		return testing.AllocsPerRun(20, func() { m.encode(&request, 0) })
	}
	// The margin is for the race detector, under which pools drop items at random.
	if short, long := allocations(1), allocations(300); long > short+10 {
		t.Errorf("a request takes %v allocations after 1 step and %v after 300", short, long)
	}
}

func TestStepsShareOneConnection(t *testing.T) {
	endsLate := func(w http.ResponseWriter, _ *http.Request) {
		flush(w, events(delta(`"content":"Ripe."`), "[DONE]"))
		flush(w, ": bye\n\n")
	}
	s := serve(t, endsLate, status(503, "busy", "Retry-After", "0"), endsLate, ripe)
	for range 3 {
		complete(t.Context(), s.model("pip", transport.Options{}), longRequest(300)).ok(t)
	}
	s.last().wantJSON(t, "messages.-1.tool_call_id", `"call299"`)
	if count := s.connections.Load(); count != 1 {
		t.Errorf("%d connections were opened", count)
	}
}

// BenchmarkEncode compares a step that has 300 behind it with encoding them all again.
func BenchmarkEncode(b *testing.B) {
	client, _ := New(transport.Endpoint{BaseURL: "http://unused.invalid"})
	m, request := client.Model("pip", transport.Options{}).(*remote), longRequest(300)
	for name, forget := range map[string]bool{"kept": false, "afresh": true} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				for i := 0; forget && i < len(request.Messages); i++ {
					*model.MemoOf(request.Messages[i]) = model.Memo{}
				}
				m.encode(&request, 0)
			}
		})
	}
}
