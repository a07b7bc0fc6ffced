package assemble

import (
	"cmp"

	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// Models says where an engine's models come from, and what they cost.
type Models struct {
	// Make gives the model for a choice whose default is filled in.
	Make func(Choice) (model.Model, error)
	// Default is the id of the model that runs where a workflow names none.
	Default string
	// Prices are for the models whose connection has no rates.
	Prices map[string]model.Price
	// Fallbacks answer in place of a model that is down. If it is nil, none does.
	Fallbacks *Fallbacks
	// Cache applies where neither the agent nor its workflow says how to cache prompts.
	Cache engine.Cache
}

// A Choice is a request for a model. Zero values are not set.
type Choice struct {
	Role model.Purpose
	// Requested is the name that the workflow declares for a state or a rubric, or that of a fallback. It outranks Default.
	Requested string
	Default   string
	// Temperature and MaxTokens are what the workflow declares for its judge.
	Temperature *float64
	MaxTokens   int
	// Fallback means that the model is wanted in place of one that is down.
	Fallback bool

	// judge is Default, if that is the workflow's name for its judge. Only a workflow's names can choose a connection.
	judge string
}

// For gives the model of an agent, a rubric or a grader. The name is empty where the workflow has none.
func (m Models) For(role model.Purpose, name string) (model.Model, error) {
	choice := Choice{Role: role, Requested: name}
	if m.Fallbacks == nil {
		return m.choose(choice)
	}
	return m.Fallbacks.behind(choice, m)
}

// Judge gives the model that grades test cases. What the workflow declares for it outranks the defaults.
func (m Models) Judge(declared workflow.Judge) (model.Model, error) {
	return m.choose(Choice{Role: model.ForJudge, Default: declared.Model, judge: declared.Model, Temperature: declared.Temperature, MaxTokens: declared.MaxTokens})
}

func (m Models) choose(choice Choice) (model.Model, error) {
	choice.Default = cmp.Or(choice.Default, m.Default)
	made, err := m.Make(choice)
	if _, priced := made.(*pricedModel); priced || err != nil || made == nil || len(m.Prices) == 0 {
		return made, err
	}
	return &pricedModel{Model: made, rates: rateCard{prices: m.Prices, id: cmp.Or(model.InfoOf(made).ID, choice.Requested)}}, nil
}
