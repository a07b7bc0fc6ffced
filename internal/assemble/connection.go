package assemble

import (
	"cmp"
	"context"
	"io/fs"
	"net/http"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/provider"
	"github.com/archmax/archmax/internal/runtime/model/scripted"
	"github.com/archmax/archmax/internal/runtime/model/transport"
	"github.com/archmax/archmax/internal/spec/connection"
)

// defaultMaxTokens limits the answers of a model that has a rate, since reserving a call's cost needs a worst case.
const defaultMaxTokens = 8192

// A ModelConnection is an llm connection, with what the host adds to it.
type ModelConnection struct {
	Connection connection.Keys
	// Key is the secret of the connection's credential, if it has one.
	Key string
	// Default is the id of the model that runs where a workflow names none.
	Default string
	// Files holds the replies, if the base URL is script:<file>.
	Files fs.FS
	// Transport defaults to one that all endpoints share.
	Transport http.RoundTripper
}

// A ModelSource gives models that report to some hooks. It is cheap, so each firing can have hooks of its own.
type ModelSource func(CallHooks) Models

// CallHooks let a host refuse the calls to an endpoint, and account for them. Either may be nil. A scripted model calls neither.
type CallHooks struct {
	// BeforeCall is asked once for a call, however many attempts follow. Its error is the call's.
	BeforeCall func(context.Context, *model.Request) error
	// Meter is asked before each attempt. Its error is the call's.
	Meter func(context.Context, PricedAttempt) (transport.Settle, error)
}

// NoModels fails with err when a model is asked for, so that work which needs none can go on.
func NoModels(err error) ModelSource {
	return func(CallHooks) Models {
		return Models{Make: func(Choice) (model.Model, error) { return nil, err }}
	}
}

// ConnectionModels gives the models of a connection. If it cannot be used, asking for a model says why.
func ConnectionModels(c ModelConnection) ModelSource {
	baseURL := c.Connection.Address()
	modelOf, err := provider.Open(transport.Endpoint{BaseURL: baseURL, Key: c.Key, Transport: c.Transport}, c.Files)
	if err != nil {
		return NoModels(err)
	}
	prices := pricesOf(c.Connection)
	_, isScript := scripted.File(baseURL)
	return func(hooks CallHooks) Models {
		if isScript {
			hooks = CallHooks{}
		}
		return Models{
			Default: c.Default, Temperature: c.Connection.Temperature, MaxTokens: c.Connection.MaxOutputTokens, Prices: prices,
			Make: func(choice Choice) (model.Model, error) { return hooks.model(modelOf, choice, prices), nil },
		}
	}
}

func (h CallHooks) model(modelOf provider.Provider, choice Choice, prices map[string]model.Price) model.Model {
	options := choice.options()
	if hasPrice(prices, choice.id()) {
		options.MaxTokens = cmp.Or(options.MaxTokens, defaultMaxTokens)
	}
	if h.Meter != nil {
		options.Meter = func(ctx context.Context, attempt transport.Attempt) (transport.Settle, error) {
			return h.Meter(ctx, PricedAttempt{attempt, prices})
		}
	}
	made := modelOf(choice.id(), options)
	if h.BeforeCall == nil {
		return made
	}
	return checkedModel{made, h.BeforeCall}
}

// A checkedModel asks check before each call.
type checkedModel struct {
	model.Model
	check func(context.Context, *model.Request) error
}

func (m checkedModel) Info() model.Info { return model.InfoOf(m.Model) }

func (m checkedModel) Complete(ctx context.Context, request *model.Request) (*model.Response, error) {
	if err := m.check(ctx, request); err != nil {
		return nil, err
	}
	return m.Model.Complete(ctx, request)
}
