package openai

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/archmax/archmax/internal/runtime/model"
)

const (
	maxAttempts = 5
	longestWait = 2 * time.Minute
)

// Complete resends a request that the server refused for its shape, and retries
// one that failed for a passing cause.
func (m *remote) Complete(ctx context.Context, request *model.Request) (*model.Response, error) {
	adapted := m.learned()
	body := m.encode(request, adapted)
	for attempt := 1; ; {
		answer, failed, err := m.metered(ctx, body, request.Progress)
		if err != nil {
			return nil, err
		}
		if failed == nil {
			model.OutageTrackerOf(ctx).Answered(m.service())
			m.learn(adapted, request.Progress)
			return m.response(answer, request), nil
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if failed.overflow() {
			return nil, fmt.Errorf("%w: %s", model.ErrContextOverflow, m.describe(failed))
		}
		if change, changed := m.adapt(request, adapted, body, failed); change != 0 {
			adapted, body = adapted|change, changed
			continue
		}
		wait, err := m.retryWait(ctx, failed, attempt)
		if err != nil {
			return nil, err
		}
		// Running into the caller's deadline would make an outage look like a model that is slow.
		if deadline, has := ctx.Deadline(); has && time.Until(deadline) <= wait && failed.outage() {
			return nil, m.giveUp(failed, "")
		}
		attempt++
		request.Progress.Warn(fmt.Sprintf("%s (attempt %d of %d follows in %s)", m.describe(failed), attempt, maxAttempts, wait.Round(time.Millisecond)))
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(wait):
		}
	}
}

func (m *remote) metered(ctx context.Context, body *body, progress model.Progress) (a *answer, failed *failure, err error) {
	settle := func(Consumed) {}
	if m.client.meter != nil {
		if settle, err = m.client.meter(ctx, m.id, body.size); err != nil {
			return nil, nil, err
		}
	}
	a, consumed, failed := m.attempt(ctx, body, progress)
	settle(consumed)
	return a, failed, nil
}

// retryWait gives the time until the next attempt, or the error that ends them.
func (m *remote) retryWait(ctx context.Context, failed *failure, attempt int) (time.Duration, error) {
	switch {
	case !failed.passing, failed.outage() && model.OutageTrackerOf(ctx).Down(m.service()):
		return 0, m.giveUp(failed, "")
	case attempt == maxAttempts:
		return 0, m.giveUp(failed, fmt.Sprintf(" (gave up after %d attempts)", attempt))
	case failed.wait == nil:
		jitter := 0.75 + rand.Float64()/2
		return time.Duration(jitter * float64(time.Second<<(attempt-1))), nil
	case *failed.wait > longestWait:
		return 0, m.giveUp(failed, fmt.Sprintf(" (the endpoint asks for a wait of %s)", failed.wait.Round(time.Second)))
	}
	return *failed.wait, nil
}

// giveUp makes the call's error, which is an outage if the same call may succeed once the endpoint has recovered.
func (m *remote) giveUp(failed *failure, remark string) error {
	err := errors.New(m.describe(failed) + remark)
	if !failed.outage() {
		return err
	}
	outage := &model.Outage{Service: m.service(), Err: err}
	if failed.wait != nil {
		outage.RetryAfter = *failed.wait
	}
	return outage
}

func (m *remote) describe(failed *failure) string {
	status := ""
	if failed.status != 0 {
		status = fmt.Sprintf(" with status %d", failed.status)
	}
	return fmt.Sprintf("%s failed%s: %s", m.service(), status, m.client.shown(failed.message))
}

// An answer is what an attempt read, in either form.
type answer struct {
	model.Response
	reasoning reasoning
	// finish is in the chat form's words.
	finish string
}

// unusable tells why a complete answer cannot be passed on.
func (a *answer) unusable() *failure {
	switch {
	case a.finish == "error", a.finish == "insufficient_system_resource":
		return &failure{message: "the answer ended with the reason " + a.finish, passing: true}
	case a.finish == "content_filter":
		return &failure{message: "the provider's content filter stopped the answer"}
	case a.finish == "length" && a.Text == "" && len(a.ToolCalls) == 0:
		return &failure{message: "the output limit was reached before any text or tool call: raise ARCHMAX_MAX_TOKENS"}
	}
	return nil
}

func (m *remote) response(a *answer, request *model.Request) *model.Response {
	if a.finish == "length" {
		request.Progress.Warn(fmt.Sprintf("the answer of model %s was cut at its output limit: raise ARCHMAX_MAX_TOKENS", m.id))
	}
	m.checkPromptLength(request, a.Usage)
	for i, call := range a.ToolCalls {
		a.ToolCalls[i].Name = realName(call.Name, request)
	}
	if a.Model == "" {
		a.Model = m.id
	}
	a.Reasoning = a.reasoning.stored(m.origin)
	return &a.Response
}
