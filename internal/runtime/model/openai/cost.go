package openai

import (
	"net/http"
	"strconv"

	"github.com/archmax/archmax/internal/runtime/model"
)

// costs has what endpoints say that a call cost. The fields take any JSON, so that an odd cost does not spoil the answer.
type costs struct {
	// Cost is in dollars at OpenRouter and LiteLLM, and an object with a total_cost at Perplexity.
	Cost any `json:"cost"`
	// OwnKey is true if OpenRouter called the provider with the user's own key. Cost is then only OpenRouter's fee.
	OwnKey  any `json:"is_byok"`
	Details any `json:"cost_details"`
	// Ticks is xAI's.
	Ticks any `json:"cost_in_usd_ticks"`
}

const ticksPerDollar = 1e10

// dollars is nil unless the endpoint reported the whole cost.
func (c *costs) dollars() *float64 {
	cost, isNumber := c.Cost.(float64)
	ticks, _ := c.Ticks.(float64)
	switch {
	case c.OwnKey == true:
		if upstream := numberIn(c.Details, "upstream_inference_cost"); upstream > 0 && cost >= 0 {
			return plausible(cost + upstream)
		}
		return nil
	case c.OwnKey == false && isNumber && cost == 0:
		return &cost // one of OpenRouter's free models
	case isNumber:
		return plausible(cost)
	case ticks != 0:
		return plausible(ticks / ticksPerDollar)
	}
	return plausible(numberIn(c.Cost, "total_cost"))
}

func numberIn(object any, field string) float64 {
	fields, _ := object.(map[string]any)
	number, _ := fields[field].(float64)
	return number
}

// plausible is nil for zero too, which gateways report for a model whose price they do not know.
func plausible(dollars float64) *float64 {
	const dearestCall = 1000
	if dollars > 0 && dollars <= dearestCall {
		return new(dollars)
	}
	return nil
}

// addLiteLLMCost reads the header that LiteLLM sends with an answer that is not streamed.
func addLiteLLMCost(counted *model.Usage, header http.Header) {
	if text := header.Get("X-Litellm-Response-Cost"); text != "" && counted != nil && counted.CostUSD == nil {
		dollars, _ := strconv.ParseFloat(text, 64) // Nonsense gives a number that is not plausible.
		counted.CostUSD = plausible(dollars)
	}
}
