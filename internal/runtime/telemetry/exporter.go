package telemetry

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"time"

	sdk "go.opentelemetry.io/otel/sdk/trace"
)

const (
	maxAttempts    = 3
	firstWait      = 100 * time.Millisecond
	maxAnswerBytes = 64 << 10
)

// Following a redirect would take the headers, which hold keys, to another host.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

type exporter struct {
	address *url.URL
	header  http.Header
	// timeout bounds a batch with all of its attempts.
	timeout time.Duration
	// life ends when closing has waited long enough.
	life context.Context
}

// ExportSpans's error quotes neither the address nor the collector, which may echo a key.
func (e *exporter) ExportSpans(ctx context.Context, spans []sdk.ReadOnlySpan) error {
	ctx, cancel := context.WithTimeout(ctx, e.timeout)
	defer cancel()
	defer context.AfterFunc(e.life, cancel)()
	if err := e.deliver(ctx, encode(spans)); err != nil {
		return fmt.Errorf("archmax could not export spans to %s: %w", e.address.Host, err)
	}
	return nil
}

func (e *exporter) Shutdown(context.Context) error { return nil }

func (e *exporter) deliver(ctx context.Context, body []byte) error {
	for attempt := 1; ; attempt++ {
		retry, statedWait, err := e.post(ctx, body)
		if !retry || attempt == maxAttempts {
			return err
		}
		select {
		case <-time.After(max(statedWait, firstWait<<(attempt-1)+rand.N(firstWait/2))):
		case <-ctx.Done():
			return err
		}
	}
}

func (e *exporter) post(ctx context.Context, body []byte) (retry bool, statedWait time.Duration, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.address.String(), bytes.NewReader(body))
	if err != nil {
		return false, 0, err
	}
	request.Header = e.header.Clone()
	response, err := client.Do(request)
	if err != nil {
		if ctx.Err() != nil {
			return false, 0, errors.New("the collector did not answer in time")
		}
		return true, 0, errors.Unwrap(err)
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes)) // the status tells enough without it
	switch status := response.StatusCode; {
	case status/100 == 2:
		return false, 0, rejected(answer)
	case status == http.StatusTooManyRequests, status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout:
		retry = true
	}
	return retry, waitIn(response.Header.Get("Retry-After")), fmt.Errorf("status %d %s", response.StatusCode, http.StatusText(response.StatusCode))
}

func waitIn(retryAfter string) time.Duration {
	if date, err := http.ParseTime(retryAfter); err == nil {
		return time.Until(date)
	}
	seconds, _ := strconv.ParseUint(retryAfter, 10, 16)
	return time.Duration(seconds) * time.Second
}

// rejected finds a partial success, which OTLP says not to send again.
func rejected(answer []byte) error {
	var parsed struct {
		PartialSuccess struct{ RejectedSpans json.Number }
	}
	_ = json.Unmarshal(answer, &parsed) // any other answer is a full success
	if count, _ := parsed.PartialSuccess.RejectedSpans.Int64(); count > 0 {
		return fmt.Errorf("the collector rejected %d of them", count)
	}
	return nil
}
