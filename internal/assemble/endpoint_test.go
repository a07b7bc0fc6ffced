package assemble

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/transport"
	"github.com/archmax/archmax/internal/spec/connection"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// echoEndpoint answers with the model, temperature and output limit that it was asked for.
func echoEndpoint(t *testing.T) *Endpoint {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var asked map[string]any
		if err := json.NewDecoder(r.Body).Decode(&asked); err != nil {
			t.Error(err)
		}
		fmt.Fprintf(w, `{"choices":[{"message":{"content":"%v %v %v"},"finish_reason":"stop"}],"usage":{"prompt_tokens":3,"completion_tokens":5}}`,
			asked["model"], asked["temperature"], asked["max_tokens"])
	}))
	t.Cleanup(server.Close)
	return endpointAt("orchard", connection.Keys{
		BaseURL: server.URL, Temperature: new(0.5), Rates: map[string]connection.Rate{"pip": {Input: 1e6, Output: 2e6, CacheWrite: new(3e6)}},
	})
}

func endpointAt(slug string, keys connection.Keys) *Endpoint {
	return &Endpoint{Slug: slug, Keys: keys, Key: func() (string, error) { return "", nil }}
}

// routerOf makes the first endpoint the usual one.
func routerOf(endpoints ...*Endpoint) Router {
	bySlug := map[string]*Endpoint{}
	for _, e := range endpoints {
		bySlug[e.Slug] = e
	}
	return Router{Usual: endpoints[0], Named: func(slug string) *Endpoint { return bySlug[slug] }}
}

func modelsOf(hooks CallHooks, endpoints ...*Endpoint) Models {
	return Models{Default: "pip", Make: routerOf(endpoints...).Maker(hooks)}
}

// ask gives a model's answer, or the text of the error.
func ask(m model.Model, err error) string {
	if err != nil {
		return err.Error()
	}
	response, err := m.Complete(context.Background(), &model.Request{Purpose: model.ForAgent, Progress: model.Quiet{}})
	if err != nil {
		return err.Error()
	}
	return response.Text
}

func TestAWorkflowsChoiceOutranksTheConnectionsDefaults(t *testing.T) {
	backup := echoEndpoint(t)
	backup.Slug, backup.Keys.Temperature, backup.Keys.MaxOutputTokens = "backup", nil, 7
	backup.Keys.Models = map[string]connection.ModelKeys{"long": {MaxOutputTokens: 9}}
	models := modelsOf(CallHooks{}, echoEndpoint(t), backup)
	for want, got := range map[string]string{
		"pip 0.5 8192":        ask(models.For(model.ForAgent, "")),
		"quince 0.5 <nil>":    ask(models.For(model.ForRubric, "quince")),
		"m2 <nil> 7":          ask(models.For(model.ForGrader, "backup/m2")),
		"acme/long <nil> 9":   ask(models.For(model.ForAgent, "backup/acme/long")),
		"m3 <nil> 7":          ask(models.Judge(workflow.Judge{Model: "backup/m3"})),
		"acme/m2 0.5 <nil>":   ask(models.For(model.ForAgent, "acme/m2")),
		"backup/m4 0.5 <nil>": ask(Models{Default: "backup/m4", Make: models.Make}.For(model.ForAgent, "")),
		"pip 0 64":            ask(models.Judge(workflow.Judge{Temperature: new(0.0), MaxTokens: 64})),
		"sloe 0.5 <nil>":      ask(models.Judge(workflow.Judge{Model: "sloe"})),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheMeterGetsTheCostsOfAnAttempt(t *testing.T) {
	var attempt PricedAttempt
	var cost float64
	models := modelsOf(CallHooks{Meter: func(_ context.Context, a PricedAttempt) (transport.Settle, error) {
		attempt = a
		return func(consumed transport.Consumed) { cost = a.Cost(*consumed.Usage) }, nil
	}}, echoEndpoint(t))
	ask(models.For(model.ForAgent, ""))
	input := 3 * float64(attempt.RequestBytes) // writing to the cache is the highest rate
	if !attempt.Rated || input == 0 || cost != 3+2*5 || attempt.MaxCost() != input+2*defaultMaxTokens || attempt.MaxCostOf(10) != input+2*10 {
		t.Errorf("%+v cost %v, and at most %v", attempt, cost, attempt.MaxCost())
	}
	ask(models.For(model.ForAgent, "quince"))
	if attempt.Rated || cost != 0 {
		t.Errorf("without a rate, %+v cost %v", attempt, cost)
	}
}

func TestHooksRefuseAnEndpointButNotAScript(t *testing.T) {
	refuse := CallHooks{BeforeCall: func(context.Context, string, *model.Request) error { return errors.New("not now") }}
	if got := ask(modelsOf(refuse, echoEndpoint(t)).For(model.ForAgent, "")); got != "not now" {
		t.Errorf("the endpoint gave %q", got)
	}
	for file, want := range map[string]string{"replies.yaml": "Ripe.", "missing.yaml": "missing.yaml is not in the workspace"} {
		script := endpointAt("script", connection.Keys{BaseURL: "script:" + file})
		script.Files = fstest.MapFS{"replies.yaml": {Data: []byte("replies: [{ say: Ripe. }]")}}
		if got := ask(modelsOf(refuse, script).For(model.ForAgent, "")); !strings.Contains(got, want) {
			t.Errorf("%s gave %q", file, got)
		}
	}
}

func TestAWriteToTheCacheCostsExtra(t *testing.T) {
	for _, c := range []struct {
		id, ttl  string
		cautious bool
		given    *float64
		want     float64
	}{
		{"elm", "1h", false, nil, 4}, {"claude-x", "5m", false, nil, 5}, {"claude-x", "1h", false, nil, 8},
		{"elm", "5m", true, nil, 5}, {"elm", "1h", true, nil, 8}, {"elm", "1h", true, new(4.5), 4.5},
		{"claude-x", "5m", true, new(4.5), 4.5}, {"claude-x", "1h", true, new(5.0), 8}, {"claude-x", "1h", true, new(9.0), 9},
	} {
		price, _ := rateCard{map[string]model.Price{c.id: {Input: 4, CacheWrite: c.given}}, c.id, c.cautious}.price("", c.ttl)
		if got := price.Cost(model.Usage{InputTokens: 1e6, CacheCreationTokens: 1e6}); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestTheOutputLimitIsNamedWhereItIsSet(t *testing.T) {
	e := endpointAt("orchard", connection.Keys{Models: map[string]connection.ModelKeys{"long": {MaxOutputTokens: 9}}})
	for want, got := range map[string]string{
		"maxOutputTokens in the connection orchard": e.maxTokensSetting("pip", Choice{}),
		"under models in the connection orchard":    e.maxTokensSetting("long", Choice{}),
		"tests.judge.modelOptions.maxTokens":        e.maxTokensSetting("pip", Choice{MaxTokens: 5}),
		"ARCHMAX_MAX_TOKENS":                        endpointAt("", connection.Keys{}).maxTokensSetting("pip", Choice{}),
	} {
		if !strings.HasSuffix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
