package engine

import (
	"context"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
)

// A Binding holds the parts of a [Config] that may differ between invocations of
// the same workflows. On the server, for example, each firing writes under its own
// lease and pays for its own model calls.
type Binding struct {
	Store   session.Store
	Models  func(purpose model.Purpose, id string) (model.Model, error)
	OnEvent func(Event)
	Launch  Launcher
	// Intercept is nil to keep the engine's.
	Intercept func(ctx context.Context, tool Tool, call ToolCall, run func() (string, error)) (string, error)
	// Tools replace the Run of those in Config.Tools that have the same Name and Connection.
	// They add no tool, and change nothing else about one.
	Tools []Tool
}

// With gives an engine that uses the binding, and shares the workflows that e loads. It is cheap.
func (e *Engine) With(b Binding) *Engine {
	config := e.config
	config.Store, config.Models, config.OnEvent = b.Store, b.Models, b.OnEvent
	config.Launch = b.Launch
	if b.Intercept != nil {
		config.Intercept = b.Intercept
	}
	return &Engine{config: config, tracer: e.tracer, origin: e.origin, boundTools: b.Tools}
}

// bound gives a host's tool with the function that this engine's binding has for it, if any.
func (e *Engine) bound(tool Tool) Tool {
	for _, other := range e.boundTools {
		if other.Name == tool.Name && other.Connection == tool.Connection {
			tool.Run = other.Run
		}
	}
	return tool
}
