package openai

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/transport"
)

var textCases = map[string]string{
	"keep-alives and CRLF": ": wait\r\n\r\ndata:" + delta(`"content":"Ri"`) + "\r\n\r\ndata: ping\r\n\r\ndata:\r\n\r\nevent: ping\r\ndata: {}\r\n\r\n" +
		"data:" + delta(`"content":"pe."`) + "\r\n\r\ndata:[DONE]\r\n\r\n",
	"lone CRs":               ": wait\r\rdata: " + delta(`"content":"Ri"`) + "\r\rdata: {\"choices\":\rdata: [{\"delta\":{\"content\":\"pe.\"}}]}\r\rdata: [DONE]\r\r",
	"CRLF within an event":   "data: {\"choices\":\r\ndata: [{\"delta\":{\"content\":\"Ripe.\"}}]}\r\n\r\ndata: [DONE]\r\n\r\n",
	"no blank lines":         "data: " + delta(`"content":"Ri"`) + "\ndata: " + delta(`"content":"pe."`) + "\ndata: [DONE]",
	"an event on two lines":  "\uFEFFdata: {\"choices\":\ndata: [{\"delta\":{\"content\":\"Ripe.\"}}]}\n\ndata: [DONE]\n\n",
	"no choice or no delta":  events(`{"model":"","choices":[],"error":null}`, `{"choices":[{"delta":null}]}`, delta(`"content":"Ripe."`), "[DONE]"),
	"an early finish reason": events(finish("length"), delta(`"content":"Ri"`), finish("stop"), delta(`"content":"pe."`), "[DONE]"),
	"only a finish reason":   events(delta(`"content":"Ripe."`), finish("stop")),
	"null and parts": events(delta(`"content":null`),
		delta(`"content":[{"type":"thinking","text":"Hm."},{"type":"text","text":"Ri"},{"type":"text","text":"pe."}]`), "[DONE]"),
	"reasoning":              events(delta(`"reasoning":"Hm.","reasoning_content":"Hm."`), delta(`"content":"Ripe."`), "[DONE]"),
	"text after the end":     events(delta(`"content":"Ripe."`), "[DONE]", delta(`"content":"Rotten."`)),
	"JSON after blank lines": "\n \r\n" + `{"choices":[{"message":{"content":"Ripe.","tool_calls":null}}]}`,
}

func TestTextIsReadHoweverItIsFramed(t *testing.T) {
	for name, body := range textCases {
		t.Run(name, func(t *testing.T) {
			got := serve(t, raw(body)).ask().ok(t)
			shown := strings.Join(got.shown, "")
			if got.Text != "Ripe." || shown != "Ripe." && strings.Contains(body, "data:") || got.warnings != nil {
				t.Errorf("text %q, shown %q, warnings %q", got.Text, got.shown, got.warnings)
			}
		})
	}
}

var callCases = []struct {
	name   string
	pieces []string
	want   string
}{
	{"interleaved by index", []string{
		`{"index":0,"id":"a","function":{"name":"weigh","arguments":""}}`, `{"index":1,"id":"b","function":{"name":"pick","arguments":"{"}}`,
		`{"index":0,"function":{"arguments":"{\"row\":2}"}}`, `{"index":1,"function":{"arguments":"}"}}`,
	}, `a:weigh({"row":2}) b:pick({})`},
	{"no index", []string{
		`{"id":"a","function":{"name":"weigh","arguments":"{\"row\""}}`, `{"function":{"arguments":":2}"}}`, `{"id":"b","function":{"name":"pick"}}`,
	}, `a:weigh({"row":2}) b:pick()`},
	{"index always 0", []string{
		`{"index":0,"id":"a","function":{"name":"weigh","arguments":"{}"}}`, `{"index":0,"id":"b","function":{"name":"weigh","arguments":"{"}}`,
		`{"index":0,"function":{"arguments":"}"}}`,
	}, `a:weigh({}) b:weigh({})`},
	{"no ids", []string{
		`{"id":"","function":{"name":"weigh","arguments":"{\"row\":1}"}}`, `{"function":{"name":"weigh","arguments":""}}`,
		`{"function":{"arguments":"{\"row\":2}"}}`, `{"function":{"name":"pick"}}`, `{"function":{"name":"prune"}}`,
	}, `:weigh({"row":1}) :weigh({"row":2}) :pick() :prune()`},
	{"a reused id", []string{
		`{"index":0,"id":"a","function":{"name":"weigh","arguments":"{}"}}`, `{"index":1,"id":"a","function":{"name":"weigh","arguments":"{}"}}`,
		`{"index":1,"id":"a","function":{"name":"weigh","arguments":"{\"row\":2}"}}`,
	}, `a:weigh({}) a:weigh({}) a:weigh({"row":2})`},
	{"name and id repeated, then blank", []string{
		`{"index":0,"id":"a","function":{"name":"weigh","arguments":"{\"at\":"}}`, `{"index":0,"id":"a","function":{"name":"weigh","arguments":"{}"}}`,
		`{"index":0,"id":"","function":{"name":"","arguments":"}"}}`, `{"index":0,"id":null,"function":{"name":null,"arguments":null}}`,
		`{"index":0,"function":{"name":"weigh","arguments":""}}`,
	}, `a:weigh({"at":{}})`},
	{"the whole call once more", []string{
		`{"index":0,"id":"a","function":{"name":"pick","arguments":"{\"row\""}}`, `{"index":0,"function":{"arguments":":2}"}}`,
		`{"index":0,"id":"a","function":{"name":"pick","arguments":"{\"row\":2}"}}`,
	}, `a:pick({"row":2})`},
	{"a late name, and an empty piece", []string{`{"index":0,"id":"a"}`, `{"index":0,"function":{"name":"pick"}}`, `{"index":1}`}, `a:pick()`},
	{"arguments as an object", []string{`{"id":"a","function":{"name":"weigh","arguments":{"crate":9007199254740993}}}`}, `a:weigh({"crate":9007199254740993})`},
	{"arguments cut", []string{`{"id":"a","function":{"name":"weigh","arguments":"{\"row\":"}}`}, `a:weigh({"row":)`},
}

func callStream(pieces []string) string {
	var data []string
	for _, p := range pieces {
		data = append(data, piece(p))
	}
	return events(append(data, finish("stop"), "[DONE]")...)
}

func TestCallsArePutTogether(t *testing.T) {
	for _, c := range callCases {
		t.Run(c.name, func(t *testing.T) {
			if got := serve(t, raw(callStream(c.pieces))).ask().ok(t).calls(); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestEachCallOfAPlainAnswerStandsAlone(t *testing.T) {
	const call = `{"id":"a","function":{"name":"pick","arguments":""}}`
	got := serve(t, raw(`{"choices":[{"message":{"content":null,"tool_calls":[`+call+`,`+call+`]}}]}`)).ask().ok(t)
	if got.calls() != "a:pick() a:pick()" {
		t.Error(got.calls())
	}
}

func TestAHugeLineIsRead(t *testing.T) {
	args := `{"text":"` + strings.Repeat("p", 2<<20) + `"}`
	got := serve(t, streams(piece(`{"id":"a","function":{"name":"log","arguments":`+args+`}}`))).ask().ok(t)
	if string(got.ToolCalls[0].Args) != args {
		t.Errorf("got %d bytes of arguments, want %d", len(got.ToolCalls[0].Args), len(args))
	}
}

func TestEndlessResponsesAreRefused(t *testing.T) {
	filler := strings.Repeat("p", 1<<20)
	for name, c := range map[string]struct{ start, repeated, want string }{
		"line":   {"data: ", filler, "32 MiB"},
		"JSON":   {"{", filler, "32 MiB"},
		"stream": {"", ": " + filler + "\n", "128 MiB"},
		"calls":  {"", events(piece(`{"function":{"name":"pick","arguments":"{}"}}`)), "1,000 tool calls"},
	} {
		t.Run(name, func(t *testing.T) {
			repeated := []byte(c.repeated)
			s := serve(t, func(w http.ResponseWriter, _ *http.Request) {
				for _, err := io.WriteString(w, c.start); err == nil; {
					_, err = w.Write(repeated)
				}
			})
			s.ask().wantError(t, c.want)
			s.wantRequests(1)
		})
	}
}

func TestModelIDIsTheLastReportedOrTheRequested(t *testing.T) {
	s := serve(t, streams(`{"model":"pip-1"}`, `{"model":"pip-2"}`, `{"model":""}`, finish("stop")), ripe)
	if first, second := s.ask().ok(t).Model, s.ask().ok(t).Model; first != "pip-2" || second != "pip" {
		t.Errorf("got %q and %q", first, second)
	}
}

func TestUsage(t *testing.T) {
	const base = `"prompt_tokens":900,"completion_tokens":30`
	counts := func(output, read, write int64) *model.Usage {
		return &model.Usage{InputTokens: 900, OutputTokens: output, CacheReadTokens: read, CacheCreationTokens: write}
	}
	for name, c := range map[string]struct {
		chunks []string
		want   *model.Usage
	}{
		"OpenAI":   {[]string{`{"usage":{` + base + `,"prompt_tokens_details":{"cached_tokens":500,"cache_write_tokens":70}}}`}, counts(30, 500, 70)},
		"DeepSeek": {[]string{`{"usage":{` + base + `,"prompt_cache_hit_tokens":500,"prompt_cache_miss_tokens":400}}`}, counts(30, 500, 0)},
		"LiteLLM": {[]string{`{"usage":{` + base + `,"prompt_tokens_details":null,"cache_read_input_tokens":500,"cache_creation_input_tokens":70.0}}`},
			counts(30, 500, 70)},
		"llama.cpp":     {[]string{`{"usage":{` + base + `},"timings":{"cache_n":500,"prompt_n":400}}`}, counts(30, 500, 0)},
		"Kimi":          {[]string{`{"choices":[{"usage":{` + base + `,"cached_tokens":500}}]}`}, counts(30, 500, 0)},
		"Groq":          {[]string{`{"x_groq":{"usage":{` + base + `}}}`}, counts(30, 0, 0)},
		"running total": {[]string{`{"usage":{` + base + `}}`, `{"usage":{` + base + `,"total_tokens":1000}}`, `{"usage":null}`}, counts(100, 0, 0)},
		"negative":      {[]string{`{"usage":{"prompt_tokens":900,"completion_tokens":-5}}`}, counts(0, 0, 0)},
		"zeros":         {[]string{`{"usage":{"prompt_tokens":0,"completion_tokens":0}}`}, nil},
		"none":          {nil, nil},
	} {
		got := serve(t, streams(append([]string{finish("stop")}, c.chunks...)...)).ask().ok(t)
		if !reflect.DeepEqual(got.Usage, c.want) {
			t.Errorf("%s: got %+v, want %+v", name, got.Usage, c.want)
		}
	}
}

func TestAShortenedPromptIsWarnedOfOnce(t *testing.T) {
	counted := streams(finish("stop"), `{"usage":{"prompt_tokens":100,"completion_tokens":1}}`)
	s := serve(t, counted, counted, counted)
	for i, c := range []struct{ bytes, warnings int }{{1000, 0}, {1001, 1}, {5000, 0}} {
		if got := s.ask(user(strings.Repeat("p", c.bytes))).ok(t); len(got.warnings) != c.warnings {
			t.Errorf("call %d warned %q", i, got.warnings)
		}
	}
}

// FuzzReadAnswer checks that any body gives a failure or an answer, the same
// however it is split, and that the answer can be sent back.
func FuzzReadAnswer(f *testing.F) {
	for _, body := range textCases {
		f.Add(body)
	}
	for _, c := range callCases {
		f.Add(callStream(c.pieces))
	}
	for _, body := range passingBodies {
		f.Add(body)
	}
	f.Add(events(append(reasonedChunks, "[DONE]")...))
	f.Add(events(responsesEvents...))
	client, _ := New(transport.Endpoint{BaseURL: "http://unused.invalid"})
	m := client.Model("pip", transport.Options{}).(*remote)

	f.Fuzz(func(t *testing.T, body string) {
		for form, adapted := range map[form]quirks{chatForm: 0, responsesForm: responsesOnly} {
			read := func(body io.Reader) (got *answer, failed error) {
				// The call is made only to get a Watcher, so it always succeeds.
				if err := client.transport.Do(t.Context(), transport.Call{Progress: model.Quiet{}, Send: func(_ context.Context, watch *transport.Watcher) (*model.Usage, error) {
					got, failed = readAnswer(bufio.NewReaderSize(body, 16), form.newReader(watch))
					return nil, nil
				}}); err != nil {
					t.Fatal(err)
				}
				return got, failed
			}
			got, err := read(strings.NewReader(body))
			if again, _ := read(iotest.OneByteReader(strings.NewReader(body))); !reflect.DeepEqual(got, again) {
				t.Fatalf("read whole: %+v\nread by the byte: %+v", got, again)
			}
			if err != nil {
				if _, classified := errors.AsType[*transport.Failure](err); !classified {
					t.Fatal(err)
				}
				continue
			}
			request := &model.Request{Progress: model.Quiet{}}
			request.Messages = []*model.Message{(&outcome{Response: m.response(got, request)}).message(), user("Go on.")}
			if sent, _ := io.ReadAll(m.encode(request, adapted).Reader()); !json.Valid(sent) {
				t.Fatalf("the next request is not JSON: %s", sent)
			}
		}
	})
}
