package editor

import (
	"fmt"
	"io/fs"

	"github.com/archmax/archmax/internal/analysis/release"
	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// brokenInvariants gives a warning for each invariant that some path breaks. The workflow can still run, since the engine blocks the call.
func brokenInvariants(files fs.FS, slug string) (findings []diag.Diagnostic) {
	warn := func(line int, format string, args ...any) {
		findings = append(findings, diag.Diagnostic{
			Severity: diag.Warning, Code: "invariant.broken", File: workflow.File(slug, workflow.InvariantsFile), Line: line, Message: fmt.Sprintf(format, args...),
		})
	}
	proof, err := release.Verify(files, slug, nil, release.Host{})
	if err != nil {
		warn(0, "The invariants cannot be proved: %v.", err)
	}
	for _, finding := range proof.Invariants {
		if path := finding.Counterexample; !finding.Holds && path != nil {
			warn(finding.Rule.Line, "The rule %q is broken by the path %s. The engine would block that call.", finding.Text, path.Text)
		}
	}
	return findings
}
