package telemetry

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/config"
)

// A collector answers with its replies in order, and then with success.
type collector struct {
	url string

	mu       sync.Mutex
	requests []*http.Request
	bodies   []string
	reported []string
}

func collect(t *testing.T, replies ...http.HandlerFunc) *collector {
	c := &collector{}
	listening := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		c.mu.Lock()
		count := len(c.requests)
		c.requests, c.bodies = append(c.requests, r), append(c.bodies, string(body))
		c.mu.Unlock()
		if count < len(replies) {
			replies[count](w, r)
		}
	}))
	t.Cleanup(listening.Close)
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { c.reported = append(c.reported, err.Error()) }))
	c.url = listening.URL
	return c
}

// open takes variables in which URL stands for the collector's.
func (c *collector) open(t *testing.T, variables ...string) *Provider {
	env, err := config.Load(strings.Split(strings.ReplaceAll(strings.Join(variables, "\n"), "URL", c.url), "\n"), nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	return Open(env)
}

func (c *collector) exportOne(t *testing.T, variables ...string) {
	p := c.open(t, variables...)
	_, span := p.Tracer("archmax").Start(t.Context(), "state pruning")
	span.End()
	p.Close()
}

const endpoint = "OTEL_EXPORTER_OTLP_ENDPOINT=URL"

func TestSpansArriveInOTLPsJSON(t *testing.T) {
	c := collect(t)
	p := c.open(t, endpoint)
	_, span := p.Tracer("archmax").Start(t.Context(), "chat pip", trace.WithAttributes(attribute.Int64("tokens", 1<<53+1)))
	span.End()
	p.Close()

	if len(c.requests) != 1 || c.reported != nil {
		t.Fatalf("%d requests, reported %q", len(c.requests), c.reported)
	}
	if r := c.requests[0]; r.URL.Path != "/v1/traces" || r.Header.Get("Content-Type") != "application/json" {
		t.Errorf("sent to %s as %s", r.URL, r.Header.Get("Content-Type"))
	}
	body, _ := value.Object([]byte(c.bodies[0]))
	for field, want := range map[string]string{
		"name": "chat pip", "traceId": span.SpanContext().TraceID().String(), "attributes.0.value.intValue": "9007199254740993",
	} {
		got, _ := value.Path(strings.Split("resourceSpans.0.scopeSpans.0.spans.0."+field, ".")).In(body)
		if text, _ := got.(string); !strings.EqualFold(text, want) {
			t.Errorf("%s is %v, want %s", field, got, want)
		}
	}
}

func TestKeysInTheAddressReachTheCollector(t *testing.T) {
	c := collect(t)
	c.exportOne(t, "OTEL_EXPORTER_OTLP_ENDPOINT="+strings.Replace(c.url, "//", "//ann:pear@", 1)+"?key=plum")
	if user, password, _ := c.requests[0].BasicAuth(); user != "ann" || password != "pear" || c.requests[0].RequestURI != "/v1/traces?key=plum" {
		t.Errorf("%s:%s at %s", user, password, c.requests[0].RequestURI)
	}
}

func TestOnlyTheGivenVariablesCount(t *testing.T) {
	t.Setenv("OTEL_EXPORTER_OTLP_HEADERS", "Authorization=process")
	t.Setenv("OTEL_EXPORTER_OTLP_COMPRESSION", "gzip")
	c := collect(t)
	c.exportOne(t, endpoint)
	if header := c.requests[0].Header; header.Get("Authorization") != "" || header.Get("Content-Encoding") != "" {
		t.Errorf("the headers are %v", header)
	}
}

func TestSpansAreProtobufIfThatIsAskedFor(t *testing.T) {
	c := collect(t)
	if c.exportOne(t, endpoint, "OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf"); c.requests[0].Header.Get("Content-Type") != "application/x-protobuf" {
		t.Errorf("the headers are %v", c.requests[0].Header)
	}
}

func TestTheStandardVariables(t *testing.T) {
	for want, variables := range map[string][]string{
		"/otel/v1/traces Basic a+b== archmax": {endpoint + "/otel/", "OTEL_EXPORTER_OTLP_HEADERS= authorization = Basic%20a+b== ,x=y,"},
		"/spans own archmax": {endpoint, "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=URL/spans",
			"OTEL_EXPORTER_OTLP_HEADERS=Authorization=shared", "OTEL_EXPORTER_OTLP_TRACES_HEADERS=Authorization=own"},
		"/v1/traces  desk": {endpoint, "OTEL_RESOURCE_ATTRIBUTES=service.name=desk", "OTEL_EXPORTER_OTLP_PROTOCOL=http/json"},
		"/v1/traces  shop": {endpoint, "OTEL_RESOURCE_ATTRIBUTES=service.name=desk", "OTEL_SERVICE_NAME=shop"},
	} {
		c := collect(t)
		c.exportOne(t, variables...)
		body, _ := value.Object([]byte(c.bodies[0]))
		service, _ := value.Path(strings.Split("resourceSpans.0.resource.attributes.0.value.stringValue", ".")).In(body)
		if got := fmt.Sprint(c.requests[0].URL, " ", c.requests[0].Header.Get("Authorization"), " ", service); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestWhatLeavesTracingOff(t *testing.T) {
	for variables, want := range map[string]string{
		"OTEL_SERVICE_NAME=desk":                                   "",
		endpoint + "\nOTEL_SDK_DISABLED=TRUE":                      "",
		endpoint + "\nOTEL_TRACES_EXPORTER=none":                   "",
		endpoint + "\nOTEL_EXPORTER_OTLP_PROTOCOL=grpc":            "OTEL_EXPORTER_OTLP_PROTOCOL is grpc",
		"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=hunter2":               "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT must be",
		endpoint + "\nOTEL_EXPORTER_OTLP_HEADERS=Key: hunter2==":   "OTEL_EXPORTER_OTLP_HEADERS must be",
		endpoint + "\nOTEL_EXPORTER_OTLP_HEADERS=Key=hunter2%":     "OTEL_EXPORTER_OTLP_HEADERS must be",
		endpoint + "\nOTEL_EXPORTER_OTLP_TIMEOUT=5s":               "milliseconds",
		endpoint + "\nOTEL_RESOURCE_ATTRIBUTES=team=pears,hunter2": "OTEL_RESOURCE_ATTRIBUTES must be",
	} {
		c := collect(t)
		p := c.open(t, variables)
		if got := strings.Join(c.reported, "\n"); p != nil || !strings.Contains(got, want) || (got == "") != (want == "") || strings.Contains(got, "hunter2") {
			t.Errorf("%q: provider %v, reported %q", variables, p, got)
		}
	}
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/elsewhere")
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func TestACollectorThatFails(t *testing.T) {
	hangsUp := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	mute := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	always := func(reply http.HandlerFunc) []http.HandlerFunc { return slices.Repeat([]http.HandlerFunc{reply}, 100) }
	for name, test := range map[string]struct {
		replies []http.HandlerFunc
		retried bool
		want    string
	}{
		"for a moment":   {[]http.HandlerFunc{hangsUp, answer(429, "")}, true, ""},
		"for long":       {always(answer(503, "hunter2")), true, "status 503"},
		"by hanging up":  {always(hangsUp), true, "EOF"},
		"for good":       {[]http.HandlerFunc{answer(401, "bad key hunter2")}, false, "status 401"},
		"by redirecting": {[]http.HandlerFunc{answer(307, "")}, false, "status 307"},
		"in part":        {[]http.HandlerFunc{answer(200, `{"partialSuccess":{"rejectedSpans":"1"}}`)}, false, "1 spans rejected"},
		"by silence":     {[]http.HandlerFunc{mute}, false, "did not answer in time"},
	} {
		c := collect(t, test.replies...)
		c.exportOne(t, endpoint+"/hunter2?key=hunter2", "OTEL_EXPORTER_OTLP_TIMEOUT=3600000")
		c.mu.Lock()
		got := strings.Join(c.reported, "\n")
		if (len(c.requests) > 1) != test.retried || !strings.Contains(got, test.want) || (got == "") != (test.want == "") || strings.Contains(got, "hunter2") {
			t.Errorf("%s: %d requests, reported %q", name, len(c.requests), got)
		}
		c.mu.Unlock()
	}
}
