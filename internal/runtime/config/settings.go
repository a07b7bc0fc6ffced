package config

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/scripted"
	"github.com/archmax/archmax/internal/spec/connection"
)

const (
	baseURLVariable = "ARCHMAX_API_BASE_URL"
	keyVariable     = "ARCHMAX_API_KEY"
	modelVariable   = "ARCHMAX_MODEL"
)

// Settings say which model to call, and how.
type Settings struct {
	BaseURL, APIKey, Model string
	KeyHeader              string
	// AllModels holds for every model, except where ByModel has another value.
	AllModels      connection.ModelKeys
	ByModel        map[string]connection.ModelKeys
	FallbackModels []string
	// Temperature is nil and MaxTokens 0 when the endpoint's default applies.
	Temperature *float64
	MaxTokens   int
	// Streaming and PromptCache are on unless switched off.
	Streaming, PromptCache bool
	// PromptCacheTTL is "5m" or "1h".
	PromptCacheTTL string
	// Prices is nil, or holds the one entry model.DefaultPrice.
	Prices map[string]model.Price
}

// Settings reads an empty variable as not set, which is no error here. The
// error names every malformed variable, and shows no value.
func (e Env) Settings() (Settings, error) {
	r := &reader{env: e}
	settings := Settings{
		BaseURL:        r.text(baseURLVariable),
		APIKey:         r.text(keyVariable),
		Model:          r.text(modelVariable),
		KeyHeader:      r.keyHeader("ARCHMAX_API_KEY_HEADER"),
		FallbackModels: r.fallbacks("ARCHMAX_FALLBACK_MODELS"),
		Temperature:    r.number("ARCHMAX_TEMPERATURE", "a number from 0 up, such as 0.7"),
		MaxTokens:      r.count("ARCHMAX_MAX_TOKENS"),
		Streaming:      r.on("ARCHMAX_STREAMING"),
		PromptCache:    r.on("ARCHMAX_PROMPT_CACHE"),
		PromptCacheTTL: r.lifetime("ARCHMAX_PROMPT_CACHE_TTL"),
		Prices:         r.prices(),
	}
	settings.AllModels, settings.ByModel = r.modelKeys()
	return settings, errors.Join(r.errs...)
}

// CheckEndpoint names each variable that a model call needs and that is not set.
func (s Settings) CheckEndpoint() error {
	if _, isScript := scripted.File(s.BaseURL); isScript {
		return nil
	}
	var missing []string
	for _, required := range []struct{ value, name, example string }{
		{s.BaseURL, baseURLVariable, "such as https://openrouter.ai/api/v1, or script:<file> for the scripted model"},
		{s.APIKey, keyVariable, "any text, if the endpoint checks none"},
		{s.Model, modelVariable, "the endpoint's id for the model"},
	} {
		if required.value == "" {
			missing = append(missing, required.name+" ("+required.example+")")
		}
	}
	if missing == nil {
		return nil
	}
	return fmt.Errorf("the model is not configured: set %s in the workspace's .env or in the environment, where an empty value hides the file's",
		strings.Join(missing, " and "))
}

// A reader collects the errors of the variables that it reads.
type reader struct {
	env  Env
	errs []error
}

func (r *reader) get(name string) string { return strings.TrimSpace(r.env.Get(name)) }

func (r *reader) reject(name, wanted string) {
	place := r.env.variables[name].place
	if place != "" {
		place += ": "
	}
	r.errs = append(r.errs, fmt.Errorf("%s%s must be %s", place, name, wanted))
}

// text refuses quotes, which docker's --env-file and cmd's set leave in a value.
func (r *reader) text(name string) string {
	text := r.get(name)
	if startsWithAny(text, quotes+curlyQuotes) {
		r.reject(name, "given without the quotes that have become part of its value")
	}
	return text
}

func (r *reader) number(name, wanted string) *float64 {
	if r.get(name) == "" {
		return nil
	}
	number, err := strconv.ParseFloat(r.get(name), 64)
	if err != nil || number < 0 || math.IsInf(number, 0) || math.IsNaN(number) {
		r.reject(name, wanted)
		return nil
	}
	return &number
}

func (r *reader) count(name string) int {
	if r.get(name) == "" {
		return 0
	}
	count, err := strconv.Atoi(r.get(name))
	if err != nil || count < 1 {
		r.reject(name, "a whole number from 1 up, in digits only, such as 4096")
		return 0
	}
	return count
}

func (r *reader) on(name string) bool {
	switch strings.ToLower(r.get(name)) {
	case "0", "false", "off", "no":
		return false
	case "", "1", "true", "on", "yes":
	default:
		r.reject(name, "1, true, on or yes, or else 0, false, off or no")
	}
	return true
}

func (r *reader) lifetime(name string) string {
	switch strings.ToLower(r.get(name)) {
	case "1h":
		return "1h"
	case "", "5m":
	default:
		r.reject(name, "5m or 1h")
	}
	return "5m"
}

func (r *reader) prices() map[string]model.Price {
	const wanted = "a number of US dollars per million tokens, such as 2.5"
	input, output := r.number("ARCHMAX_PRICE_INPUT", wanted), r.number("ARCHMAX_PRICE_OUTPUT", wanted)
	price := model.Price{CacheRead: r.number("ARCHMAX_PRICE_CACHE_READ", wanted), CacheWrite: r.number("ARCHMAX_PRICE_CACHE_WRITE", wanted)}
	if input == nil && output == nil && price == (model.Price{}) {
		return nil
	}
	if input != nil {
		price.Input = *input
	}
	if output != nil {
		price.Output = *output
	}
	return map[string]model.Price{model.DefaultPrice: price}
}
