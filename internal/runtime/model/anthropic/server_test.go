package anthropic_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/provider"
	"github.com/archmax/archmax/internal/runtime/model/transport"
)

const (
	testKey = "sk-ant-orchard-7731"
	newest  = "claude-opus-5-5"
	oldest  = "claude-haiku-4-5"
)

// A server stands in for the Messages API. It fails the test for a request that breaks a rule, and gives any other the next scripted reply.
type server struct {
	t        *testing.T
	endpoint transport.Endpoint
	replies  []reply
	got      []*received
	cache    map[string]bool
}

type received struct {
	*reading
	url    string
	header http.Header
	body   string
	// cached is how many blocks came from the cache.
	cached int
}

type reply func(http.ResponseWriter, *received)

// serve answers in memory, whatever the host. The address is new each time, since what the client learns about one lasts as long as the process.
func serve(t *testing.T, replies ...reply) *server {
	s := &server{t: t, replies: replies, cache: map[string]bool{}}
	s.endpoint = transport.Endpoint{BaseURL: "https://claude.invalid/" + rand.Text(), Key: testKey, API: transport.Messages, Transport: inMemory(s.ServeHTTP)}
	return s
}

type inMemory http.HandlerFunc

func (handle inMemory) RoundTrip(request *http.Request) (*http.Response, error) {
	response := httptest.NewRecorder()
	handle(response, request)
	return response.Result(), nil
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	read, err := readRequest(body, r.Header.Get("Anthropic-Beta"))
	if err != nil || len(s.replies) == 0 {
		s.t.Errorf("request %d is refused, with %d replies left: %v\n%.4000s", len(s.got), len(s.replies), err, body)
		w.WriteHeader(http.StatusTeapot)
		return
	}
	got, next := &received{read, r.URL.String(), r.Header, string(body), read.useCache(s.cache)}, s.replies[0]
	s.got, s.replies = append(s.got, got), s.replies[1:]
	next(w, got)
}

func (s *server) last() *received { return s.got[len(s.got)-1] }

// An outcome is all that a caller learns from one Complete.
type outcome struct {
	*model.Response
	err             error
	shown, warnings string
}

type progress struct{ *outcome }

func (p progress) Text(piece string)   { p.shown += piece }
func (p progress) Discard()            { p.shown += "<discard>" }
func (p progress) Warn(message string) { p.warnings += message + "\n" }

func (s *server) model(id string, options transport.Options) model.Model {
	s.t.Helper()
	modelOf, err := provider.Open(s.endpoint, nil)
	if err != nil {
		s.t.Fatal(err)
	}
	return modelOf(id, options)
}

func complete(ctx context.Context, m model.Model, request model.Request) *outcome {
	result := &outcome{}
	request.Progress = progress{result}
	if request.Messages == nil {
		request.Messages = []*model.Message{user("Are the pears ripe?")}
	}
	result.Response, result.err = m.Complete(ctx, &request)
	return result
}

func (s *server) try(id string, options transport.Options, request model.Request) *outcome {
	return complete(s.t.Context(), s.model(id, options), request)
}

func (s *server) ask(id string, options transport.Options, request model.Request) *outcome {
	s.t.Helper()
	result := s.try(id, options, request)
	if result.err != nil {
		s.t.Fatal(result.err)
	}
	return result
}

// step asks, and adds the answer and a result for each call to the request. The messages are new each time, as after a restart.
func (s *server) step(id string, request *model.Request) *outcome {
	s.t.Helper()
	for i, m := range request.Messages {
		request.Messages[i] = &model.Message{Role: m.Role, Text: m.Text, ToolCalls: m.ToolCalls, CallID: m.CallID, Reasoning: m.Reasoning}
	}
	o := s.ask(id, transport.Options{}, *request)
	request.Messages = append(request.Messages, &model.Message{Role: model.Assistant, Text: o.Text, ToolCalls: o.ToolCalls, Reasoning: o.Reasoning})
	for _, call := range o.ToolCalls {
		request.Messages = append(request.Messages, result(call.ID, "40 kg"))
	}
	return o
}

// wantPhrases takes a leading ! to mean that the phrase must be absent.
func wantPhrases(t *testing.T, in any, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if bare, absent := strings.CutPrefix(phrase, "!"); strings.Contains(fmt.Sprint(in), bare) == absent {
			t.Errorf("want %q in: %.3000v", phrase, in)
		}
	}
}

func status(code int, body string) reply {
	return func(w http.ResponseWriter, _ *received) {
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(code)
		fmt.Fprint(w, body)
	}
}

func refuses(message string) reply {
	return status(http.StatusBadRequest, `{"type":"error","error":{"type":"invalid_request_error","message":`+string(value.JSON(message))+`}}`)
}

func events(list ...object) (text string) {
	for _, event := range list {
		text += fmt.Sprintf("event: %s\ndata: %s\n\n", event["type"], value.JSON(event))
	}
	return text
}

var counted = object{"input_tokens": 10, "cache_read_input_tokens": 200, "cache_creation_input_tokens": 30, "output_tokens": 1}

// answers replies in the form that was asked for. It signs thinking for the request that it follows.
func answers(stop string, blocks ...object) reply {
	return func(w http.ResponseWriter, got *received) {
		content, after := []object{}, &reading{prefixes: []string{got.prefix()}}
		for _, block := range blocks {
			switch block["type"] {
			case "thinking":
				block = object{"type": "thinking", "thinking": block["thinking"], "signature": after.prefix()}
			case "tool_use":
				block = object{"type": "tool_use", "id": fmt.Sprint("toolu_", len(got.prefixes), "_", len(content)), "name": block["name"], "input": block["input"]}
			}
			content = append(content, block)
			after.include("assistant", block)
		}
		body := stream(stop, content)
		if !got.Stream {
			usage := object{"input_tokens": 10, "cache_read_input_tokens": 200, "cache_creation_input_tokens": 30, "output_tokens": 7}
			body = string(value.JSON(object{"type": "message", "model": "claude-served", "content": content, "stop_reason": stop, "usage": usage}))
		}
		status(http.StatusOK, body)(w, got)
	}
}

func stream(stop string, content []object) string {
	list := []object{{"type": "message_start", "message": object{"model": "claude-served", "content": []object{}, "usage": counted}}, {"type": "ping"}}
	for i, block := range content {
		start, kind, field, whole := block, "", "", ""
		switch block["type"] {
		case "text":
			start, kind, field, whole = text(""), "text_delta", "text", block["text"].(string)
		case "thinking":
			start, kind, field, whole = thinks(""), "thinking_delta", "thinking", block["thinking"].(string)
		case "tool_use":
			start = object{"type": "tool_use", "id": block["id"], "name": block["name"], "input": object{}}
			kind, field, whole = "input_json_delta", "partial_json", string(value.JSON(block["input"]))
		}
		list = append(list, object{"type": "content_block_start", "index": i, "content_block": start})
		for piece := range slices.Chunk([]rune(whole), 3) {
			list = append(list, object{"type": "content_block_delta", "index": i, "delta": object{"type": kind, field: string(piece)}})
		}
		if signature := block["signature"]; signature != nil {
			list = append(list, object{"type": "content_block_delta", "index": i, "delta": object{"type": "signature_delta", "signature": signature}})
		}
		list = append(list, object{"type": "content_block_stop", "index": i})
	}
	return events(append(list, object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": object{"output_tokens": 7}}, object{"type": "message_stop"})...)
}

func text(words string) object { return object{"type": "text", "text": words} }

func thinks(words string) object { return object{"type": "thinking", "thinking": words} }

func calls(name string, input object) object {
	return object{"type": "tool_use", "name": name, "input": input}
}

var (
	ripe   = answers("end_turn", text("Ripe."))
	weighs = answers("tool_use", thinks(""), calls("weigh", object{"row": 2}))
)

func user(text string) *model.Message { return &model.Message{Role: model.User, Text: text} }

func said(text string) *model.Message { return &model.Message{Role: model.Assistant, Text: text} }

func called(id, name string) *model.Message {
	return &model.Message{Role: model.Assistant, ToolCalls: []model.ToolCall{{ID: id, Name: name, Args: json.RawMessage(`{}`)}}}
}

func result(id, text string) *model.Message {
	return &model.Message{Role: model.ToolResult, CallID: id, Text: text}
}

func note(id, text string) []*model.Message {
	return []*model.Message{called(id, model.NoteTool), result(id, text)}
}

var (
	weigh = &model.Tool{Name: "weigh", Description: "Weighs a row", Parameters: json.RawMessage(`{"type":"object"}`)}
	pick  = &model.Tool{Name: "orchard.pick", Parameters: json.RawMessage(`{"oneOf":[{"type":"object","properties":{"row":{"type":"integer"}}}]}`)}
	sell  = &model.Tool{Name: "sell"}
)

func orchard() *model.Request {
	return &model.Request{
		System: "You tend an orchard.\n\nState: picking", SharedSystem: len("You tend an orchard."), CacheTTL: "5m",
		Messages: []*model.Message{user("Weigh row 2.")}, Tools: []*model.Tool{weigh},
	}
}

// meter keeps the latest attempt and what it consumed.
func meter(asked *transport.Attempt, paid *transport.Consumed) transport.Meter {
	return func(_ context.Context, attempt transport.Attempt) (transport.Settle, error) {
		*asked = attempt
		return func(consumed transport.Consumed) { *paid = consumed }, nil
	}
}
