package breakage

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// wasDeleted tells a deleted workflow.yaml from one that was renamed by mistake, which leaves a new file in its folder.
func wasDeleted(before, after fs.FS, slug string) bool {
	left, _ := fs.ReadDir(after, path.Join(workflow.Folder, slug)) // The folder may be gone.
	return !slices.ContainsFunc(left, func(entry fs.DirEntry) bool {
		_, err := fs.Stat(before, workflow.File(slug, entry.Name()))
		return entry.Name() == workflow.SpecFile || err != nil
	})
}

// misplacedSpecs catches a workflow that seems deleted but was moved by mistake. It finds the new files that look like
// its spec and do not load where they are.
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
	for _, file := range added[:min(len(added), maxDiagnostics)] {
		var causes []diag.Diagnostic
		if folder := path.Base(path.Dir(file)); workflow.ValidSlug(folder) && file == workflow.File(folder, workflow.SpecFile) {
			_, err := after.env.WorkflowIn(after.files, folder)
			if err == nil {
				continue
			}
			refusal, broken := errors.AsType[*problem.Problem](err)
			if !broken {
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
