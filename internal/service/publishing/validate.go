package publishing

import (
	"context"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// addDiagnostics validates the workflows that a release touches. The release is already stored, so a failure to
// validate becomes a warning.
func (s *Service) addDiagnostics(ctx context.Context, opened *identity.OpenedAgent, r *Release) {
	diagnostics, err := s.validate(ctx, opened, *r)
	if err != nil {
		s.Log.Error("validation failed", "commit", r.Commit, "error", err)
		diagnostics = []diag.Diagnostic{{Severity: diag.Warning, Code: "validation.failed", Message: "The version was stored, but could not be validated. Validate it again."}}
	}
	r.Diagnostics = diagnostics
}

func (s *Service) validate(ctx context.Context, opened *identity.OpenedAgent, r Release) ([]diag.Diagnostic, error) {
	files, err := versions.Open(s.DB.Live(ctx), opened.Agent.ID).At(r.Commit)
	if err != nil {
		return nil, err
	}
	slugs, touched, err := touchedWorkflows(files.FS(), r.changes)
	if err != nil {
		return nil, err
	}
	if !touched {
		return []diag.Diagnostic{}, nil
	}
	return s.Content.ValidateWorkflows(files, r.layout, slugs)
}

// touchedWorkflows lists the workflows to validate. These are the edited ones, or all of them if the changes delete a
// workflow, break a skill or edit a mount. touched is false if there is nothing to validate.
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
			text, _ := textfile.Read(files, path.Join(segments[0], segments[1], workspace.SkillFile)) // A skill that cannot be read counts as broken.
			affectsAll = !workspace.SoundSkill(segments[1], text)
		default:
			affectsAll = policy.Within(c.Path, authored.MountsFolder)
		}
		if affectsAll {
			slugs, err = workflow.List(files)
			return lists.SortedSet(slices.AppendSeq(slugs, maps.Keys(edited))), true, err
		}
	}
	return slices.Sorted(maps.Keys(edited)), len(edited) > 0, nil
}
