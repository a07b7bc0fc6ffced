package assemble

import (
	"cmp"
	"context"
	"io/fs"
	"net/http"

	"github.com/archmax/archmax/internal/base/once"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/provider"
	"github.com/archmax/archmax/internal/runtime/model/scripted"
	"github.com/archmax/archmax/internal/runtime/model/transport"
	"github.com/archmax/archmax/internal/spec/connection"
)

// defaultMaxTokens limits the answers of a model that has a rate, since reserving a call's cost needs a worst case.
const defaultMaxTokens = 8192

// An Endpoint serves the models of an llm connection, or those that the environment variables describe.
// Its fields must not change once it is in use.
type Endpoint struct {
	// Slug is empty for the endpoint of the variables.
	Slug string
	Keys connection.Keys
	// Key gives the secret, if there is one. Its error is that of each model.
	Key func() (string, error)
	// Files holds the replies, if the base URL is script:<file>.
	Files fs.FS
	// Transport defaults to one that all endpoints share.
	Transport   http.RoundTripper
	NoStreaming bool

	// providers has one for each API that the models use.
	providers once.Map[string, provider.Provider]
}

// CallHooks let a host refuse the calls to an endpoint, and account for them. Either may be nil. A scripted model calls neither.
type CallHooks struct {
	// BeforeCall is asked once for a call, however many attempts follow. Its error is the call's.
	BeforeCall func(ctx context.Context, connection string, request *model.Request) error
	// Meter is asked before each attempt. Its error is the call's.
	Meter func(context.Context, PricedAttempt) (transport.Settle, error)
}

// keysOf gives a model's own settings, and the connection's where it has none.
func (e *Endpoint) keysOf(id string) connection.ModelKeys {
	own, _ := model.Lookup(e.Keys.Models, id)
	return connection.ModelKeys{
		API: cmp.Or(own.API, e.Keys.API), ContextWindow: cmp.Or(own.ContextWindow, e.Keys.ContextWindow),
		ReasoningEffort: cmp.Or(own.ReasoningEffort, e.Keys.ReasoningEffort), MaxOutputTokens: cmp.Or(own.MaxOutputTokens, e.Keys.MaxOutputTokens),
	}
}

// Address gives what a client needs to reach the endpoint by one API, which is empty to leave it to the client.
func (e *Endpoint) Address(api string) (transport.Endpoint, error) {
	key, err := e.Key()
	return transport.Endpoint{
		BaseURL: e.Keys.Address(), Key: key, KeyHeader: e.Keys.KeyHeader, API: transport.API(api), NoStreaming: e.NoStreaming, Transport: e.Transport,
	}, err
}

func (e *Endpoint) provider(api string) (provider.Provider, error) {
	return e.providers.Get(context.Background(), api, func() (provider.Provider, error) {
		address, err := e.Address(api)
		if err != nil {
			return nil, err
		}
		return provider.Open(address, e.Files)
	})
}

// model contacts nobody. What the choice sets outranks the endpoint's settings.
func (e *Endpoint) model(id string, choice Choice, hooks CallHooks) (model.Model, error) {
	keys := e.keysOf(id)
	modelOf, err := e.provider(keys.API)
	if err != nil {
		return nil, err
	}
	options := transport.Options{
		Temperature: cmp.Or(choice.Temperature, e.Keys.Temperature), MaxTokens: cmp.Or(choice.MaxTokens, keys.MaxOutputTokens),
		MaxTokensSetting: e.maxTokensSetting(id, choice), ContextWindow: keys.ContextWindow, ReasoningEffort: keys.ReasoningEffort,
	}
	if _, isScript := scripted.File(e.Keys.Address()); isScript {
		return modelOf(id, options), nil
	}
	rates := rateCard{prices: pricesOf(e.Keys), id: id, cautious: true}
	if _, rated := rates.price("", ""); rated {
		options.MaxTokens = cmp.Or(options.MaxTokens, defaultMaxTokens)
	}
	if hooks.Meter != nil {
		options.Meter = e.meter(hooks, rates, model.InfoOf(modelOf(id, options)).Provider, choice.Fallback)
	}
	made := modelOf(id, options)
	if hooks.BeforeCall != nil || hooks.Meter != nil {
		made = hookedModel{made, e.Slug, hooks}
	}
	if len(rates.prices) > 0 {
		made = &pricedModel{Model: made, rates: rates}
	}
	return made, nil
}

// maxTokensSetting names the setting that limits a model's answers.
func (e *Endpoint) maxTokensSetting(id string, choice Choice) string {
	switch own, _ := model.Lookup(e.Keys.Models, id); {
	case choice.MaxTokens != 0:
		return "the workflow's tests.judge.modelOptions.maxTokens"
	case e.Slug == "":
		return "ARCHMAX_MAX_TOKENS"
	case own.MaxOutputTokens != 0:
		return "this model's maxOutputTokens under models in the connection " + e.Slug
	}
	return "maxOutputTokens in the connection " + e.Slug
}

func (e *Endpoint) meter(hooks CallHooks, rates rateCard, providerName string, isFallback bool) transport.Meter {
	return func(ctx context.Context, attempt transport.Attempt) (transport.Settle, error) {
		cacheTTL, _ := ctx.Value(cacheTTLKey{}).(string)
		priced := PricedAttempt{Attempt: attempt, Connection: e.Slug, Provider: providerName}
		if priced.price, priced.Rated = rates.price("", cacheTTL); priced.Rated {
			return hooks.Meter(ctx, priced)
		}
		if similar := model.SimilarPriced(rates.prices, rates.id); similar != "" {
			priced.NeedsRate = "the rate of " + similar + " is for another model"
		} else if isFallback {
			priced.NeedsRate = "a fallback needs one"
		}
		return hooks.Meter(ctx, priced)
	}
}

// cacheTTLKey tells the meter how long the request's cache lasts, which the price of a write depends on.
type cacheTTLKey struct{}

// A hookedModel asks the host before each call.
type hookedModel struct {
	model.Model
	connection string
	hooks      CallHooks
}

func (m hookedModel) Info() model.Info { return model.InfoOf(m.Model) }

func (m hookedModel) Complete(ctx context.Context, request *model.Request) (*model.Response, error) {
	if m.hooks.BeforeCall != nil {
		if err := m.hooks.BeforeCall(ctx, m.connection, request); err != nil {
			return nil, err
		}
	}
	return m.Model.Complete(context.WithValue(ctx, cacheTTLKey{}, request.CacheTTL), request)
}

// LeastReserve is what each call to a model reserves for its answer alone, in US dollars. It is 0 for a model without a rate.
func LeastReserve(c connection.Keys, id string) float64 {
	price, _ := model.PriceOf(pricesOf(c), id)
	return price.Cost(model.Usage{OutputTokens: int64(cmp.Or((&Endpoint{Keys: c}).keysOf(id).MaxOutputTokens, defaultMaxTokens))})
}
