package content

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/archmax/archmax/internal/analysis/validate"
	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/folder"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// Validate checks every workflow of the draft, or of a version if commit is given.
func (s *Service) Validate(ctx context.Context, ref *EnvironmentRef, commit string) (Validation, error) {
	return Read(ctx, s, ref, func(env *EnvironmentTx) (Validation, error) {
		files, err := env.FindFiles(commit)
		if err != nil {
			return Validation{}, err
		}
		layout, err := env.MountLayout(files)
		if err != nil {
			return Validation{}, err
		}
		slugs, err := workflow.List(files.FS())
		if err != nil {
			return Validation{}, err
		}
		findings, err := s.ValidateWorkflows(files, layout, slugs)
		return ValidationOf(findings), err
	})
}

// ValidateWorkflows checks the named workflows and the skills in files. It reports each finding once.
func (s *Service) ValidateWorkflows(files versions.Snapshot, layout MountLayout, slugs []string) ([]diag.Diagnostic, error) {
	tree, err := s.Outline(files, layout)
	if err != nil {
		return nil, err
	}
	findings, seen := []diag.Diagnostic{}, map[diag.Diagnostic]bool{}
	add := func(more []diag.Diagnostic) {
		for _, d := range more {
			if !seen[d] {
				findings, seen[d] = append(findings, d), true
			}
		}
	}
	for _, slug := range slugs {
		add(validate.In(tree, files.FS(), slug, validate.Host{}).Diagnostics)
	}
	add(tree.Diagnostics())
	return findings, nil
}

// A Validation is the result of checking workflows. It is valid if none of its diagnostics is an error.
type Validation struct {
	Valid       bool              `json:"valid"`
	Diagnostics []diag.Diagnostic `json:"diagnostics" nullable:"false"`
}

// ValidationOf wraps findings in a Validation.
func ValidationOf(findings []diag.Diagnostic) Validation {
	return Validation{!slices.ContainsFunc(findings, IsError), append([]diag.Diagnostic{}, findings...)}
}

// IsError reports whether a diagnostic has the severity of an error.
func IsError(d diag.Diagnostic) bool { return d.Severity == diag.Error }

// Outline returns a workspace that knows the names of its mounts and its skills, which is enough to check workflows.
// Outlines are cached beyond the transaction, so do not read files through one.
func (s *Service) Outline(snapshot versions.Snapshot, layout MountLayout) (*workspace.Workspace, error) {
	skills, err := snapshot.Repo.Lookup(snapshot.Tree, policy.SkillsDir)
	if err != nil {
		return nil, err
	}
	key := fmt.Sprint(skills.Hash, layout)
	if known, ok := s.outlines.Get(key); ok {
		return known, nil
	}
	// The wrapper lets us detach the snapshot below, once the skills have been read.
	files := &struct{ fs.FS }{snapshot.FS()}
	mounts := workspace.DefaultMounts(files)
	for _, name := range slices.Sorted(maps.Keys(layout)) {
		mounts = append(mounts, workspace.Mount{Name: name, FS: folder.NewMemory(), Writable: layout[name], Governed: true})
	}
	tree, err := workspace.Open(mounts, nil)
	if err != nil {
		return nil, err
	}
	files.FS = folder.NewMemory() // the cache must not keep the transaction
	// A skill may have been skipped because a read failed, so an outline with findings is not cached.
	if len(tree.Diagnostics()) == 0 {
		s.outlines.Add(key, tree)
	}
	return tree, nil
}
