package telemetry

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdk "go.opentelemetry.io/otel/sdk/trace"
)

// retries are few and quick, because a command waits for them before it exits.
var retries = otlptracehttp.RetryConfig{Enabled: true, InitialInterval: 100 * time.Millisecond, MaxInterval: 400 * time.Millisecond, MaxElapsedTime: time.Second}

// A destination is where a signal goes, as the OTEL_EXPORTER_OTLP_* variables describe it.
type destination struct {
	address *url.URL
	headers map[string]string
	// timeout limits one batch, with all of its attempts.
	timeout time.Duration
	// protobuf asks for spans in that encoding, in place of JSON.
	protobuf bool
}

func (d destination) origin() string { return d.address.Scheme + "://" + d.address.Host }

func (d destination) client() *http.Client {
	return &http.Client{
		Transport: secretKeeper{d.address},
		// Following a redirect would take the headers, which hold keys, to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// An exporter is OpenTelemetry's OTLP exporter with a limit on how long it may take.
type exporter struct {
	sdk.SpanExporter
	destination
	// abandoned is cancelled when Close has waited long enough.
	abandoned context.Context
}

// newExporter sets every option, because the library would otherwise read the
// process's environment, which lacks .env and may not be the one that the host chose.
func newExporter(abandoned context.Context, to destination) (*exporter, error) {
	encoding := otlptracehttp.EncodingJSON
	if to.protobuf {
		encoding = otlptracehttp.EncodingProtobuf
	}
	otlp, err := otlptracehttp.New(abandoned,
		otlptracehttp.WithEndpointURL(to.origin()),
		otlptracehttp.WithHeaders(to.headers),
		otlptracehttp.WithEncoding(encoding),
		otlptracehttp.WithCompression(otlptracehttp.NoCompression),
		otlptracehttp.WithTLSClientConfig(nil),
		otlptracehttp.WithRetry(retries),
		otlptracehttp.WithHTTPClient(to.client()),
	)
	return &exporter{otlp, to, abandoned}, err
}

func (e *exporter) ExportSpans(ctx context.Context, spans []sdk.ReadOnlySpan) error {
	ctx, cancel := context.WithTimeout(ctx, e.timeout)
	defer cancel()
	defer context.AfterFunc(e.abandoned, cancel)()
	err := e.SpanExporter.ExportSpans(ctx, spans)
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		err = errors.New("the collector did not answer in time")
	}
	return fmt.Errorf("archmax could not export spans to %s: %w", e.address.Host, err)
}

// A secretKeeper keeps keys out of the library's errors, which quote the address and the
// collector's answer. The library knows only the host, and sees only the status of a refusal.
type secretKeeper struct{ address *url.URL }

func (s secretKeeper) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.URL = s.address
	if user := s.address.User; user != nil && request.Header.Get("Authorization") == "" {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err == nil && response.StatusCode/100 != 2 {
		_ = response.Body.Close()
		response.Body = io.NopCloser(strings.NewReader(fmt.Sprintf("status %d", response.StatusCode)))
	}
	return response, err
}
