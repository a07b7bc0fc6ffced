package assemble

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/transport"
	"github.com/archmax/archmax/internal/spec/connection"
)

// What a write to the cache costs, as a multiple of the input rate, at the providers that charge extra for it.
const (
	writePremium       = 1.25
	hourlyWritePremium = 2
)

// A rateCard has the rates that one model is priced by.
type rateCard struct {
	prices map[string]model.Price
	// id is the one that the model is asked for.
	id string
	// cautious means that any model is taken to charge extra for writes, unless its rate says otherwise. Caps depend on that.
	cautious bool
}

// price goes by the id that the endpoint has reported, which may be empty, and then by the one that it was asked for.
func (c rateCard) price(reported, cacheTTL string) (model.Price, bool) {
	price, found := model.PriceOf(c.prices, reported, c.id)
	isClaude := model.NeedsCacheMarkers(c.id) || model.NeedsCacheMarkers(reported)
	switch hourly := cacheTTL == "1h"; {
	case price.CacheWrite != nil && hourly && isClaude: // price lists give the rate for five minutes first
		price.CacheWrite = new(max(*price.CacheWrite, price.Input*hourlyWritePremium))
	case price.CacheWrite != nil || !isClaude && !c.cautious:
	case hourly:
		price.CacheWrite = new(price.Input * hourlyWritePremium)
	default:
		price.CacheWrite = new(price.Input * writePremium)
	}
	return price, found
}

// A pricedModel adds the cost to the usage of each response.
type pricedModel struct {
	model.Model
	rates  rateCard
	warned atomic.Bool
}

func (m *pricedModel) Info() model.Info { return model.InfoOf(m.Model) }

func (m *pricedModel) Complete(ctx context.Context, request *model.Request) (*model.Response, error) {
	response, err := m.Model.Complete(ctx, request)
	if err != nil || response == nil || response.Usage == nil {
		return response, err
	}
	price, found := m.rates.price(response.Model, request.CacheTTL)
	if !found {
		if similar := model.SimilarPriced(m.rates.prices, m.rates.id); similar != "" && response.Usage.CostUSD == nil && !m.warned.Swap(true) {
			request.Progress.Warn(fmt.Sprintf("the cost of model %s is not known, because the rate of %s is for another model: give it a rate of its own", m.rates.id, similar))
		}
		return response, nil
	}
	// A program's own model may give the same response more than once.
	priced, usage := *response, *response.Usage
	usage.CostUSD, priced.Usage = new(price.Cost(usage)), &usage
	return &priced, nil
}

// A PricedAttempt is a request to a model, with the rate that its connection has for that.
// Its costs are in US dollars.
type PricedAttempt struct {
	transport.Attempt
	// Connection is the slug of the model's connection.
	Connection string
	// Provider is as in [model.Info].
	Provider string
	// Rated is false if there is no rate. Only a cost that the endpoint reports is then more than 0.
	Rated bool
	// NeedsRate is set for a model without a rate that people would expect a cap to hold for, and says why they would.
	NeedsRate string
	price     model.Price
}

// Cost prices the usage that the endpoint has reported.
func (a PricedAttempt) Cost(usage model.Usage) float64 { return a.price.Cost(usage) }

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

// HasRate reports whether an llm connection has a rate for a model. If not, similar may be a key that looks like one.
func HasRate(c connection.Keys, id string) (found bool, similar string) {
	prices := pricesOf(c)
	if _, found = model.PriceOf(prices, id); found {
		return true, ""
	}
	return false, model.SimilarPriced(prices, id)
}

func pricesOf(c connection.Keys) map[string]model.Price {
	prices := make(map[string]model.Price, len(c.Rates))
	for id, rate := range c.Rates {
		prices[id] = model.Price(rate)
	}
	return prices
}
