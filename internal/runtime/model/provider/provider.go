// Package provider chooses who serves the models at a base URL. A new provider is a
// package beside openai, built on transport, and one more case in [Open].
package provider

import (
	"io/fs"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/anthropic"
	"github.com/archmax/archmax/internal/runtime/model/openai"
	"github.com/archmax/archmax/internal/runtime/model/scripted"
	"github.com/archmax/archmax/internal/runtime/model/transport"
)

// A Provider gives the model of an id, which is cheap and contacts nobody.
type Provider func(id string, options transport.Options) model.Model

// Open checks an endpoint without contacting it. A base URL of script:<file> names one of files.
func Open(endpoint transport.Endpoint, files fs.FS) (Provider, error) {
	if file, isScript := scripted.File(endpoint.BaseURL); isScript {
		script, err := scripted.Load(files, file)
		if err != nil {
			return nil, err
		}
		return func(string, transport.Options) model.Model { return script }, nil
	}
	if endpoint.API == transport.Messages || endpoint.API == "" && anthropic.Serves(endpoint.BaseURL) {
		client, err := anthropic.New(endpoint)
		if err != nil {
			return nil, err
		}
		return client.Model, nil
	}
	client, err := openai.New(endpoint)
	if err != nil {
		return nil, err
	}
	return client.Model, nil
}
