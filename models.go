package archmax

import (
	"cmp"
	"sync"

	"github.com/archmax/archmax/internal/runtime/config"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/openai"
	"github.com/archmax/archmax/internal/runtime/model/scripted"
	"github.com/archmax/archmax/internal/runtime/model/transport"
)

// A ModelChoice is what a [Config.ModelFactory] is asked for.
type ModelChoice struct {
	// Role is [ForAgent], [ForRubric], [ForGrader] or [ForJudge].
	Role Purpose
	// Requested is the id that the workflow declares for the state or the
	// rubric. It is empty if there is none, and always for the judge.
	Requested string
	// Default, Temperature and MaxTokens come from the environment. For the
	// judge, the workflow's tests.judge outranks it. Zero values are not set.
	Default     string
	Temperature *float64
	MaxTokens   int
}

// ScriptedModel answers from a script of replies, in the format of the file
// that ARCHMAX_API_BASE_URL=script:<file> names. It is for tests and demos.
func ScriptedModel(script string) (Model, error) { return scripted.Parse("script", script) }

// models settles where an agent's models come from.
type models struct {
	config   Config
	settings config.Settings
	// configured is made on first use, so that a malformed workflow is reported
	// ahead of missing settings.
	configured func() (func(ModelChoice) Model, error)
}

func newModels(c Config, settings config.Settings) *models {
	m := &models{config: c, settings: settings}
	m.configured = sync.OnceValues(m.fromSettings)
	return m
}

func (m *models) forEngine(role model.Purpose, id string) (Model, error) {
	return m.choose(ModelChoice{Role: role, Requested: id})
}

func (m *models) choose(choice ModelChoice) (Model, error) {
	choice.Default = cmp.Or(choice.Default, m.settings.Model)
	choice.Temperature = cmp.Or(choice.Temperature, m.settings.Temperature)
	choice.MaxTokens = cmp.Or(choice.MaxTokens, m.settings.MaxTokens)
	switch {
	case m.config.Model != nil:
		return m.config.Model, nil
	case m.config.ModelFactory != nil:
		return m.config.ModelFactory(choice)
	}
	factory, err := m.configured()
	if err != nil {
		return nil, err
	}
	return factory(choice), nil
}

func (m *models) fromSettings() (func(ModelChoice) Model, error) {
	if err := m.settings.CheckEndpoint(); err != nil {
		return nil, err
	}
	if file, ok := scripted.File(m.settings.BaseURL); ok {
		script, err := scripted.Load(m.config.authored(), file)
		return func(ModelChoice) Model { return script }, err
	}
	client, err := openai.New(transport.Endpoint{BaseURL: m.settings.BaseURL, Key: m.settings.APIKey, NoStreaming: !m.settings.Streaming})
	return func(choice ModelChoice) Model {
		return client.Model(cmp.Or(choice.Requested, choice.Default), transport.Sampling{Temperature: choice.Temperature, MaxTokens: choice.MaxTokens})
	}, err
}

func (m *models) scripted() bool {
	_, script := scripted.File(m.settings.BaseURL)
	return script && m.config.Model == nil && m.config.ModelFactory == nil
}
