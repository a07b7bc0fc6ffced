package archmax

import (
	"github.com/archmax/archmax/internal/assemble"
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
		models.Make = func(choice assemble.Choice) (Model, error) { return c.ModelFactory(ModelChoice(choice)) }
	}
	return models
}
