package model

import "strings"

// Usage counts tokens. InputTokens includes both cache counts.
type Usage struct {
	InputTokens         int64 `json:"inputTokens"`
	OutputTokens        int64 `json:"outputTokens"`
	CacheReadTokens     int64 `json:"cacheReadTokens"`
	CacheCreationTokens int64 `json:"cacheCreationTokens"`
	// CostUSD is nil when no price is known.
	CostUSD *float64 `json:"costUsd,omitempty"`
}

// Plus returns the sum of two usages.
func (u Usage) Plus(more Usage) Usage {
	u.InputTokens += more.InputTokens
	u.OutputTokens += more.OutputTokens
	u.CacheReadTokens += more.CacheReadTokens
	u.CacheCreationTokens += more.CacheCreationTokens
	if u.CostUSD == nil {
		u.CostUSD = more.CostUSD
	} else if more.CostUSD != nil {
		u.CostUSD = new(*u.CostUSD + *more.CostUSD)
	}
	return u
}

// A Price is in USD per million tokens. A nil cache rate is the input rate.
type Price struct {
	Input      float64
	Output     float64
	CacheRead  *float64
	CacheWrite *float64
}

// DefaultPrice is the key of the price that applies when no other does.
const DefaultPrice = "default"

// Cost prices a usage by the first of ids that the table covers: by its exact
// key, else by the longest key that it contains. It is nil without a price.
func Cost(prices map[string]Price, usage Usage, ids ...string) *float64 {
	price, found := priceFor(prices, ids)
	if !found {
		return nil
	}
	orInput := func(rate *float64) float64 {
		if rate == nil {
			return price.Input
		}
		return *rate
	}
	fresh := max(0, usage.InputTokens-usage.CacheReadTokens-usage.CacheCreationTokens)
	return new((float64(fresh)*price.Input +
		float64(usage.CacheReadTokens)*orInput(price.CacheRead) +
		float64(usage.CacheCreationTokens)*orInput(price.CacheWrite) +
		float64(usage.OutputTokens)*price.Output) / 1e6)
}

func priceFor(prices map[string]Price, ids []string) (Price, bool) {
	for _, id := range ids {
		best := ""
		for key := range prices {
			longer := len(key) > len(best) || len(key) == len(best) && key < best
			if longer && key != DefaultPrice && strings.Contains(id, key) {
				best = key
			}
		}
		if best != "" {
			return prices[best], true
		}
	}
	price, found := prices[DefaultPrice]
	return price, found
}

// NeedsCacheMarkers reports whether a model caches only what a request marks.
func NeedsCacheMarkers(id string) bool { return strings.Contains(strings.ToLower(id), "claude") }
