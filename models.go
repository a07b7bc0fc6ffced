package archmax

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/archmax/archmax/internal/assemble"
	"github.com/archmax/archmax/internal/runtime/config"
	"github.com/archmax/archmax/internal/runtime/model/scripted"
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

// An Endpoint says how the models at ARCHMAX_API_BASE_URL are spoken to. A zero value leaves that to its variable.
type Endpoint struct {
	// API is "chat", "responses" or "messages", like ARCHMAX_API.
	API string
	// KeyHeader names the header that carries the key, like ARCHMAX_API_KEY_HEADER.
	KeyHeader string
	// ContextWindow is the most tokens that a model takes, like ARCHMAX_CONTEXT_WINDOW.
	ContextWindow int
	// ReasoningEffort is "none", "minimal", "low", "medium", "high", "xhigh" or "max", like ARCHMAX_REASONING_EFFORT.
	ReasoningEffort string
}

// ScriptedModel answers from a script of replies, in the format of the file
// that ARCHMAX_API_BASE_URL=script:<file> names. It is for tests and demos.
func ScriptedModel(script string) (Model, error) { return scripted.Parse("script", script) }

// models leaves Make nil unless the program brings its own models.
func (c Config) models() assemble.Models {
	models := assemble.Models{Prices: c.Pricing}
	switch {
	case c.Model != nil:
		models.Make = func(assemble.Choice) (Model, error) { return c.Model, nil }
	case c.ModelFactory != nil:
		models.Make = func(choice assemble.Choice) (Model, error) {
			return c.ModelFactory(ModelChoice{choice.Role, choice.Requested, choice.Default, choice.Temperature, choice.MaxTokens})
		}
	}
	return models
}

// withModelOptions lets Endpoint and FallbackModels take the place of their variables.
func (c Config) withModelOptions(env config.Env) (config.Env, error) {
	var window string
	if c.Endpoint.ContextWindow != 0 {
		window = strconv.Itoa(c.Endpoint.ContextWindow)
	}
	for _, option := range []struct{ field, variable, value string }{
		{"Endpoint.API", "ARCHMAX_API", c.Endpoint.API},
		{"Endpoint.KeyHeader", "ARCHMAX_API_KEY_HEADER", c.Endpoint.KeyHeader},
		{"Endpoint.ContextWindow", "ARCHMAX_CONTEXT_WINDOW", window},
		{"Endpoint.ReasoningEffort", "ARCHMAX_REASONING_EFFORT", c.Endpoint.ReasoningEffort},
		{"FallbackModels", "ARCHMAX_FALLBACK_MODELS", strings.Join(c.FallbackModels, ",")},
	} {
		if option.value == "" {
			continue
		}
		if c.Model != nil || c.ModelFactory != nil {
			return env, errors.New("Config." + option.field + " is for the endpoint, and cannot be used with Config.Model or Config.ModelFactory")
		}
		if _, err := (config.Env{}).With(option.variable, option.value).Settings(); err != nil {
			return env, fmt.Errorf("%s: %w", "Config."+option.field, err)
		}
		env = env.With(option.variable, option.value)
	}
	return env, nil
}
