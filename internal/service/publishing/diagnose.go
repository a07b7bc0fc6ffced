package publishing

import (
	"context"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// diagnose cannot fail a release, which is stored by now.
func (s *Service) diagnose(ctx context.Context, opened *identity.OpenedAgent, r *Release) {
	files, err := versions.Open(s.DB.Live(ctx), opened.Agent.ID).At(r.Commit)
	var slugs []string
	var touched bool
	if err == nil {
		slugs, touched, err = touchedWorkflows(files.FS(), r.changes)
	}
	if r.Diagnostics = []diag.Diagnostic{}; err == nil && touched {
		r.Diagnostics, err = s.Content.ValidateWorkflows(files, r.layout, slugs)
	}
	if err != nil {
		s.Log.Error("validation failed", "commit", r.Commit, "error", err)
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
