package model

import "strings"

// A Price is in USD per million tokens. A nil cache rate is the input rate, except that a Claude model's
// writes cost 1.25 times that rate, or twice that rate if the cache lasts an hour.
type Price struct {
	Input      float64
	Output     float64
	CacheRead  *float64
	CacheWrite *float64
}

// DefaultPrice is the key of the price that applies when no other does.
const DefaultPrice = "default"

// PriceOf gives the price of the first of ids that the table has, or else the default one. The default does not
// cover a model whose id holds the key of a dearer one, as gpt-5-pro holds gpt-5, since it would then be too low.
func PriceOf(prices map[string]Price, ids ...string) (Price, bool) {
	usual, hasUsual := prices[DefaultPrice]
	if hasUsual && len(prices) == 1 {
		return usual, true
	}
	for _, id := range ids {
		if price, found := Lookup(prices, id); found {
			return price, true
		}
	}
	for _, id := range ids {
		if key := SimilarPriced(prices, id); key != "" && (prices[key].Input > usual.Input || prices[key].Output > usual.Output) {
			return Price{}, false
		}
	}
	return usual, hasUsual
}

// SimilarPriced gives the longest key that is a part of an id, or is empty. Whoever wrote
// that key may think that it prices the model, and needs to hear if it does not.
func SimilarPriced(prices map[string]Price, id string) string {
	id = strings.ToLower(id)
	return longestKey(prices, func(key string) bool { return key != DefaultPrice && strings.Contains(id, key) })
}

// Cost prices a usage. If the endpoint has reported a higher cost, that one counts.
func (p Price) Cost(usage Usage) float64 {
	orInput := func(rate *float64) float64 {
		if rate == nil {
			return p.Input
		}
		return *rate
	}
	fresh := max(0, usage.InputTokens-usage.CacheReadTokens-usage.CacheCreationTokens)
	cost := (float64(fresh)*p.Input +
		float64(usage.CacheReadTokens)*orInput(p.CacheRead) +
		float64(usage.CacheCreationTokens)*orInput(p.CacheWrite) +
		float64(usage.OutputTokens)*p.Output) / 1e6
	if usage.CostUSD != nil && *usage.CostUSD > cost {
		return *usage.CostUSD
	}
	return cost
}
