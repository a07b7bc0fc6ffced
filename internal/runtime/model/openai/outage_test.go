package openai

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/transport"
)

// allDown is a tracker for which sessions wait already.
type allDown struct{ answered []string }

func (*allDown) Down(string) bool          { return true }
func (d *allDown) Answered(service string) { d.answered = append(d.answered, service) }

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func TestWhichFailuresAreOutages(t *testing.T) {
	for name, c := range map[string]struct {
		reply  http.HandlerFunc
		outage bool
	}{
		"a hang-up":             {hangUp, true},
		"overload":              {status(503, "Busy"), true},
		"told not to retry":     {status(503, "Gone", "X-Should-Retry", "false"), true},
		"a rate limit":          {status(429, "Slow down", "Retry-After", "0"), true},
		"an error inside a 200": {streams(`{"error":{"code":502,"message":"Gone"}}`), true},
		"a refused key":         {status(401, "Who?"), true},
		"a revoked key":         {status(403, "Denied"), true},
		"a key refused by 400":  {status(400, `[{"error":{"code":400,"message":"API key not valid."}}]`), true},
		"a key refused in 200":  {streams(`{"error":{"type":"authentication_error","message":"Who?"}}`), true},
		"no credit":             {streams(`{"error":{"code":"insufficient_quota","message":"Pay up"}}`), true},
		"a bad request":         {status(400, "No"), false},
		"an unknown model":      {status(404, "No such model"), false},
		"flagged input":         {status(403, `{"error":{"message":"Your input was flagged"}}`), false},
		"a garbled tool call":   {status(400, `{"error":{"code":"tool_use_failed"}}`, "Retry-After", "0"), false},
		"a content filter":      {streams(finish("content_filter"), "[DONE]"), false},
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, slices.Repeat([]http.HandlerFunc{c.reply}, transport.MaxAttempts)...)
			got := complete(model.WithOutageTracker(t.Context(), &allDown{}), s.model("pip", transport.Options{}), orchardRequest())
			if _, is := errors.AsType[*model.Outage](got.err); got.err == nil || is != c.outage {
				t.Errorf("got %T: %v", got.err, got.err)
			}
			if c.outage {
				s.wantRequests(1)
			}
		})
	}
}

func TestAnOutageNamesTheServiceThatLaterAnswers(t *testing.T) {
	s, tracker := serve(t, status(429, "Later", "Retry-After", "600"), ripe), &allDown{}
	outage, is := errors.AsType[*model.Outage](s.ask().err)
	if !is || outage.RetryAfter != 10*time.Minute {
		t.Fatalf("got %+v", outage)
	}
	complete(model.WithOutageTracker(t.Context(), tracker), s.model("pip", transport.Options{}), orchardRequest()).ok(t)
	if !slices.Equal(tracker.answered, []string{outage.Service}) {
		t.Errorf("%q was down, and %q answered", outage.Service, tracker.answered)
	}
}

func TestAnOutageIsReportedBeforeTheCallersDeadline(t *testing.T) {
	s := serve(t, status(503, "Busy", "Retry-After", "100"))
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	got := complete(ctx, s.model("pip", transport.Options{}), orchardRequest())
	if _, is := errors.AsType[*model.Outage](got.err); !is || ctx.Err() != nil {
		t.Errorf("got %v", got.err)
	}
}

func TestAFailedAttemptConsumesOnlyWhatItProduced(t *testing.T) {
	const gone = `{"error":{"code":502,"message":"Gone"}}`
	for name, c := range map[string]struct {
		reply http.HandlerFunc
		want  string
	}{
		"a refusal":             {status(503, "Busy"), "nothing"},
		"a hang-up":             {hangUp, "nothing"},
		"an empty 200":          {raw(""), "nothing"},
		"an error as the body":  {raw(gone), "nothing"},
		"an error as the event": {streams(delta(`"role":"assistant","content":""`), gone), "nothing"},
		"the reason error":      {streams(finish("error"), "[DONE]"), "nothing"},
		"an error after text":   {streams(half, delta(`"reasoning_content":"Hm."`), gone), "6 bytes"},
		"a reported usage":      {streams(finish("length"), `{"usage":{"prompt_tokens":7,"completion_tokens":9}}`, "[DONE]"), "9 tokens"},
	} {
		t.Run(name, func(t *testing.T) {
			s, got := serve(t, c.reply), ""
			meter := func(context.Context, transport.Attempt) (transport.Settle, error) {
				return func(consumed transport.Consumed) {
					switch {
					case !consumed.Billable:
						got = "nothing"
					case consumed.Usage != nil:
						got = fmt.Sprint(consumed.Usage.OutputTokens, " tokens")
					case consumed.BrokeOff:
						got = fmt.Sprint(consumed.OutputBytes, " bytes")
					}
				}, nil
			}
			complete(model.WithOutageTracker(t.Context(), &allDown{}), s.model("pip", transport.Options{Meter: meter}), orchardRequest()).wantError(t)
			if got != c.want {
				t.Errorf("it consumed %q, want %q", got, c.want)
			}
		})
	}
}
