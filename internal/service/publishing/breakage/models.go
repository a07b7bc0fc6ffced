package breakage

import (
	"strings"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/runtime/model/scripted"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/spec/connection"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// modelNeeds lists the connections that a workflow's models run on, and those of the fallbacks.
func (st State) modelNeeds(w *workflow.Workflow) (needs []need, err error) {
	names := w.ModelNames()
	if len(names) == 0 {
		return nil, nil
	}
	chosen, err := content.ModelsIn(st.files)
	if err != nil {
		return nil, err
	}
	inSettings := diag.Diagnostic{File: authored.SettingsFile, Field: "model"}
	needsUsual := false
	for _, name := range names {
		named := content.ModelNamed(name, authored.Model{}, st.connections)
		slug, _, hasSlash := strings.Cut(name, "/")
		n := need{name: "model " + name, fault: diag.Diagnostic{File: connection.File(slug)}}
		if named.Connection != "" {
			n.essential = true
			needs = append(needs, st.withModel(n, named))
			continue
		}
		needsUsual = true
		// This counts only if the connection was there before, since many ids have a slash of their own.
		if hasSlash {
			needs = append(needs, n.failing(content.CodeNoModelConnection,
				"The workflow %s names the model %.100q, but there would be no llm connection named %.64q.", w.Slug, name, slug))
		}
	}
	if needsUsual {
		needs = append(needs, st.withModel(need{name: "model", essential: true, fault: inSettings}, chosen.Agent))
	}
	for _, fallback := range chosen.Fallbacks {
		needs = append(needs, st.withModel(need{name: "fallback " + fallback.String(), essential: true, fault: inSettings}, fallback))
	}
	return needs, nil
}

// withModel returns the need with a fault unless a model is chosen, and its connection can be used.
func (st State) withModel(n need, model authored.Model) need {
	c := st.connections[model.Connection]
	if model == (authored.Model{}) {
		return n.failing(content.CodeNoModelConnection, "No model is chosen.")
	}
	if c.Kind != connection.LLM {
		return n.failing(content.CodeNoModelConnection, "%s", content.NoModelConnection(model).Message)
	}
	if file, isScript := scripted.File(c.Address()); isScript {
		if _, err := scripted.Load(st.files.FS(), file); err != nil {
			return n.failing("model.script", "%s.", problem.Capitalized(err))
		}
		return n
	}
	return st.withCredentialOf(n, c)
}
