package assemble

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/runtime/config"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/scripted"
	"github.com/archmax/archmax/internal/spec/connection"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// useEndpoints takes the models from the endpoint of the variables, and from the workspace's llm connections.
func (l *Local) useEndpoints(env config.Env, settings config.Settings) {
	// The settings are checked on first use, so that a malformed workflow is reported ahead of missing settings.
	key := func() (string, error) { return settings.APIKey, settings.CheckEndpoint() }
	router := Router{
		Usual: &Endpoint{Keys: settings.Connection(), Key: key, Files: l.Files, NoStreaming: !settings.Streaming},
		Named: localEndpoints(env, l.Files, settings.Streaming),
	}
	if _, l.Scripted = scripted.File(settings.BaseURL); l.Scripted {
		router.Named = func(string) *Endpoint { return nil } // the script stands in for every model
	} else if len(settings.FallbackModels) > 0 {
		l.Models.Fallbacks = &Fallbacks{Names: settings.FallbackModels, Router: router, Now: l.Now}
	}
	l.Models.Make = router.Maker(CallHooks{})
}

// localEndpoints reads a connection's file when a model's name first starts with its slug.
func localEndpoints(env config.Env, files fs.FS, streaming bool) func(slug string) *Endpoint {
	var known sync.Map
	return func(slug string) *Endpoint {
		endpoint, found := known.Load(slug)
		if !found {
			endpoint, _ = known.LoadOrStore(slug, localEndpoint(env, files, slug, streaming))
		}
		return endpoint.(*Endpoint)
	}
}

// localEndpoint is nil unless the slug is that of an llm connection, or of a file that may be meant as one.
func localEndpoint(env config.Env, files fs.FS, slug string, streaming bool) *Endpoint {
	if !workflow.ValidSlug(slug) {
		return nil
	}
	text, err := textfile.Read(files, connection.File(slug))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return Unusable(slug, err)
	}
	c, findings := connection.Parse(slug, text)
	if c == nil {
		return Unusable(slug, fmt.Errorf("%s: %s", findings[0].Place(), findings[0].Message))
	}
	if c.Kind != connection.LLM {
		return nil
	}
	key := func() (string, error) {
		if c.Credential == "" {
			return "", nil
		}
		return env.Credential(c.Credential)
	}
	return &Endpoint{Slug: slug, Keys: c.Keys, Key: key, Files: files, NoStreaming: !streaming}
}

// withSampling gives a program's own models the temperature and the limit that the variables set.
func withSampling(makeModel func(Choice) (model.Model, error), settings config.Settings) func(Choice) (model.Model, error) {
	return func(choice Choice) (model.Model, error) {
		choice.Temperature, choice.MaxTokens = cmp.Or(choice.Temperature, settings.Temperature), cmp.Or(choice.MaxTokens, settings.MaxTokens)
		return makeModel(choice)
	}
}
