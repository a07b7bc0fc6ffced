package assemble

import (
	"cmp"

	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/transport"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// Models says where an engine's models come from, and what they cost.
type Models struct {
	// Make gives the model for a choice whose defaults are filled in.
	Make func(Choice) (model.Model, error)
	// Default is the id of the model that runs where a workflow names none.
	Default string
	// Temperature and MaxTokens are zero to leave them to the endpoint.
	Temperature *float64
	MaxTokens   int
	Prices      map[string]model.Price
	// Cache applies where neither the agent nor its workflow says how to cache prompts.
	Cache engine.Cache
}

// A Choice is a request for a model. Zero values are not set.
type Choice struct {
	Role model.Purpose
	// Requested is the id that the workflow declares for a state or a rubric. It outranks Default.
	Requested   string
	Default     string
	Temperature *float64
	MaxTokens   int
}

func (c Choice) id() string { return cmp.Or(c.Requested, c.Default) }

func (c Choice) options() transport.Options {
	return transport.Options{Temperature: c.Temperature, MaxTokens: c.MaxTokens}
}

// For gives the model of an agent, a rubric or a grader. The id is empty where the workflow names none.
func (m Models) For(role model.Purpose, id string) (model.Model, error) {
	return m.choose(Choice{Role: role, Requested: id})
}

// Judge gives the model that grades test cases. What the workflow declares for it outranks the defaults.
func (m Models) Judge(declared workflow.Judge) (model.Model, error) {
	return m.choose(Choice{Role: model.ForJudge, Default: declared.Model, Temperature: declared.Temperature, MaxTokens: declared.MaxTokens})
}

func (m Models) choose(choice Choice) (model.Model, error) {
	choice.Default = cmp.Or(choice.Default, m.Default)
	choice.Temperature = cmp.Or(choice.Temperature, m.Temperature)
	choice.MaxTokens = cmp.Or(choice.MaxTokens, m.MaxTokens)
	return m.Make(choice)
}
