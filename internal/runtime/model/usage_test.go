package model

import (
	"context"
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
	} {
		if got := Cost(map[string]Price{DefaultPrice: c.price}, c.usage); math.Abs(*got-c.want) > 1e-12 {
			t.Errorf("%s: got %v, want %v", name, *got, c.want)
		}
	}
}

func TestCostLooksUpEachIDThenTheDefault(t *testing.T) {
	prices := map[string]Price{"elm": {Input: 1}, "elm-mini": {Input: 2}, "oak": {Input: 3}, DefaultPrice: {Input: 9}}
	million := Usage{InputTokens: 1e6}
	for _, c := range []struct {
		ids  []string
		want float64
	}{
		{[]string{"elm", "oak"}, 1},
		{[]string{"vendor/elm-mini-2", "oak"}, 2},
		{[]string{"", "oak"}, 3},
		{[]string{"my-default-model", "oak"}, 3},
		{[]string{"oak-elm"}, 1},
		{[]string{"ash"}, 9},
	} {
		if got := Cost(prices, million, c.ids...); *got != c.want {
			t.Errorf("%q: got %v, want %v", c.ids, *got, c.want)
		}
	}
	delete(prices, DefaultPrice)
	if got := Cost(prices, million, "ash"); got != nil {
		t.Errorf("a model without a price costs %v", *got)
	}
}

func TestPlus(t *testing.T) {
	unpriced, priced := Usage{1, 2, 3, 4, nil}, Usage{10, 20, 30, 40, new(0.25)}
	if got := unpriced.Plus(unpriced); got != (Usage{2, 4, 6, 8, nil}) {
		t.Errorf("got %+v", got)
	}
	if got := unpriced.Plus(priced).Plus(unpriced).Plus(priced); *got.CostUSD != 0.5 || *priced.CostUSD != 0.25 {
		t.Errorf("the sum costs %v and its part %v", *got.CostUSD, *priced.CostUSD)
	}
}

func TestNeedsCacheMarkers(t *testing.T) {
	if !NeedsCacheMarkers("vendor/CLAUDE-x") || NeedsCacheMarkers("elm") {
		t.Error("only Claude needs markers, in any letter case")
	}
}

type anonymous struct{}

func (anonymous) Complete(context.Context, *Request) (*Response, error) { return &Response{}, nil }

type named struct{ anonymous }

func (named) Info() Info { return Info{ID: "elm", InputWindow: 8} }

func TestInfoOf(t *testing.T) {
	if InfoOf(anonymous{}) != (Info{}) || InfoOf(named{}) != (Info{ID: "elm", InputWindow: 8}) {
		t.Errorf("got %v and %v", InfoOf(anonymous{}), InfoOf(named{}))
	}
}
