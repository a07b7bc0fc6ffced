package openai

import (
	"context"
	"errors"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/transport"
)

var half = delta(`"content":"Rot"`)

// passingBodies come with status 200, and each fails after showing some text.
var passingBodies = map[string]string{
	"no end marker":         events(half),
	"cut inside an event":   events(half, finish("stop")) + `data: {"choices":[{"del`,
	"a broken event":        events(half, `{"choices":[`, "[DONE]"),
	"an inner 502":          events(half, `{"error":{"code":502,"message":"Gone"}}`, "[DONE]"),
	"an inner 429 as text":  events(half, `[{"error":{"code":"429","message":"Slow down"}}]`, "[DONE]"),
	"an inner code by name": events(half, `{"error":{"type":"server_error","message":"Gone"}}`, "[DONE]"),
	"an error on a choice":  events(half, `{"choices":[{"error":{"code":503}}]}`, "[DONE]"),
	"an error event":        events(half) + "event: error\ndata: overloaded\n\n" + events("[DONE]"),
	"an error field":        events(half) + `error: {"code":500,"message":"No slot"}` + "\n\n" + events("[DONE]"),
	"a failed tool use":     events(half, `{"error":{"code":"tool_use_failed","type":"invalid_request_error","status_code":400}}`),
	"the reason error":      events(half, finish("error"), "[DONE]"),
}

func TestAFailedAttemptIsWithdrawnAndRetried(t *testing.T) {
	replies := map[string]http.HandlerFunc{"a broken connection": func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "0")
		flush(w, events(half, finish("stop")))
		panic(http.ErrAbortHandler)
	}}
	for name, body := range passingBodies {
		replies[name] = raw(body)
	}
	for name, reply := range replies {
		t.Run(name, func(t *testing.T) {
			got := serve(t, reply, ripe).ask().ok(t)
			if got.Text != "Ripe." || !slices.Equal(got.shown, []string{"Rot", "<discard>", "Ripe."}) {
				t.Errorf("text %q, shown %q", got.Text, got.shown)
			}
			wantPhrases(t, strings.Join(got.warnings, "\n"), "attempt 2 of 5")
		})
	}
}

func TestHopelessErrorsFailAtOnce(t *testing.T) {
	for name, c := range map[string]struct {
		reply http.HandlerFunc
		want  []string
	}{
		"wrapped":      {status(401, `{"error":{"message":"Bad key `+testKey+`"}}`), []string{"401", "Bad key [hidden]"}},
		"in a list":    {status(403, `[{"error":{"code":403,"message":"Denied"}}]`), []string{"403: Denied"}},
		"flat":         {status(422, `{"message":{"detail":"No such field"}}`), []string{"No such field"}},
		"a string":     {status(404, `{"error":"No such model"}`), []string{"404: No such model"}},
		"not JSON":     {status(400, "<h1>No\n\tthanks</h1>"+strings.Repeat("é", 5000)), []string{"<h1>No thanks</h1>", "é…"}},
		"empty":        {status(404, ""), []string{"404: Not Found"}},
		"with a cause": {status(400, `{"error":{"message":"Provider failed","metadata":{"raw":"Bad schema"}}}`), []string{"Provider failed: Bad schema"}},
		"no quota":     {status(429, `{"error":{"code":"insufficient_quota","message":"Pay up"}}`), []string{"Pay up"}},
		"no credit":    {status(429, `{"error":{"code":"credit_balance_exhausted","message":"Pay up"}}`), []string{"Pay up"}},
		"a spend cap":  {streams(`{"error":{"code":"project_spend_limit_exceeded","message":"Pay up"}}`), []string{"Pay up"}},
		"a usage cap":  {status(429, `{"error":{"code":"organization_usage_limit_exceeded","message":"Ask"}}`), []string{"Ask"}},
		"inner 402":    {raw(`{"error":{"code":402,"message":"Pay up"}}`), []string{"402: Pay up"}},
		"inner name":   {streams(`{"error":{"type":"invalid_request_error","message":"No"}}`), []string{"failed: No"}},
		"a long wait":  {status(429, "Later", "Retry-After", "86400"), []string{"24h0m0s"}},
		"told not to":  {status(503, "Gone", "X-Should-Retry", "false", "Retry-After", "0"), []string{"503: Gone"}},
		"a web page":   {raw("<!doctype html>"), []string{"check the base URL"}},
		"another API":  {raw(`{"status":"ok"}`), []string{"check the base URL"}},
		"a redirect":   {status(301, "", "Location", "/v2?token=hunter2"), []string{"redirects to http://127.0.0.1", "/v2: correct"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, c.reply, ripe)
			s.endpoint.BaseURL = strings.Replace(s.endpoint.BaseURL, "//", "//ops:hunter2@", 1)
			s.ask().wantError(t, append(c.want, "model pip", "!"+testKey, "!hunter2")...)
			s.wantRequests(1)
		})
	}
}

func TestAConflictOrTheServersWordBringsARetry(t *testing.T) {
	for _, reply := range []http.HandlerFunc{
		status(409, "Locked", "Retry-After", "0"),
		status(400, "Not yet", "X-Should-Retry", "true", "Retry-After", "0"),
		// The header came before the stream broke, so it says nothing of that.
		status(200, events(half), "X-Should-Retry", "false", "Retry-After", "0"),
	} {
		s := serve(t, reply, ripe)
		s.ask().ok(t)
		s.wantRequests(2)
	}
}

func TestAnUntrustedCertificateFailsAtOnce(t *testing.T) {
	listening := httptest.NewUnstartedServer(ripe)
	listening.Config.ErrorLog = log.New(&strings.Builder{}, "", 0)
	listening.StartTLS()
	defer listening.Close()
	got := (&server{t: t, endpoint: transport.Endpoint{BaseURL: listening.URL + "/v1?key=hunter2"}}).ask()
	got.wantError(t, "certificate", "!hunter2", "!attempts")
}

func TestOverflowIsItsOwnErrorAndIsNotResent(t *testing.T) {
	for _, said := range []string{
		`"code":"context_length_exceeded"`,
		`"message":"max_completion_tokens is too large: the Maximum Context Length is 8"`,
		`"message":"Your input exceeds the context window"`,
		`"message":"Provider failed","metadata":{"raw":"prompt is too long"}`,
		`"message":"The input token count is too high"`,
		`"message":"Please reduce the length of the messages"`,
		`"message":"the request exceeds the available context size"`,
	} {
		s := serve(t, status(500, `{"error":{`+said+`}}`), ripe)
		got := complete(t.Context(), s.model("pip", transport.Options{MaxTokens: 9}), orchardRequest())
		if !errors.Is(got.err, model.ErrContextOverflow) {
			t.Errorf("%s: got %v", said, got.err)
		}
		s.wantRequests(1)
	}
}

func (s *server) gap(request int) time.Duration {
	return s.requests()[request].at.Sub(s.requests()[request-1].at)
}

func TestFiveAttemptsWithGrowingWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hangsUp := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
		s := serveOnFakeClock(t, hangsUp, status(408, ""), status(429, "Quota per minute"),
			status(400, `{"error":{"code":"tool_use_failed"}}`), status(503, "Busy"), ripe)
		s.ask().wantError(t, "503: Busy", "5 attempts")
		s.wantRequests(5)
		for i, want := range []time.Duration{time.Second, 2 * time.Second, 4 * time.Second, 8 * time.Second} {
			if got := s.gap(i + 1); got < want*3/4 || got > want*5/4 {
				t.Errorf("wait %d is %s, want about %s", i+1, got, want)
			}
		}
	})
}

func TestAStatedWaitWins(t *testing.T) {
	const delayed = `[{"error":{"details":[{},{"retryDelay":"7.25s"}]}}]`
	for want, reply := range map[time.Duration]http.HandlerFunc{
		30 * time.Millisecond:   status(429, delayed, "retry-after-ms", "30", "Retry-After", "9"),
		2 * time.Minute:         status(429, delayed, "Retry-After", "120"),
		45 * time.Second:        status(503, "", "Retry-After", "Sat, 01 Jan 2000 00:00:45 GMT"), // the fake clock starts at midnight
		7250 * time.Millisecond: status(429, delayed, "Retry-After", "NaN"),
	} {
		synctest.Test(t, func(t *testing.T) {
			s := serveOnFakeClock(t, reply, ripe)
			s.ask().ok(t)
			if got := s.gap(1); got != want {
				t.Errorf("waited %s, want %s", got, want)
			}
		})
	}
}

// ticking sends start, and then tick each minute for an hour before it ends the answer.
func ticking(start, tick string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		flush(w, start)
		for range 60 {
			select {
			case <-r.Context().Done():
				return
			case <-time.After(time.Minute):
				flush(w, tick)
			}
		}
		flush(w, events(finish("stop")))
	}
}

func mute(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func TestTenMinutesWithoutModelDataFailTheAttempt(t *testing.T) {
	for name, reply := range map[string]http.HandlerFunc{
		"no headers":   mute,
		"comments":     ticking(events(half), ": wait\n\n"),
		"empty deltas": ticking(events(half), events(delta(`"content":""`))),
		"blank lines":  ticking("", "\n"),
	} {
		synctest.Test(t, func(t *testing.T) {
			s := serveOnFakeClock(t, reply, ripe)
			got := s.ask().ok(t)
			s.wantRequests(2)
			if gap := s.gap(1); gap < 10*time.Minute || gap > 10*time.Minute+2*time.Second {
				t.Errorf("%s: retried after %s", name, gap)
			}
			wantPhrases(t, got.warnings[0], "10 minutes")
		})
	}
}

func TestALongThoughtIsNoStall(t *testing.T) {
	for _, thought := range []string{`"reasoning":"Hm."`, `"reasoning_content":"Hm."`, `"content":[{"type":"thinking"}]`} {
		synctest.Test(t, func(t *testing.T) {
			s := serveOnFakeClock(t, ticking("", events(delta(thought))))
			s.ask().ok(t)
			s.wantRequests(1)
		})
	}
}

func TestAServerThatStaysOpenAfterTheEndIsLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		got := serveOnFakeClock(t, ticking(events(half, "[DONE]"), ": wait\n\n")).ask().ok(t)
		if got.Text != "Rot" || time.Since(start) > 50*time.Millisecond {
			t.Errorf("got %q after %s", got.Text, time.Since(start))
		}
	})
}

func TestACancelInterruptsReadsAndWaits(t *testing.T) {
	for _, reply := range []http.HandlerFunc{mute, ticking(events(half), ""), status(429, "", "Retry-After", "100")} {
		synctest.Test(t, func(t *testing.T) {
			s, start := serveOnFakeClock(t, reply), time.Now()
			ctx, cancel := context.WithCancel(t.Context())
			time.AfterFunc(time.Second, cancel)
			got := complete(ctx, s.model("pip", transport.Options{}), orchardRequest())
			if !errors.Is(got.err, context.Canceled) || time.Since(start) != time.Second {
				t.Errorf("got %v after %s", got.err, time.Since(start))
			}
			s.wantRequests(1)
		})
	}
}
