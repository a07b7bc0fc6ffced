package archmax

import (
	"github.com/archmax/archmax/internal/check"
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
