package content

import (
	"fmt"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/assemble"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/names"
	"github.com/archmax/archmax/internal/service/wire"
	"github.com/archmax/archmax/internal/spec/connection"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// CodeNoModelConnection is the code of the notice that a model's connection is missing, or is not of the kind llm.
const CodeNoModelConnection = "model.connection"

// NoModelConnection returns that notice.
func NoModelConnection(model authored.Model) wire.Notice {
	return wire.Notice{Code: CodeNoModelConnection, Message: fmt.Sprintf("The model needs an llm connection named %.64q, here or in a parent's current version.", model.Connection)}
}

// ModelProblems returns a notice for each of the models that has no connection or no rate.
func ModelProblems(models authored.Models, connections map[string]Connection) (notices []wire.Notice) {
	for _, model := range models.All() {
		c := connections[model.Connection]
		if c.Kind != connection.LLM {
			notices = append(notices, NoModelConnection(model))
			continue
		}
		rated, similar := assemble.HasRate(c.Keys, model.Model)
		if rated {
			continue
		}
		consequence := ", so its spend cannot be measured and no spend cap is enforced for it, unless the endpoint reports what each call costs."
		if similar != "" {
			consequence = ", since the rate of " + similar + " is for another model. A workflow that has a spend cap cannot call it until it has a rate of its own."
		} else if model != models.Agent {
			consequence = ", so this fallback is not used for a workflow that has a spend cap."
		}
		notices = append(notices, wire.Notice{Code: "model.unrated", Message: "The connection " + model.Connection + " has no rate for " + model.Model + consequence})
	}
	return notices
}

// ModelNamed returns the model that a workflow means by a name. An empty name means the usual model.
func ModelNamed(name string, usual authored.Model, connections map[string]Connection) authored.Model {
	slug, id := connection.SplitModel(name, func(slug string) bool { return connections[slug].Kind == connection.LLM })
	if slug != "" {
		usual.Connection = slug
	}
	if id != "" {
		usual.Model = id
	}
	return usual
}

// NamedModelProblems is [ModelProblems] for the models that a workflow of the draft names, other than the usual one.
func (env *EnvironmentTx) NamedModelProblems(w *workflow.Workflow, usual authored.Model) (notices []wire.Notice, err error) {
	connections, err := env.DraftConnections()
	for _, name := range w.ModelNames() {
		if model := ModelNamed(name, usual, connections); model != usual && model.Connection != "" {
			notices = append(notices, ModelProblems(authored.Models{Agent: model}, connections)...)
		}
	}
	return notices, err
}

func (env *EnvironmentTx) changeModels(before Profile, change ProfileChange) (err error) {
	was := authored.Models{Agent: before.Model, Fallbacks: before.FallbackModels}
	models := authored.Models{Agent: was.Agent, Fallbacks: slices.Clone(wire.Given(change.FallbackModels, was.Fallbacks))}
	if change.Model.Given {
		models.Agent = change.Model.Value
	}
	if models.Equal(was) {
		return nil
	}
	if models.Agent != was.Agent && models.Agent != (authored.Model{}) {
		if models.Agent, err = env.checkModel(models.Agent); err != nil {
			return err
		}
	}
	var listed []string
	for i, fallback := range models.Fallbacks {
		if !slices.Contains(was.Fallbacks, fallback) {
			if models.Fallbacks[i], err = env.checkModel(fallback); err != nil {
				return err
			}
		}
		name := models.Fallbacks[i].String()
		if slices.Contains(listed, name) {
			return problem.Invalid("model.repeated", "The fallback %s is listed twice. Remove one.", name)
		}
		listed = append(listed, name)
	}
	if err := env.setModels(models); err != nil {
		return err
	}
	detail := strings.TrimSpace(models.Agent.Connection + " " + models.Agent.Model)
	if listed != nil {
		detail += ", then " + strings.Join(listed, ", ")
	}
	return env.Audit("environment.model", detail)
}

// checkModel returns the model with its id cleaned. It fails unless the draft has its connection.
func (env *EnvironmentTx) checkModel(model authored.Model) (_ authored.Model, err error) {
	if model.Model, err = names.Name("model", model.Model); err != nil {
		return model, err
	}
	connections, err := env.DraftConnections()
	if err == nil && connections[model.Connection].Kind != connection.LLM {
		err = problem.Invalid(CodeNoModelConnection, "%s", NoModelConnection(model).Message)
	}
	return model, err
}
