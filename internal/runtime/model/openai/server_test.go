package openai

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/transport"
)

const testKey = "sk-orchard-7731"

// A server is a scripted endpoint: each request gets the next reply.
type server struct {
	t           *testing.T
	endpoint    transport.Endpoint
	connections atomic.Int32

	mu      sync.Mutex
	replies []http.HandlerFunc
	got     []received
}

type received struct {
	uri    string
	header http.Header
	body   string
	at     time.Time
}

// serve listens on loopback, under a path of its own: ports get reused, and
// what the client learns about an address lasts as long as the process.
func serve(t *testing.T, replies ...http.HandlerFunc) *server {
	s := &server{t: t, replies: replies}
	listening := httptest.NewUnstartedServer(s)
	listening.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.connections.Add(1)
		}
	}
	listening.Start()
	t.Cleanup(listening.Close)
	s.endpoint = transport.Endpoint{BaseURL: listening.URL + "/" + rand.Text(), Key: testKey}
	return s
}

// serveOnFakeClock speaks HTTP over in-memory pipes, which synctest can wait on.
func serveOnFakeClock(t *testing.T, replies ...http.HandlerFunc) *server {
	s := &server{t: t, replies: replies}
	listener := make(pipeListener)
	pipes := &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
		near, far := net.Pipe()
		listener <- far
		return near, nil
	}}
	listening := &http.Server{Handler: s}
	go func() { _ = listening.Serve(listener) }()
	t.Cleanup(func() { listening.Close() })
	s.endpoint = transport.Endpoint{BaseURL: "http://pipe.invalid/" + rand.Text(), Key: testKey, Transport: pipes}
	return s
}

type pipeListener chan net.Conn

func (l pipeListener) Accept() (net.Conn, error) {
	if conn, open := <-l; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l pipeListener) Close() error { close(l); return nil }
func (pipeListener) Addr() net.Addr { return &net.TCPAddr{} }

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	s.mu.Lock()
	s.got = append(s.got, received{r.RequestURI, r.Header, string(body), time.Now()})
	reply := status(http.StatusTeapot, "no reply is left")
	if len(s.replies) > 0 {
		reply, s.replies = s.replies[0], s.replies[1:]
	}
	s.mu.Unlock()
	if !json.Valid(body) {
		s.t.Errorf("the request is not JSON: %s", body)
	}
	reply(w, r)
}

func (s *server) requests() []received {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.got
}

func (s *server) last() received { return s.requests()[len(s.requests())-1] }

func (s *server) wantRequests(count int) {
	s.t.Helper()
	if got := len(s.requests()); got != count {
		s.t.Fatalf("the server got %d requests, want %d", got, count)
	}
}

func (s *server) model(id string, options transport.Options) model.Model {
	s.t.Helper()
	client, err := New(s.endpoint)
	if err != nil {
		s.t.Fatal(err)
	}
	return client.Model(id, options)
}

// An outcome is all that a caller learns from one Complete.
type outcome struct {
	*model.Response
	err error
	// shown has the pieces of text, with "<discard>" for each withdrawal.
	shown    []string
	warnings []string
}

type recorder struct{ *outcome }

func (r recorder) Text(piece string)   { r.shown = append(r.shown, piece) }
func (r recorder) Discard()            { r.shown = append(r.shown, "<discard>") }
func (r recorder) Warn(message string) { r.warnings = append(r.warnings, message) }

func complete(ctx context.Context, m model.Model, request model.Request) *outcome {
	result := &outcome{}
	request.Progress = recorder{result}
	result.Response, result.err = m.Complete(ctx, &request)
	return result
}

// ask sends messages to the model "pip".
func (s *server) ask(messages ...*model.Message) *outcome {
	if messages == nil {
		messages = []*model.Message{user("Are the pears ripe?")}
	}
	return complete(s.t.Context(), s.model("pip", transport.Options{}), model.Request{Messages: messages})
}

func (o *outcome) ok(t *testing.T) *outcome {
	t.Helper()
	if o.err != nil {
		t.Fatal(o.err)
	}
	return o
}

func (o *outcome) wantError(t *testing.T, phrases ...string) {
	t.Helper()
	if o.err == nil {
		t.Fatalf("got the answer %q, want an error", o.Text)
	}
	wantPhrases(t, o.err.Error(), phrases...)
}

func (o *outcome) message() *model.Message {
	return &model.Message{Role: model.Assistant, Text: o.Text, ToolCalls: o.ToolCalls, Reasoning: o.Reasoning}
}

func (o *outcome) calls() string {
	var list []string
	for _, call := range o.ToolCalls {
		list = append(list, fmt.Sprintf("%s:%s(%s)", call.ID, call.Name, call.Args))
	}
	return strings.Join(list, " ")
}

// wantPhrases takes a leading ! to mean that the phrase must be absent.
func wantPhrases(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if bare, absent := strings.CutPrefix(phrase, "!"); strings.Contains(text, bare) == absent {
			t.Errorf("want %q in: %s", phrase, text)
		}
	}
}

// wantJSON compares what a dotted path leads to, or with "" the whole body.
func (r received) wantJSON(t *testing.T, path, want string) {
	t.Helper()
	var got, wanted any
	if err := value.Unmarshal([]byte(want), &wanted); err != nil {
		t.Fatal(err)
	}
	if err := value.Unmarshal([]byte(r.body), &got); err != nil {
		t.Fatal(err)
	}
	if path != "" {
		got, _ = value.Path(strings.Split(path, ".")).In(got)
	}
	if !value.Equal(got, wanted) {
		t.Errorf("request %s\n got %s\nwant %s", path, value.JSON(got), value.JSON(wanted))
	}
}

func status(code int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(code)
		fmt.Fprint(w, body)
	}
}

// raw answers 200, and allows a retry at once.
func raw(body string) http.HandlerFunc { return status(http.StatusOK, body, "Retry-After", "0") }

func events(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

func delta(fields string) string { return `{"choices":[{"delta":{` + fields + `}}]}` }

func finish(reason string) string {
	return `{"choices":[{"delta":{},"finish_reason":"` + reason + `"}]}`
}

func piece(call string) string { return delta(`"tool_calls":[` + call + `]`) }

func streams(data ...string) http.HandlerFunc { return raw(events(append(data, "[DONE]")...)) }

var ripe = streams(delta(`"content":"Ripe."`), finish("stop"))

func flush(w http.ResponseWriter, text string) {
	fmt.Fprint(w, text)
	w.(http.Flusher).Flush()
}

func user(text string) *model.Message { return &model.Message{Role: model.User, Text: text} }

func said(text string) *model.Message { return &model.Message{Role: model.Assistant, Text: text} }

func called(id, name, args string) *model.Message {
	return &model.Message{Role: model.Assistant, ToolCalls: []model.ToolCall{{ID: id, Name: name, Args: json.RawMessage(args)}}}
}

func result(id, text string) *model.Message {
	return &model.Message{Role: model.ToolResult, CallID: id, Text: text}
}

func orchardRequest() model.Request {
	return model.Request{
		System:   "You tend an orchard.",
		Messages: []*model.Message{user("Weigh row 2."), called("c1", "weigh", `{"row":2}`), result("c1", "40 kg")},
		Tools:    []*model.Tool{{Name: "weigh", Description: "Weighs a row", Parameters: json.RawMessage(`{"type":"object","properties":{}}`)}},
	}
}
