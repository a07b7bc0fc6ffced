package openai

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/archmax/archmax/internal/runtime/model"
)

const (
	stallLimit = 10 * time.Minute
	// drainLimit is how long the end of a body may take once the answer is
	// complete. Only a body read to its end leaves the connection reusable.
	drainLimit = 50 * time.Millisecond

	maxResponseBytes = 128 << 20
	maxErrorBytes    = 64 << 10
)

var errStalled = errors.New("no data came from the model for 10 minutes")

// A watcher follows an answer as it arrives.
type watcher struct {
	progress model.Progress
	stall    *time.Timer
	shown    bool
	// produced is set once the model has written or thought anything, and outputBytes counts that.
	produced    bool
	outputBytes int64
}

// alive notes data from the model, which a keep-alive is not.
func (w *watcher) alive() { w.stall.Reset(stallLimit) }

// output notes a piece of the model's text, reasoning or tool calls.
func (w *watcher) output(size int) {
	w.produced = true
	w.outputBytes += int64(size)
}

func (w *watcher) text(piece string) {
	if piece != "" {
		w.shown = true
		w.progress.Text(piece)
	}
}

// attempt sends the body once. If that fails, it withdraws the text it showed.
func (m *remote) attempt(caller context.Context, body *body, progress model.Progress) (*answer, Consumed, *failure) {
	ctx, cancel := context.WithCancelCause(caller)
	defer cancel(nil)
	watch := &watcher{progress: progress, stall: time.AfterFunc(stallLimit, func() { cancel(errStalled) })}
	defer watch.stall.Stop()

	result, failed := m.client.exchange(ctx, body, watch)
	if failed == nil {
		return result, Consumed{Billable: true, Usage: result.Usage}, nil
	}
	if watch.shown {
		progress.Discard()
	}
	if failed.finished != nil {
		return nil, Consumed{Billable: true, Usage: failed.finished.Usage}, failed
	}
	// When it is the caller who hangs up, a healthy model has most likely read the request.
	abandoned := caller.Err() != nil && !failed.unserved
	return nil, Consumed{Billable: watch.produced || abandoned, BrokeOff: true, OutputBytes: watch.outputBytes}, failed
}

func (c *Client) exchange(ctx context.Context, body *body, watch *watcher) (*answer, *failure) {
	response, err := c.post(ctx, body)
	if err != nil {
		return nil, connectionFailure(ctx, err)
	}
	defer response.Body.Close()

	var result *answer
	if response.StatusCode/100 == 2 {
		limited := bufio.NewReader(http.MaxBytesReader(nil, response.Body, maxResponseBytes))
		result, err = readAnswer(limited, body.form.newReader(watch))
	} else {
		err = refusal(response)
	}
	if err != nil {
		failed, ok := errors.AsType[*failure](err)
		if !ok {
			failed = connectionFailure(ctx, err)
		}
		failed.unserved = response.StatusCode/100 != 2
		if wait := statedWait(response.Header); wait != nil {
			failed.wait = wait
		}
		return nil, failed
	}
	watch.stall.Reset(drainLimit)
	_, _ = io.Copy(io.Discard, response.Body) // the answer stands whatever follows it
	return result, nil
}

func (c *Client) post(ctx context.Context, body *body) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, body.url, body.reader())
	if err != nil {
		return nil, err
	}
	request.ContentLength = body.size
	request.GetBody = func() (io.ReadCloser, error) { return body.reader(), nil }
	request.Header = http.Header{
		"Content-Type": {"application/json"},
		"User-Agent":   {"archmax"},
		// Not sent. It lets net/http resend at once on finding an idle connection closed.
		"Idempotency-Key": nil,
	}
	if c.key != "" {
		request.Header.Set("Authorization", "Bearer "+c.key)
	}
	return c.http.Do(request)
}

// refusal reads a response whose status is not a success.
func refusal(response *http.Response) *failure {
	if target, err := response.Location(); err == nil && response.StatusCode/100 == 3 {
		moved := url.URL{Scheme: target.Scheme, Host: target.Host, Path: target.Path}
		return &failure{status: response.StatusCode, message: "the endpoint redirects to " + moved.String() + ": correct the base URL"}
	}
	text, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes)) // the status tells enough without it
	failed := parseFailure(response.StatusCode, text)
	if told, err := strconv.ParseBool(response.Header.Get("X-Should-Retry")); err == nil {
		failed.passing = told // as in OpenAI's own clients, it outranks the status
	}
	return failed
}

func connectionFailure(ctx context.Context, err error) *failure {
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return &failure{message: "the response is larger than the limit of 128 MiB"}
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err // the URL may hold credentials
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	lasting := untrusted || errors.Is(err, http.ErrSchemeMismatch) || errors.Is(err, fs.ErrPermission)
	dial, _ := errors.AsType[*net.OpError](err)
	return &failure{message: err.Error(), passing: !lasting, untrusted: untrusted, unserved: lasting || dial != nil && dial.Op == "dial"}
}
