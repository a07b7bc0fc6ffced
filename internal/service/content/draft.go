package content

import (
	"context"
	"fmt"
	"slices"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/content/versions"
)

// PendingChanges lists every file in which a draft differs from the current version. The list has no pages, because all
// of it must describe the same revision.
type PendingChanges struct {
	Items    []versions.Change `json:"items" nullable:"false"`
	Revision int64             `json:"revision"`
}

// Changes lists how the draft differs from the current version. With diffs, each change includes a unified diff.
func (s *Service) Changes(ctx context.Context, ref *EnvironmentRef, diffs bool) (PendingChanges, error) {
	return Read(ctx, s, ref, func(env *EnvironmentTx) (PendingChanges, error) {
		pending, err := env.Draft.Pending()
		if err != nil {
			return PendingChanges{}, err
		}
		if diffs {
			draft, err := env.Draft.Snapshot()
			if err != nil {
				return PendingChanges{}, err
			}
			if err := draft.AddDiffs(pending, env.Draft.Published); err != nil {
				return PendingChanges{}, err
			}
		}
		return PendingChanges{Items: pending, Revision: env.Draft.Revision}, nil
	})
}

// Reviewed is the part of a request that says which revision of the draft the caller has seen.
type Reviewed struct {
	Revision *int64 `json:"revision,omitempty" doc:"From the list of changes. If the draft has moved on since, the request is refused."`
}

// Check fails if the request names a revision, and the draft has changed since then.
func (r Reviewed) Check(env *EnvironmentTx) error {
	if r.Revision != nil && *r.Revision != env.Draft.Revision {
		return problem.Conflict("draft.moved", "The draft has changed since revision %d. Look at its changes again.", *r.Revision)
	}
	return nil
}

// Discard drops all pending changes, so that the draft equals the current version.
func (s *Service) Discard(ctx context.Context, ref *EnvironmentRef, reviewed Reviewed) error {
	return s.Change(ctx, ref, func(env *EnvironmentTx) error {
		if err := reviewed.Check(env); err != nil {
			return err
		}
		if err := env.Reset(env.Draft.Head); err != nil {
			return err
		}
		return env.Audit("environment.discard", "")
	})
}

// Reset points the branch at a commit and drops the draft's edits, without making a version. It then updates the names
// in the settings file, which may be out of date in that commit.
func (env *EnvironmentTx) Reset(head git.Hash) error {
	if _, err := env.ResetDraft(head); err != nil {
		return err
	}
	return env.RefreshSettings()
}

// ResetDraft is like [EnvironmentTx.Reset], but leaves the settings file as the commit has it. It returns what changed
// in the published files.
func (env *EnvironmentTx) ResetDraft(head git.Hash) ([]git.Change, error) {
	env.wasReset = true
	changes, err := env.Draft.Reset(env.Branch, head)
	if err != nil {
		return nil, err
	}
	return changes, versions.ForgetEditors(env.Tx, env.ID)
}

// KeepingEdits runs work, which needs a draft without pending changes, and then makes those changes again.
func (env *EnvironmentTx) KeepingEdits(work func() error) error {
	pending, err := env.UserChanges()
	if err != nil {
		return err
	}
	editors, err := versions.Editors(env.Tx, env.ID)
	contents := make([][]byte, len(pending))
	for i := 0; i < len(pending) && err == nil; i++ {
		if pending[i].Change != versions.Deleted {
			contents[i], err = env.Draft.Read(pending[i].Path)
		}
	}
	if err == nil && len(pending) > 0 {
		err = env.Reset(env.Draft.Head)
	}
	if err == nil {
		err = work()
	}
	for i := 0; i < len(pending) && err == nil; i++ {
		if pending[i].Change != versions.Deleted {
			_, err = env.Draft.Write(pending[i].Path, contents[i])
		} else if err = env.Draft.Delete(pending[i].Path); problem.Missing(err) {
			err = nil
		}
	}
	for i := 0; i < len(editors) && err == nil; i++ {
		err = versions.NoteEditor(env.Tx, env.ID, editors[i])
	}
	return err
}

// UserChanges lists the pending changes that a person made. A new environment starts with a settings file that the
// server wrote, and that file alone does not count unless it has a model.
func (env *EnvironmentTx) UserChanges() ([]versions.Change, error) {
	pending, err := env.Draft.Pending()
	if err != nil || !slices.Equal(pending, []versions.Change{{Path: authored.SettingsFile, Change: versions.Added}}) {
		return pending, err
	}
	if models, err := ModelsIn(env.Draft); err != nil || len(models.All()) > 0 {
		return pending, err
	}
	return nil, nil
}

// RequireClean fails if a person has made pending changes. inOrderTo completes the sentence "Publish or discard them,
// then …".
func (env *EnvironmentTx) RequireClean(inOrderTo string) error {
	pending, err := env.UserChanges()
	if err != nil {
		return err
	}
	if len(pending) > 0 {
		return problem.Conflict("draft.pending", "%s. Publish or discard them, then %s.", DescribePending(env.Name, pending), inOrderTo)
	}
	return nil
}

// DescribePending summarizes one or more changes, as in "main has pending changes to AGENTS.md and 2 more".
func DescribePending(environment string, pending []versions.Change) string {
	text := environment + " has pending changes to " + pending[0].Path
	if len(pending) > 1 {
		text += fmt.Sprintf(" and %d more", len(pending)-1)
	}
	return text
}
