package assemble

import (
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/transport"
	"github.com/archmax/archmax/internal/spec/connection"
)

// A PricedAttempt is a request to a model, with the rates of its connection.
// Its costs are in US dollars, and are 0 unless it is Rated.
type PricedAttempt struct {
	transport.Attempt
	prices map[string]model.Price
}

// Rated reports whether the connection has a rate for the model.
func (a PricedAttempt) Rated() bool { return hasPrice(a.prices, a.Model) }

// Cost prices the usage that the endpoint has reported.
func (a PricedAttempt) Cost(usage model.Usage) float64 {
	if cost := model.Cost(a.prices, usage, a.Model); cost != nil {
		return *cost
	}
	return 0
}

// MaxCost is the most that the attempt can cost.
func (a PricedAttempt) MaxCost() float64 { return a.MaxCostOf(int64(a.MaxTokens)) }

// MaxCostOf is the most that it has cost if its answer broke off after outputBytes.
// It counts a token for each byte, at the highest of the input rates.
func (a PricedAttempt) MaxCostOf(outputBytes int64) float64 {
	plain := model.Usage{InputTokens: a.RequestBytes, OutputTokens: min(outputBytes, int64(a.MaxTokens))}
	written, read := plain, plain
	written.CacheCreationTokens, read.CacheReadTokens = a.RequestBytes, a.RequestBytes
	return max(a.Cost(plain), a.Cost(written), a.Cost(read))
}

// HasRate reports whether an llm connection has a rate for a model.
func HasRate(c connection.Keys, id string) bool { return hasPrice(pricesOf(c), id) }

func pricesOf(c connection.Keys) map[string]model.Price {
	prices := make(map[string]model.Price, len(c.Rates))
	for id, rate := range c.Rates {
		prices[id] = model.Price(rate)
	}
	return prices
}

func hasPrice(prices map[string]model.Price, id string) bool {
	return model.Cost(prices, model.Usage{}, id) != nil
}
