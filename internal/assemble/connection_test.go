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

// echoConnection leads to an endpoint that answers with the model, temperature and output limit that it was asked for.
func echoConnection(t *testing.T) ModelConnection {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var asked map[string]any
		if err := json.NewDecoder(r.Body).Decode(&asked); err != nil {
			t.Error(err)
		}
		fmt.Fprintf(w, `{"choices":[{"message":{"content":"%v %v %v"},"finish_reason":"stop"}],"usage":{"prompt_tokens":3,"completion_tokens":5}}`,
			asked["model"], asked["temperature"], asked["max_tokens"])
	}))
	t.Cleanup(server.Close)
	return ModelConnection{Default: "pip", Connection: connection.Keys{
		Kind: connection.LLM, BaseURL: server.URL, Temperature: new(0.5),
		Rates: map[string]connection.Rate{"pip": {Input: 1e6, Output: 2e6, CacheWrite: new(3e6)}},
	}}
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
	models := ConnectionModels(echoConnection(t))(CallHooks{})
	for want, got := range map[string]string{
		"pip 0.5 8192":     ask(models.For(model.ForAgent, "")),
		"quince 0.5 <nil>": ask(models.For(model.ForRubric, "quince")),
		"pip 0 64":         ask(models.Judge(workflow.Judge{Temperature: new(0.0), MaxTokens: 64})),
		"sloe 0.5 <nil>":   ask(models.Judge(workflow.Judge{Model: "sloe"})),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheMeterGetsTheCostsOfAnAttempt(t *testing.T) {
	var attempt PricedAttempt
	var cost float64
	models := ConnectionModels(echoConnection(t))(CallHooks{Meter: func(_ context.Context, a PricedAttempt) (transport.Settle, error) {
		attempt = a
		return func(consumed transport.Consumed) { cost = a.Cost(*consumed.Usage) }, nil
	}})
	ask(models.For(model.ForAgent, ""))
	input := 3 * float64(attempt.RequestBytes) // writing to the cache is the highest rate
	if !attempt.Rated() || input == 0 || cost != 3+2*5 || attempt.MaxCost() != input+2*defaultMaxTokens || attempt.MaxCostOf(10) != input+2*10 {
		t.Errorf("%+v cost %v, and at most %v", attempt, cost, attempt.MaxCost())
	}
	ask(models.For(model.ForAgent, "quince"))
	if attempt.Rated() || cost != 0 {
		t.Errorf("without a rate, %+v cost %v", attempt, cost)
	}
}

func TestHooksRefuseAnEndpointButNotAScript(t *testing.T) {
	refuse := CallHooks{BeforeCall: func(context.Context, *model.Request) error { return errors.New("not now") }}
	c := echoConnection(t)
	if got := ask(ConnectionModels(c)(refuse).For(model.ForAgent, "")); got != "not now" {
		t.Errorf("the endpoint gave %q", got)
	}
	c.Connection.BaseURL, c.Files = "script:replies.yaml", fstest.MapFS{"replies.yaml": {Data: []byte("replies: [{ say: Ripe. }]")}}
	if got := ask(ConnectionModels(c)(refuse).For(model.ForAgent, "")); got != "Ripe." {
		t.Errorf("the script gave %q", got)
	}
	c.Connection.BaseURL = "script:missing.yaml"
	if got := ask(ConnectionModels(c)(refuse).For(model.ForAgent, "")); !strings.Contains(got, "missing.yaml is not in the workspace") {
		t.Errorf("a missing script gave %q", got)
	}
}
