package assemble

import (
	"cmp"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/spec/connection"
)

// A Router sends each choice of a model to its endpoint.
type Router struct {
	// Usual serves the default model, and every name that starts with no connection's slug.
	Usual *Endpoint
	// Named gives the endpoint of an llm connection, or nil if the slug is not one's.
	Named func(slug string) *Endpoint
}

// Maker gives a [Models.Make] whose models report to hooks. It is cheap, so each firing can have hooks of its own.
func (r Router) Maker(hooks CallHooks) func(Choice) (model.Model, error) {
	return func(choice Choice) (model.Model, error) {
		endpoint, id := r.Route(cmp.Or(choice.Requested, choice.judge))
		return endpoint.model(cmp.Or(id, choice.Default), choice, hooks)
	}
}

// Route gives the endpoint and the id there of a model as a workflow names it. The id is empty for an empty name.
func (r Router) Route(name string) (*Endpoint, string) {
	slug, id := connection.SplitModel(name, func(slug string) bool { return r.Named(slug) != nil })
	if slug == "" {
		return r.Usual, id
	}
	return r.Named(slug), id
}

// Unusable gives an endpoint that fails with err when a model is asked for, so that work which needs none can go on.
func Unusable(slug string, err error) *Endpoint {
	return &Endpoint{Slug: slug, Key: func() (string, error) { return "", err }}
}
