package content

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/content/versions"
)

// MaxDescription is a version's, in characters.
const MaxDescription = 2000

func (env *EnvironmentTx) Author() git.Author {
	return git.Author{Name: env.Caller.Name, Email: env.Caller.Email, When: env.Tx.Now.Time}
}

func (env *EnvironmentTx) ResetDraft(head git.Hash) ([]git.Change, error) {
	env.wasReset = true
	changes, err := env.Draft.Reset(env.Branch, head)
	return changes, cmp.Or(err, versions.ForgetEditors(env.Tx, env.ID))
}

// Reset returns the draft to a commit without making a version.
func (env *EnvironmentTx) Reset(head git.Hash) error {
	if _, err := env.ResetDraft(head); err != nil {
		return err
	}
	return env.RefreshSettings()
}

// UserChanges lists the pending changes that someone made, which leaves out the
// scaffolding of an environment that was never published.
func (env *EnvironmentTx) UserChanges() ([]versions.Change, error) {
	pending, err := env.Draft.Pending()
	if err != nil || !slices.Equal(pending, []versions.Change{{Path: authored.SettingsFile, Change: versions.Added}}) {
		return pending, err
	}
	if model, err := ModelIn(env.Draft); err != nil || model != (authored.Model{}) {
		return pending, err
	}
	return nil, nil
}

func (env *EnvironmentTx) RequireClean(inOrderTo string) error {
	pending, err := env.UserChanges()
	if len(pending) > 0 {
		return problem.Conflict("draft.pending", "%s. Publish or discard them, then %s.", DescribePending(env.Name, pending), inOrderTo)
	}
	return err
}

func DescribePending(environment string, pending []versions.Change) string {
	text := environment + " has pending changes to " + pending[0].Path
	if len(pending) > 1 {
		text += fmt.Sprintf(" and %d more", len(pending)-1)
	}
	return text
}

// A Reviewed names the draft that the caller looked at.
type Reviewed struct {
	Revision *int64 `json:"revision,omitempty" doc:"From the list of changes. If the draft has moved on since, the request is refused."`
}

func (r Reviewed) Check(env *EnvironmentTx) error {
	if r.Revision != nil && *r.Revision != env.Draft.Revision {
		return problem.Conflict("draft.moved", "The draft has changed since revision %d. Look at its changes again.", *r.Revision)
	}
	return nil
}

// Discard returns the draft to the current version.
func (s *Service) Discard(ctx context.Context, ref *EnvironmentRef, in Reviewed) error {
	return s.Change(ctx, ref, func(env *EnvironmentTx) error {
		if err := in.Check(env); err != nil {
			return err
		}
		if err := env.Reset(env.Draft.Head); err != nil {
			return err
		}
		return env.Audit("environment.discard", "")
	})
}
