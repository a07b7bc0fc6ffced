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
	"github.com/archmax/archmax/internal/service/content/storage"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A MountLayout is the governed mounts that some content has in an environment, and whether each is writable.
type MountLayout map[string]bool

// MountLayout gives the layout that some files have with the environment's Storage and kit as they are now.
func (env *EnvironmentTx) MountLayout(files versions.Snapshot) (MountLayout, error) {
	hasKit, err := env.service.Kits.IsLinked(env)
	if err != nil {
		return nil, err
	}
	return env.MountLayoutWith(files, hasKit)
}

func (env *EnvironmentTx) MountLayoutWith(files versions.Snapshot, kit bool) (MountLayout, error) {
	mounts, err := MountsIn(files)
	if err != nil {
		return nil, err
	}
	folders, err := storage.Folders(env.Tx, env.ID)
	l := MountLayout{}
	for _, mount := range mounts {
		l[mount.Slug] = !mount.ReadOnly
	}
	for _, f := range folders {
		l[f.Name] = true
	}
	if kit && !slices.ContainsFunc(slices.Collect(maps.Keys(l)), IsKnowledge) {
		l[KnowledgeMount] = false
	}
	return l, err
}

// A Validation is valid exactly when it has no error.
type Validation struct {
	Valid       bool              `json:"valid"`
	Diagnostics []diag.Diagnostic `json:"diagnostics" nullable:"false"`
}

func ValidationOf(findings []diag.Diagnostic) Validation {
	return Validation{!slices.ContainsFunc(findings, IsError), append([]diag.Diagnostic{}, findings...)}
}

func IsError(d diag.Diagnostic) bool { return d.Severity == diag.Error }

// Validate checks every workflow of the draft, or with a commit of a version.
func (s *Service) Validate(ctx context.Context, ref *EnvironmentRef, commit string) (Validation, error) {
	return Read(ctx, s, ref, func(env *EnvironmentTx) (v Validation, err error) {
		files, err := env.FindFiles(commit)
		if err != nil {
			return v, err
		}
		l, err := env.MountLayout(files)
		if err != nil {
			return v, err
		}
		slugs, err := workflow.List(files.FS())
		if err != nil {
			return v, err
		}
		findings, err := s.ValidateWorkflows(files, l, slugs)
		return ValidationOf(findings), err
	})
}

func (s *Service) ValidateWorkflows(files versions.Snapshot, l MountLayout, slugs []string) ([]diag.Diagnostic, error) {
	tree, err := s.Outline(files, l)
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

// Outline gives a workspace that knows its mounts and skills, and whose files must not be read.
func (s *Service) Outline(snapshot versions.Snapshot, l MountLayout) (*workspace.Workspace, error) {
	skills, err := snapshot.Repo.Lookup(snapshot.Tree, policy.SkillsDir)
	if err != nil {
		return nil, err
	}
	key := fmt.Sprint(skills.Hash, l)
	if known, ok := s.outlines.Get(key); ok {
		return known, nil
	}
	files := &struct{ fs.FS }{snapshot.FS()}
	mounts := workspace.DefaultMounts(files)
	for _, name := range slices.Sorted(maps.Keys(l)) {
		mounts = append(mounts, workspace.Mount{Name: name, FS: folder.NewMemory(), Writable: l[name], Governed: true})
	}
	tree, err := workspace.Open(mounts, nil)
	if err != nil {
		return nil, err
	}
	files.FS = folder.NewMemory() // lets go of the transaction
	// A skill may have been skipped because a read failed, which must not be remembered.
	if len(tree.Diagnostics()) == 0 {
		s.outlines.Add(key, tree)
	}
	return tree, nil
}
