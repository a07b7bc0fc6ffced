package archmax

import (
	"github.com/archmax/archmax/internal/check"
	"github.com/archmax/archmax/internal/engine"
	"github.com/archmax/archmax/internal/workflow"
)

// A Report is what [Validate] found.
type Report = check.Report

// Validate checks a workflow against the workspace, and against the mounts and
// tools in c. It calls no model, runs no script and needs no settings. What is
// wrong with the files is in the report; the error is about c itself.
func Validate(c Config) (Report, error) {
	slug, err := c.slug()
	if err != nil {
		return Report{}, err
	}
	host := check.Host{Mounts: c.mounts(), SkillSources: c.SkillSources, Tools: c.Tools, TriggerKeys: c.TriggerKeys}
	return check.Validate(c.authored(), slug, host)
}

// Graph draws a workflow in Mermaid, or fails with a [*LoadError].
func Graph(c Config) (string, error) {
	slug, err := c.slug()
	if err != nil {
		return "", err
	}
	w, err := engine.LoadWorkflow(c.authored(), slug)
	if err != nil {
		return "", err
	}
	return workflow.Mermaid(w), nil
}
