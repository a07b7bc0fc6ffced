package transport

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"io/fs"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"
)

const (
	// drainLimit is how long the end of a body may take once the answer is
	// complete. Only a body read to its end leaves the connection reusable.
	drainLimit = 50 * time.Millisecond

	// readBytes is about one event of a stream. The connection has a larger buffer of its own.
	readBytes = 1 << 10

	maxResponseBytes = 128 << 20
	// maxErrorBytes is how much of a body is kept to explain a failure.
	maxErrorBytes = 64 << 10
)

var sharedTransport = sync.OnceValue(func() *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		ForceAttemptHTTP2:   true,
		TLSHandshakeTimeout: 10 * time.Second,
		IdleConnTimeout:     90 * time.Second,
		MaxIdleConnsPerHost: 1024, // one for each running session
		// Without pings, every retry would reuse a connection that died silently.
		HTTP2: &http.HTTP2Config{SendPingTimeout: time.Minute},
	}
})

// refuseRedirect is needed because following one would turn the POST into a GET, or take the conversation to another host.
func refuseRedirect(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// A Request is a POST of JSON.
type Request struct {
	URL string
	// Header holds the provider's own headers, such as the one for the key.
	Header http.Header
	// Body opens the JSON, which has Size bytes. It may be called more than once.
	Body func() io.ReadCloser
	Size int64
}

// Post sends a request from within [Call.Send], and passes the body of a successful response to read.
func (c *Client) Post(ctx context.Context, request Request, watch *Watcher, read func(body *bufio.Reader) error) error {
	response, err := c.post(ctx, request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return Refusal(response)
	}
	watch.header = response.Header
	if err := read(bufio.NewReaderSize(http.MaxBytesReader(nil, response.Body, maxResponseBytes), readBytes)); err != nil {
		return asFailure(ctx, err).withStatedWait(response.Header)
	}
	watch.stall.Reset(drainLimit)
	_, _ = io.Copy(io.Discard, response.Body) // the answer stands whatever follows it
	return nil
}

func (c *Client) post(ctx context.Context, r Request) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.URL, r.Body())
	if err != nil {
		return nil, err
	}
	request.ContentLength = r.Size
	request.GetBody = func() (io.ReadCloser, error) { return r.Body(), nil }
	request.Header = http.Header{
		"Content-Type": {"application/json"},
		"User-Agent":   {"archmax"},
		// Not sent. It lets net/http resend at once on finding an idle connection closed.
		"Idempotency-Key": nil,
	}
	maps.Copy(request.Header, r.Header)
	return c.HTTP.Do(request)
}

// Refusal reads a response whose status is not a success.
func Refusal(response *http.Response) *Failure {
	failed := readRefusal(response)
	failed.rejected = true
	return failed.withStatedWait(response.Header)
}

func readRefusal(response *http.Response) *Failure {
	if target, err := response.Location(); err == nil && response.StatusCode/100 == 3 {
		moved := url.URL{Scheme: target.Scheme, Host: target.Host, Path: target.Path}
		return &Failure{status: response.StatusCode, Message: "the endpoint redirects to " + moved.String() + ": correct the base URL"}
	}
	text, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes)) // the status tells enough without it
	failed := ParseFailure(response.StatusCode, text)
	if told, err := strconv.ParseBool(response.Header.Get("X-Should-Retry")); err == nil {
		failed.Temporary = told // as in OpenAI's own clients, it outranks the status
	}
	return failed
}

// asFailure treats an error that is not yet a Failure as one of the connection.
func asFailure(ctx context.Context, err error) *Failure {
	if failed, ok := errors.AsType[*Failure](err); ok {
		return failed
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return &Failure{Message: "the response is larger than the limit of 128 MiB"}
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err // the URL may hold credentials
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	permanent := untrusted || errors.Is(err, http.ErrSchemeMismatch) || errors.Is(err, fs.ErrPermission)
	dial, _ := errors.AsType[*net.OpError](err)
	return &Failure{Message: err.Error(), Temporary: !permanent, untrusted: untrusted, rejected: permanent || dial != nil && dial.Op == "dial"}
}
