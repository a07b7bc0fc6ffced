package assemble

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/transport"
	"github.com/archmax/archmax/internal/spec/connection"
)

// cutOff is a failure in the middle of the text.
const cutOff = -1

// A chain has the model a on one connection, and behind it b and c on another. It is its own model.Progress.
type chain struct {
	t      *testing.T
	models Models
	now    time.Time
	// capped is the model that the meter refuses.
	capped string

	mu sync.Mutex
	// failing has the status of each model that fails.
	failing map[string]int
	asked   string
	bodies  map[string]string

	shown, warnings string
}

func newChain(t *testing.T) *chain {
	c := &chain{t: t, bodies: map[string]string{}}
	server := httptest.NewServer(c)
	t.Cleanup(server.Close)
	router := routerOf(
		endpointAt("main", connection.Keys{BaseURL: server.URL, Rates: map[string]connection.Rate{"default": {Output: 1e6}}}),
		endpointAt("backup", connection.Keys{BaseURL: server.URL, Rates: map[string]connection.Rate{"b": {Output: 7e6}}}),
	)
	meter := func(_ context.Context, attempt PricedAttempt) (transport.Settle, error) {
		if attempt.Model == c.capped {
			return nil, &model.Deferral{Reason: "No room."}
		}
		return func(transport.Consumed) {}, nil
	}
	fallbacks := &Fallbacks{Names: []string{"main/a", "backup/b", "backup/c"}, Router: router, Now: func() time.Time { return c.now }}
	c.models = Models{Default: "a", Make: router.Maker(CallHooks{Meter: meter}), Fallbacks: fallbacks}
	return c
}

func (c *chain) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	body, _ := io.ReadAll(r.Body)
	var asked struct{ Model string }
	if err := json.Unmarshal(body, &asked); err != nil {
		c.t.Error(err)
	}
	c.asked, c.bodies[asked.Model] = c.asked+asked.Model, string(body)
	w.Header().Set("Retry-After", "0")
	status := c.failing[asked.Model]
	if status > 0 {
		w.WriteHeader(status)
		return
	}
	fmt.Fprintf(w, `data: {"choices":[{"delta":{"content":"from %s","reasoning_content":"thought of %[1]s"}}]}`+"\n\n", asked.Model)
	if status != cutOff {
		fmt.Fprint(w, `data: {"choices":[{"finish_reason":"stop"}],"usage":{"prompt_tokens":900,"completion_tokens":1}}`+"\n\n")
	}
}

func (c *chain) Text(piece string)   { c.shown += piece }
func (c *chain) Discard()            { c.shown = "" }
func (c *chain) Warn(message string) { c.warnings += message + "\n" }

// call makes one call while some models fail, and checks which were asked, in order.
func (c *chain) call(failing map[string]int, wantAsked string, messages ...*model.Message) (*model.Response, error) {
	c.t.Helper()
	c.mu.Lock()
	c.failing, c.asked, c.shown, c.warnings = failing, "", "", ""
	c.mu.Unlock()
	m, err := c.models.For(model.ForAgent, "")
	if err != nil {
		c.t.Fatal(err)
	}
	response, err := m.Complete(c.t.Context(), &model.Request{Purpose: model.ForAgent, Messages: messages, Progress: c})
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.asked != wantAsked {
		c.t.Fatalf("%s were asked, want %s: %v", c.asked, wantAsked, err)
	}
	return response, err
}

func TestAFallbackAnswersUntilTheChosenModelIsBack(t *testing.T) {
	c := newChain(t)
	first, _ := c.call(nil, "a")
	history := []*model.Message{{Role: model.User, Text: "Hi"}, {Role: model.Assistant, Text: first.Text, Reasoning: first.Reasoning}, {Role: model.User, Text: "More"}}

	second, _ := c.call(map[string]int{"a": cutOff}, "aab", history...)
	if c.shown != "from b" || second.Model != "b" || second.Fallback.ID != "b" || *second.Usage.CostUSD != 7 || first.Fallback != nil || *first.Usage.CostUSD != 1 {
		t.Errorf("%q was shown of %+v", c.shown, second)
	}
	if !strings.Contains(c.bodies["a"], "thought of a") || strings.Contains(c.bodies["b"], "thought of a") {
		t.Errorf("only a may get its reasoning back: %v", c.bodies)
	}
	down := map[string]int{"a": 503, "b": 401}
	if third, _ := c.call(down, "bc"); third.Usage.CostUSD != nil || !strings.Contains(c.warnings, "model main/a is down, so the fallback backup/c has answered") {
		t.Errorf("c has no rate, and gave %+v with %s", third.Usage, c.warnings)
	}
	_, _ = c.call(down, "c")
	c.now = c.now.Add(shortestRest)
	_, _ = c.call(down, "abc")
	c.now = c.now.Add(shortestRest)
	_, _ = c.call(nil, "a")
	_, _ = c.call(nil, "a")
}

func TestOnlyAnOutageLeadsToAFallback(t *testing.T) {
	c := newChain(t)
	if _, err := c.call(map[string]int{"a": 400}, "a"); err == nil || errors.As(err, new(*model.Outage)) {
		t.Errorf("a bad request gave %v", err)
	}
	c.capped = "a"
	if _, err := c.call(nil, ""); !errors.As(err, new(*model.Deferral)) {
		t.Errorf("a cap gave %v", err)
	}
}

func TestASessionWaitsWhenNoModelAnswers(t *testing.T) {
	c := newChain(t)
	c.capped = "b"
	_, err := c.call(map[string]int{"a": 503, "c": 404}, "aac")
	outage, isOutage := errors.AsType[*model.Outage](err)
	if !isOutage || errors.As(err, new(*model.Deferral)) || outage.Service != "model main/a and its fallbacks" || !strings.Contains(err.Error(), "No room; model c") {
		t.Fatalf("got %v", err)
	}
	// The chosen model is at rest, but is still asked before the session gives up.
	if response, _ := c.call(map[string]int{"c": 404}, "ca"); response.Text != "from a" {
		t.Errorf("got %+v", response)
	}
}
