package cases

import (
	"context"
	"fmt"
	"sync"

	"github.com/archmax/archmax/internal/assemble"
	"github.com/archmax/archmax/internal/base/once"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/spec/workflow"
)

type (
	modelSource = func(assemble.Choice) (model.Model, error)
	toolSource  = func(context.Context, *workflow.Workflow) ([]engine.Tool, error)
)

// A memo keeps what the engines of all cases share.
type memo[K comparable, V any] struct {
	mu   sync.Mutex
	made map[K]V
}

func (m *memo[K, V]) get(key K, build func() (V, error)) (V, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if v, made := m.made[key]; made {
		return v, nil
	}
	v, err := build()
	if err == nil {
		m.made[key] = v
	}
	return v, err
}

// sharedModels asks the host for each model once in a suite.
func sharedModels(source modelSource) modelSource {
	models := memo[assemble.Choice, model.Model]{made: map[assemble.Choice]model.Model{}}
	return func(choice assemble.Choice) (model.Model, error) {
		return models.get(choice, func() (model.Model, error) { return source(choice) })
	}
}

// sharedTools asks for a workflow's tools once in a suite. A server that is
// down is only a warning, since cases that mock its tools can do without it.
func sharedTools(source toolSource, emit func(engine.Event)) toolSource {
	var tools once.Map[string, []engine.Tool]
	return func(ctx context.Context, w *workflow.Workflow) ([]engine.Tool, error) {
		return tools.Get(ctx, w.Slug, func() ([]engine.Tool, error) {
			found, err := source(ctx, w)
			if err != nil && ctx.Err() == nil {
				emit(warning("tools", fmt.Sprintf("Some tools of '%s' are missing, so only mocks can answer for them: %v", w.Slug, err)))
				err = nil
			}
			return found, err
		})
	}
}
