package model

import (
	"context"
	"testing"
)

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
