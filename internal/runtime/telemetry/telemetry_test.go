package telemetry

import (
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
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
	tracer, start := p.Tracer("archmax", trace.WithInstrumentationVersion("7")), time.Unix(1_800_000_000, 1)
	ctx, parent := tracer.Start(context.Background(), "invoke_agent orchard", trace.WithTimestamp(start))
	_, child := tracer.Start(ctx, "chat pip", trace.WithTimestamp(start), trace.WithSpanKind(trace.SpanKindClient),
		trace.WithLinks(trace.Link{SpanContext: parent.SpanContext()}),
		trace.WithAttributes(attribute.String("s", "<ripe>"), attribute.Int64("i", 1<<53+1), attribute.Float64("f", 0.25),
			attribute.Bool("b", false), attribute.StringSlice("l", []string{"stop"}), attribute.Float64("n", math.NaN())))
	child.AddEvent("retry", trace.WithTimestamp(start))
	child.SetStatus(codes.Error, "turn-error")
	child.End(trace.WithTimestamp(start.Add(time.Second)))
	parent.SetStatus(codes.Ok, "")
	parent.End(trace.WithTimestamp(start.Add(2 * time.Second)))
	p.Close()

	want, err := value.Object(fmt.Appendf(nil, `{"resourceSpans":[{
		"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"archmax"}}]},
		"scopeSpans":[{"scope":{"name":"archmax","version":"7"},"spans":[
			{"traceId":"%[1]s","spanId":"%[3]s","parentSpanId":"%[2]s","name":"chat pip","kind":3,
			 "startTimeUnixNano":"1800000000000000001","endTimeUnixNano":"1800000001000000001","status":{"code":2,"message":"turn-error"},
			 "attributes":[{"key":"s","value":{"stringValue":"<ripe>"}},{"key":"i","value":{"intValue":"9007199254740993"}},
				{"key":"f","value":{"doubleValue":0.25}},{"key":"b","value":{"boolValue":false}},
				{"key":"l","value":{"arrayValue":{"values":[{"stringValue":"stop"}]}}},{"key":"n","value":{"stringValue":"NaN"}}],
			 "events":[{"name":"retry","timeUnixNano":"1800000000000000001","attributes":[]}],
			 "links":[{"traceId":"%[1]s","spanId":"%[2]s","attributes":[]}]},
			{"traceId":"%[1]s","spanId":"%[2]s","name":"invoke_agent orchard","kind":1,
			 "startTimeUnixNano":"1800000000000000001","endTimeUnixNano":"1800000002000000001","status":{"code":1,"message":""},
			 "attributes":[],"events":[],"links":[]}]}]}]}`,
		parent.SpanContext().TraceID(), parent.SpanContext().SpanID(), child.SpanContext().SpanID()))
	if err != nil || len(c.bodies) != 1 || c.bodies[0] != string(value.JSON(want)) {
		t.Fatalf("%v\n got %s\nwant %s", err, c.bodies, value.JSON(want))
	}
	if r := c.requests[0]; r.URL.Path != "/v1/traces" || r.Header.Get("Content-Type") != "application/json" || c.reported != nil {
		t.Errorf("sent to %s as %s, and reported %q", r.URL, r.Header.Get("Content-Type"), c.reported)
	}
}

func TestTheStandardVariables(t *testing.T) {
	for want, variables := range map[string][]string{
		"/otel/v1/traces Basic a+b== archmax": {endpoint + "/otel/", "OTEL_EXPORTER_OTLP_HEADERS= authorization = Basic%20a+b== ,x=y,"},
		"/spans own archmax": {endpoint, "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=URL/spans",
			"OTEL_EXPORTER_OTLP_HEADERS=Authorization=shared", "OTEL_EXPORTER_OTLP_TRACES_HEADERS=Authorization=own"},
		"/v1/traces  desk": {endpoint, "OTEL_RESOURCE_ATTRIBUTES=service.name=desk", "OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf"},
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
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func TestACollectorThatFails(t *testing.T) {
	hangsUp := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	mute := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	busy := answer(503, "")
	for name, test := range map[string]struct {
		replies  []http.HandlerFunc
		requests int
		want     string
	}{
		"for a moment":   {[]http.HandlerFunc{hangsUp, answer(429, "")}, 3, ""},
		"for long":       {[]http.HandlerFunc{busy, busy, busy}, 3, "status 503"},
		"by hanging up":  {[]http.HandlerFunc{hangsUp, hangsUp, hangsUp}, 3, "EOF"},
		"for good":       {[]http.HandlerFunc{answer(401, "bad key hunter2")}, 1, "status 401"},
		"by redirecting": {[]http.HandlerFunc{answer(307, "")}, 1, "status 307"},
		"in part":        {[]http.HandlerFunc{answer(200, `{"partialSuccess":{"rejectedSpans":"1"}}`)}, 1, "rejected 1"},
		"by silence":     {[]http.HandlerFunc{mute}, 1, "did not answer in time"},
	} {
		c := collect(t, test.replies...)
		c.exportOne(t, endpoint+"?key=hunter2", "OTEL_EXPORTER_OTLP_TIMEOUT=3600000")
		c.mu.Lock()
		got := strings.Join(c.reported, "\n")
		if len(c.requests) != test.requests || !strings.Contains(got, test.want) || (got == "") != (test.want == "") || strings.Contains(got, "hunter2") {
			t.Errorf("%s: %d requests, reported %q", name, len(c.requests), got)
		}
		c.mu.Unlock()
	}
}

func TestAWaitIsStatedInSecondsOrAsADate(t *testing.T) {
	for _, stated := range []string{"3600", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)} {
		c := collect(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", stated)
			w.WriteHeader(http.StatusTooManyRequests)
		})
		address, _ := url.Parse(c.url)
		retry, wait, _ := (&exporter{address: address, header: http.Header{}}).post(t.Context(), nil)
		if !retry || wait.Round(10*time.Minute) != time.Hour {
			t.Errorf("%s: retry is %t, after %s", stated, retry, wait)
		}
	}
}
