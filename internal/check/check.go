// Package check finds what is wrong with a workflow without running it.
package check

import (
	"io/fs"
	"slices"

	"github.com/archmax/archmax/internal/diag"
	"github.com/archmax/archmax/internal/workflow"
	"github.com/archmax/archmax/internal/workspace"
)

// A Host is what surrounds the workflow when it runs.
type Host struct {
	Mounts       []workspace.Mount
	SkillSources []string
	AlwaysOn     []string
	TriggerKeys  []string
}

// A Report is valid exactly when it has no error.
type Report struct {
	Workflow    string            `json:"workflow"`
	Valid       bool              `json:"valid"`
	Diagnostics []diag.Diagnostic `json:"diagnostics"`
}

// Validate reports all that it can find in one pass.
func Validate(authored fs.FS, slug string, host Host) Report {
	findings := append([]diag.Diagnostic{}, workflow.Open(authored, slug, host.TriggerKeys).Diagnostics()...)
	isError := func(d diag.Diagnostic) bool { return d.Severity == diag.Error }
	return Report{Workflow: slug, Valid: !slices.ContainsFunc(findings, isError), Diagnostics: findings}
}
