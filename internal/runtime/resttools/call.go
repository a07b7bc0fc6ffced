package resttools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/archmax/archmax/internal/base/retryafter"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/toolhttp"
)

// A call waits out a rate limit itself if that is short. A longer one is an outage, for which the session is set aside.
const (
	longestWait = 30 * time.Second
	maxWaits    = 3
	defaultWait = time.Second
)

func (e *endpoint) call(ctx context.Context, call engine.ToolCall) (string, error) {
	r, err := e.request(call)
	if err != nil {
		return "", fmt.Errorf("the call was not sent: %w", err)
	}
	for waits := 0; ; waits++ {
		got, delivered, err := e.send(ctx, r)
		switch {
		case ctx.Err() != nil:
			return "", ctx.Err()
		case err != nil:
			return "", e.noAnswer(err, delivered)
		case got.status != http.StatusTooManyRequests:
			model.OutageTrackerOf(ctx).Answered(e.api.service())
			return e.judge(got, call)
		}
		wait, stated := retryafter.Of(got.header, time.Now())
		if !stated {
			wait = defaultWait << waits
		}
		// A call that timed out while it waited would count as one whose effect is unknown.
		deadline, isTimed := ctx.Deadline()
		if waits == maxWaits || wait > longestWait || isTimed && time.Until(deadline) < 2*wait {
			return "", &model.Outage{Service: e.api.service(), Err: e.statusError(got), RetryAfter: wait}
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
}

// send reports whether the service may have received the request.
func (e *endpoint) send(ctx context.Context, r request) (_ answer, delivered bool, _ error) {
	var connected atomic.Bool
	via := e.api.authorizer(e.Credential)
	if e.OnlyReads() && !e.readOnly {
		via.Via = sentOnce{via.Via}
	}
	via.Via = traced{via.Via, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}}
	client := &http.Client{Transport: via, CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		if toolhttp.CheckRedirect(next, earlier) != nil {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	sent, err := r.with(ctx)
	if err != nil {
		return answer{}, false, err
	}
	response, err := client.Do(sent)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return answer{}, connected.Load() && !toolhttp.LacksToken(err), failed.Err // without the URL, which may hold the credential
	}
	defer response.Body.Close()
	return readAnswer(response), true, nil
}

// sentOnce is for a GET that acts. When a connection breaks, net/http sends a GET again by itself, unless that has a body
// which it cannot get again. It finds that this body is empty, and sends none.
type sentOnce struct{ via http.RoundTripper }

func (s sentOnce) RoundTrip(r *http.Request) (*http.Response, error) {
	once := *r
	once.Body, once.GetBody = io.NopCloser(strings.NewReader("")), nil
	return s.via.RoundTrip(&once)
}

// traced is below the authorizer, so that it does not see a request for a token.
type traced struct {
	via   http.RoundTripper
	trace *httptrace.ClientTrace
}

func (t traced) RoundTrip(r *http.Request) (*http.Response, error) {
	return t.via.RoundTrip(r.WithContext(httptrace.WithClientTrace(r.Context(), t.trace)))
}

// noAnswer sorts a request that got no status. After an outage the call is sent again.
func (e *endpoint) noAnswer(err error, delivered bool) error {
	if _, isOutage := errors.AsType[*model.Outage](err); isOutage && !delivered {
		return err // the credential's source has to wait
	}
	why := e.api.secrets.Shown(err.Error())
	failed := fmt.Errorf("the call to %s failed: %s", e.api.service(), why)
	switch {
	case delivered:
		return toolhttp.Unanswered(e.api.service(), why, e.readOnly)
	case errors.Is(err, fs.ErrPermission): // the address is forbidden, so waiting would not help
		return failed
	}
	return &model.Outage{Service: e.api.service(), Err: failed}
}

func (e *endpoint) judge(got answer, call engine.ToolCall) (string, error) {
	switch {
	case got.status/100 == 2:
		return e.result(got, call)
	case e.readOnly:
	case got.status/100 == 5 && got.status != http.StatusNotImplemented, call.Repeated && got.status == http.StatusConflict,
		got.status == http.StatusFound, got.status == http.StatusSeeOther:
		// A server can fail after it has acted, and a gateway can give up on one that goes on. A 409 says that the first attempt still runs.
		// A 302 or a 303 often leads to what the call has made, but can also lead to a page for signing in.
		unknown := fmt.Errorf("%w. The call may have been carried out, so %w", e.statusError(got), engine.ErrUnknownEffect)
		if got.status > http.StatusInternalServerError || got.status == http.StatusConflict {
			wait, _ := retryafter.Of(got.header, time.Now())
			return "", &model.Outage{Service: e.api.service(), Err: unknown, RetryAfter: wait}
		}
		return "", unknown
	}
	return "", e.statusError(got)
}
