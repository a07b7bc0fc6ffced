package model

import (
	"math"
	"testing"
)

func TestCost(t *testing.T) {
	usage := Usage{InputTokens: 10_000, OutputTokens: 1_000, CacheReadTokens: 6_000, CacheCreationTokens: 1_000}
	for name, c := range map[string]struct {
		price Price
		usage Usage
		want  float64
	}{
		"each token once":           {Price{Input: 4, Output: 20, CacheRead: new(0.5), CacheWrite: new(5.0)}, usage, 0.012 + 0.003 + 0.005 + 0.02},
		"cache at the input rate":   {Price{Input: 4, Output: 20}, usage, 0.04 + 0.02},
		"a free cache":              {Price{Input: 4, CacheRead: new(0.0), CacheWrite: new(0.0)}, usage, 0.012},
		"more cached than was sent": {Price{Input: 4, CacheRead: new(1.0)}, Usage{InputTokens: 10, CacheReadTokens: 1_000}, 0.001},
		"a higher report":           {Price{Input: 4}, Usage{InputTokens: 1e6, CostUSD: new(5.0)}, 5},
		"a lower report":            {Price{Input: 4}, Usage{InputTokens: 1e6, CostUSD: new(0.2)}, 4},
	} {
		if got := c.price.Cost(c.usage); math.Abs(got-c.want) > 1e-12 {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestLookupFindsOnlyTheSameModel(t *testing.T) {
	table := map[string]string{}
	for _, key := range []string{"gpt-5", "gpt-4o", "gpt-4o-2024-05-13", "claude-sonnet-4", "eu.anthropic.claude-sonnet-4", "gemini-2.0-flash", "deepseek", "Qwen3", "o*-mini", "o4-mi*ni*"} {
		table[key] = key
	}
	for want, ids := range map[string][]string{
		"gpt-5":                        {"GPT-5", "openai/gpt-5", "gpt-5-2025-08-07", "router/openai/gpt-5-2025-08-07"},
		"gpt-4o":                       {"gpt-4o-2024-08-06", "gpt-4o-0806"},
		"gpt-4o-2024-05-13":            {"azure/gpt-4o-2024-05-13"},
		"claude-sonnet-4":              {"claude-sonnet-4@20250514", "us.anthropic.claude-sonnet-4-20250514-v1:0", "arn:aws:bedrock:us-east-1:1:inference-profile/global.anthropic.claude-sonnet-4-v1"},
		"eu.anthropic.claude-sonnet-4": {"eu.anthropic.claude-sonnet-4-20250514-v1:0"},
		"gemini-2.0-flash":             {"models/gemini-2.0-flash-001"},
		"Qwen3":                        {"qwen3:latest"},
		"o*-mini":                      {"o3-mini", "openai/o3-mini-2025-01-31"},
		"o4-mi*ni*":                    {"o4-mini", "o4-mini-high"},
		"":                             {"", "gpt-5-pro", "gpt-5.1", "gpt-5-pro-2025-10-06", "gpt-5:online", "ft:gpt-4o:acme::x", "claude-sonnet-4-5", "deepseek-v3", "qwen3:235b", "my-gpt-5", "o3-mini-high"},
	} {
		for _, id := range ids {
			if got, found := Lookup(table, id); got != want || found != (want != "") {
				t.Errorf("%s: got %q, want %q", id, got, want)
			}
		}
	}
}

func TestPriceOfTriesEachIDAndThenADefaultThatIsNotTooLow(t *testing.T) {
	prices := map[string]Price{"elm": {Input: 1}, "oak": {Input: 30}, DefaultPrice: {Input: 9}}
	for ids, want := range map[[2]string]float64{{"elm", "oak"}: 1, {"", "oak"}: 30, {"ash", "oak"}: 30, {"", "ash"}: 9, {"", "elm-pro"}: 9, {"", "oak-pro"}: 0} {
		if got, found := PriceOf(prices, ids[:]...); got.Input != want || found != (want > 0) {
			t.Errorf("%q: got %v, want %v", ids, got.Input, want)
		}
	}
	delete(prices, DefaultPrice)
	if _, found := PriceOf(prices, "elm-pro"); found || SimilarPriced(prices, "ELM-pro") != "elm" || SimilarPriced(prices, "ash") != "" {
		t.Error("elm-pro has no price, and only looks like elm")
	}
}
