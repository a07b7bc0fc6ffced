package archmax

import (
	"github.com/archmax/archmax/internal/analysis/validate"
)

// A Report is what [Validate] found.
type Report = validate.Report

// Validate checks a workflow against the workspace, and against the mounts and
// tools in c. It calls no model, runs no script and needs no settings. What is
// wrong with the files is in the report; the error is about c itself.
func Validate(c Config) (Report, error) {
	slug, err := c.slug()
	if err != nil {
		return Report{}, err
	}
	host := validate.Host{Mounts: c.mounts(), SkillSources: c.SkillSources, Tools: c.Tools, TriggerKeys: c.TriggerKeys}
	return validate.Validate(c.authored(), slug, host)
}
