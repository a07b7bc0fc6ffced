package openai

import (
	"fmt"
	"testing"
)

func TestAnEndpointsOwnCostIsReadUnlessItIsNonsense(t *testing.T) {
	for _, c := range []struct{ fields, header, want string }{
		{`"cost":0.25,"is_byok":false,"cost_details":{"upstream_inference_cost":0.25}`, "", "0.25"},
		{`"cost":0.25,"is_byok":true,"cost_details":{"upstream_inference_cost":5}`, "", "5.25"},
		{`"cost":0.25,"is_byok":true,"cost_details":{"upstream_inference_cost":null}`, "", "unknown"},
		{`"cost":0,"is_byok":false`, "", "0"},
		{`"cost_in_usd_ticks":25000000`, "", "0.0025"},
		{`"cost":{"total_cost":0.5}`, "", "0.5"},
		{`"cost":null`, "1.5e-05", "1.5e-05"},
		{`"cost":0`, "0", "unknown"},
		{`"cost":-1`, "NaN", "unknown"},
		{`"cost":1e9`, "Inf", "unknown"},
		{`"cost":"cheap"`, "None", "unknown"},
	} {
		body := `{"choices":[{"message":{"content":"Ripe."}}],"usage":{"prompt_tokens":9,` + c.fields + `}}`
		got := "unknown"
		if cost := serve(t, status(200, body, "x-litellm-response-cost", c.header)).ask().ok(t).Usage.CostUSD; cost != nil {
			got = fmt.Sprint(*cost)
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", c.fields, got, c.want)
		}
	}
}
