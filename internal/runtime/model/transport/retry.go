package transport

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/archmax/archmax/internal/runtime/model"
)

const (
	// MaxAttempts is how often a call is tried before it fails.
	MaxAttempts = 5
	longestWait = 2 * time.Minute
)

// A Call is one request to a model, which may take several attempts.
type Call struct {
	// Model is the id that the endpoint is asked for.
	Model    string
	Options  Options
	Progress model.Progress
	// Size gives the bytes of the request that Send would send now.
	Size func() int64
	// Send makes one attempt, keeps the answer, and returns the usage if the endpoint
	// reported it. An error that is no [*Failure] counts as a broken connection.
	Send func(context.Context, *Watcher) (*model.Usage, error)
	// Adapt may be nil. It reports whether it has changed the request in a way that
	// avoids the failure. The new request is sent at once, and counts as the same attempt.
	Adapt func(*Failure) bool
}

// Do sends a call until it succeeds or cannot succeed, and meters each attempt. Its
// error is a [*model.Outage] if the same call may succeed once the endpoint has
// recovered, and wraps [model.ErrContextOverflow] if the request is too long.
func (c *Client) Do(ctx context.Context, call Call) error {
	r := retrier{client: c, service: "model " + call.Model + " at " + c.BaseURL.Host}
	for attempts := 1; ; {
		failed, err := meteredAttempt(ctx, call)
		switch {
		case err != nil:
			return err
		case failed == nil:
			model.OutageTrackerOf(ctx).Answered(r.service)
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case !failed.overflow() && call.Adapt != nil && call.Adapt(failed):
			continue
		case failed.overflow(), failed.TooLarge():
			return fmt.Errorf("%w: %s", model.ErrContextOverflow, r.describe(failed))
		}
		wait, err := r.retryWait(ctx, failed, attempts)
		if err != nil {
			return err
		}
		// Running into the caller's deadline would make an outage look like a model that is slow.
		if deadline, has := ctx.Deadline(); has && time.Until(deadline) <= wait && failed.outage() {
			return r.giveUp(failed, "")
		}
		attempts++
		call.Progress.Warn(fmt.Sprintf("%s (attempt %d of %d follows in %s)", r.describe(failed), attempts, MaxAttempts, wait.Round(time.Millisecond)))
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait):
		}
	}
}

// meteredAttempt returns an error only if the meter refuses the attempt.
func meteredAttempt(ctx context.Context, call Call) (failed *Failure, err error) {
	settle := func(Consumed) {}
	if meter := call.Options.Meter; meter != nil {
		if settle, err = meter(ctx, Attempt{Model: call.Model, RequestBytes: call.Size(), MaxTokens: call.Options.MaxTokens}); err != nil {
			return nil, err
		}
	}
	consumed, failed := attempt(ctx, call)
	settle(consumed)
	return failed, nil
}

// A retrier decides what follows a failed attempt.
type retrier struct {
	client *Client
	// service names the model in an outage. One model of an endpoint can be down while the others work.
	service string
}

// retryWait gives the time until the next attempt, or the error that ends them.
func (r retrier) retryWait(ctx context.Context, failed *Failure, attempts int) (time.Duration, error) {
	switch {
	case !failed.Temporary, failed.outage() && model.OutageTrackerOf(ctx).Down(r.service):
		return 0, r.giveUp(failed, "")
	case attempts == MaxAttempts:
		return 0, r.giveUp(failed, fmt.Sprintf(" (gave up after %d attempts)", attempts))
	case failed.wait == nil:
		jitter := 0.75 + rand.Float64()/2
		return time.Duration(jitter * float64(time.Second<<(attempts-1))), nil
	case *failed.wait > longestWait:
		return 0, r.giveUp(failed, fmt.Sprintf(" (the endpoint asks for a wait of %s)", failed.wait.Round(time.Second)))
	}
	return *failed.wait, nil
}

// giveUp makes the call's error, which is an outage if the same call may succeed once the endpoint has recovered.
func (r retrier) giveUp(failed *Failure, remark string) error {
	err := errors.New(r.describe(failed) + remark)
	if !failed.outage() {
		return err
	}
	outage := &model.Outage{Service: r.service, Err: err}
	if failed.wait != nil {
		outage.RetryAfter = *failed.wait
	}
	return outage
}

func (r retrier) describe(failed *Failure) string {
	status := ""
	if failed.status != 0 {
		status = fmt.Sprintf(" with status %d", failed.status)
	}
	return fmt.Sprintf("%s failed%s: %s", r.service, status, r.client.redact(failed.Message))
}
