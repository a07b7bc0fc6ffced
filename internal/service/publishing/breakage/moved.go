package breakage

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// misplacedSpecs finds the new files that seem to be a deleted workflow's spec, and do not load where they are.
func misplacedSpecs(before, after State, slug string) (faults []diag.Diagnostic, err error) {
	old, err := before.files.Repo.Lookup(before.files.Tree, workflow.File(slug, workflow.SpecFile))
	if err != nil {
		return nil, err
	}
	specNames := []string{workflow.SpecFile, "workflow.yml", slug + ".yaml", slug + ".yml"}
	var added []string
	err = after.files.Repo.Diff(before.files.Tree, after.files.Tree, func(c git.Change) error {
		if c.Old.Hash.IsZero() && (c.New.Hash == old.Hash || slices.Contains(specNames, strings.ToLower(path.Base(c.Path)))) {
			added = append(added, c.Path)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, file := range added[:min(len(added), maxBreaks)] {
		var causes []diag.Diagnostic
		if folder := path.Base(path.Dir(file)); workflow.ValidSlug(folder) && file == workflow.File(folder, workflow.SpecFile) {
			_, err := after.environment.WorkflowIn(after.files, folder)
			refusal, broken := errors.AsType[*problem.Problem](err)
			if err == nil {
				continue
			} else if !broken {
				return nil, err
			}
			causes = refusal.Errors
		}
		faults = append(faults, diag.Diagnostic{Code: "workflow.moved", File: file, Message: fmt.Sprintf(
			"The workflow %s seems to have moved here, where it does not load. A spec must be valid, and be at workflows/<slug>/workflow.yaml with a lower-case slug.", slug)})
		faults = append(faults, causes...)
	}
	return faults, nil
}
