package platform

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/analysis/validate"
	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/folder"
	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/content/storage"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A layout is the governed mounts that some content has in an environment, and whether each is writable.
type layout map[string]bool

func (s *site) layoutOf(content versions.Snapshot) (layout, error) {
	live, err := s.liveContent()
	if err != nil {
		return nil, err
	}
	return s.layoutWith(content, live.KitID != "")
}

func (s *site) layoutWith(content versions.Snapshot, kit bool) (layout, error) {
	mounts, err := mountsIn(content)
	if err != nil {
		return nil, err
	}
	folders, err := storage.Folders(s.tx, s.ID)
	l := layout{}
	for _, mount := range mounts {
		l[mount.Slug] = !mount.ReadOnly
	}
	for _, f := range folders {
		l[f.Name] = true
	}
	if kit && !slices.ContainsFunc(slices.Collect(maps.Keys(l)), isKnowledge) {
		l[knowledgeMount] = false
	}
	return l, err
}

// A Validation is valid exactly when it has no error.
type Validation struct {
	Valid       bool              `json:"valid"`
	Diagnostics []diag.Diagnostic `json:"diagnostics" nullable:"false"`
}

func validationOf(findings []diag.Diagnostic) Validation {
	return Validation{!slices.ContainsFunc(findings, isError), append([]diag.Diagnostic{}, findings...)}
}

func isError(d diag.Diagnostic) bool { return d.Severity == diag.Error }

// Validate checks every workflow of the draft, or with a commit of a version.
func (e *EnvironmentScope) Validate(ctx context.Context, commit string) (Validation, error) {
	return reading(ctx, e, func(s *site) (v Validation, err error) {
		content, err := s.content(commit)
		if err != nil {
			return v, err
		}
		l, err := s.layoutOf(content)
		if err != nil {
			return v, err
		}
		slugs, err := workflow.List(content.FS())
		if err != nil {
			return v, err
		}
		findings, err := e.platform().validate(content, l, slugs)
		return validationOf(findings), err
	})
}

// diagnose cannot fail a release, which is stored by now.
func (a *AgentScope) diagnose(ctx context.Context, r *Release) {
	p := a.caller.p
	content, err := versions.Open(p.db.Live(ctx), a.agent.ID).At(r.Commit)
	var slugs []string
	var touched bool
	if err == nil {
		slugs, touched, err = touchedWorkflows(content.FS(), r.changes)
	}
	if r.Diagnostics = []diag.Diagnostic{}; err == nil && touched {
		r.Diagnostics, err = p.validate(content, r.layout, slugs)
	}
	if err != nil {
		p.config.Log.Error("validation failed", "commit", r.Commit, "error", err)
		r.Diagnostics = []diag.Diagnostic{{Severity: diag.Warning, Code: "validation.failed", Message: "The version was stored, but could not be validated. Validate it again."}}
	}
}

// touchedWorkflows gives those that were edited, or all if something they may rely on is gone or broken.
func touchedWorkflows(files fs.FS, changes []git.Change) (slugs []string, touched bool, err error) {
	edited := map[string]bool{}
	for _, c := range changes {
		segments, gone := strings.Split(c.Path, "/"), !c.New.IsFile()
		var affectsAll bool
		switch {
		case len(segments) > 2 && segments[0] == policy.Workflows:
			affectsAll = gone && c.Path == workflow.File(segments[1], workflow.SpecFile)
			if _, err := fs.Stat(files, path.Join(segments[:2]...)); err == nil {
				edited[segments[1]] = true
			}
		case len(segments) == 3 && segments[0] == policy.SkillsDir && strings.EqualFold(segments[2], workspace.SkillFile):
			text, _ := textfile.Read(files, path.Join(segments[0], segments[1], workspace.SkillFile)) // unread is unsound
			affectsAll = !workspace.SoundSkill(segments[1], text)
		default:
			affectsAll = policy.Within(c.Path, authored.MountsFolder)
		}
		if affectsAll {
			slugs, err = workflow.List(files)
			return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slugs, maps.Keys(edited))))), true, err
		}
	}
	return slices.Sorted(maps.Keys(edited)), len(edited) > 0, nil
}

func (p *Platform) validate(content versions.Snapshot, l layout, slugs []string) ([]diag.Diagnostic, error) {
	tree, err := p.outline(content, l)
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
		add(validate.In(tree, content.FS(), slug, validate.Host{}).Diagnostics)
	}
	add(tree.Diagnostics())
	return findings, nil
}

// outline gives a workspace that knows its mounts and skills, and whose files must not be read.
func (p *Platform) outline(content versions.Snapshot, l layout) (*workspace.Workspace, error) {
	skills, err := content.Repo.Lookup(content.Tree, policy.SkillsDir)
	if err != nil {
		return nil, err
	}
	key := fmt.Sprint(skills.Hash, l)
	if known, ok := p.workspaces.Get(key); ok {
		return known, nil
	}
	files := &struct{ fs.FS }{content.FS()}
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
		p.workspaces.Add(key, tree)
	}
	return tree, nil
}
