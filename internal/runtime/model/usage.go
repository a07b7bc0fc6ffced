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

// NeedsCacheMarkers reports whether a model caches only what a request marks.
func NeedsCacheMarkers(id string) bool { return strings.Contains(strings.ToLower(id), "claude") }
