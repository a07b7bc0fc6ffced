package platform

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/platform/gates"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/names"
)

// maxDescription is a version's, in characters.
const maxDescription = 2000

// A Release is a version that has just been made.
type Release struct {
	versions.Version
	Environment string            `json:"environment" doc:"The name of the one that has the version."`
	Previous    git.Hash          `json:"previous,omitzero" doc:"The version that was current before."`
	Diagnostics []diag.Diagnostic `json:"diagnostics" nullable:"false" doc:"What validation finds in the workflows and skills that it touches. They block it only if they break a working workflow, or under an enforced gate."`
	Warnings    []Notice          `json:"warnings,omitempty" doc:"The schedules that it adds to a fork, which start paused."`

	changes []git.Change
	layout  layout
}

func (s *site) author() git.Author {
	return git.Author{Name: s.caller.Name, Email: s.caller.Email, When: s.tx.Now.Time}
}

// commit puts a tree on the branch as a new version.
func (s *site) commit(tree git.Hash, v versions.Version, in Forcing) (Release, error) {
	title := strings.TrimSpace(strings.ToUpper(v.Kind[:1]) + v.Kind[1:] + " " + v.Source)
	c := git.Commit{Tree: tree, Message: cmp.Or(v.Description, title)}
	if v.Description != "" && v.Source != "" {
		c.Message += "\n\n" + title
	}
	if !s.draft.Head.IsZero() {
		c.Parents = []git.Hash{s.draft.Head}
	}
	v.Commit = s.repo.StageCommit(c, s.author())
	return s.land(v, in)
}

// land is the one way in which a commit becomes current, whatever asked for it.
func (s *site) land(v versions.Version, in Forcing) (r Release, err error) {
	previous, _, err := s.history.Current()
	if err != nil {
		return r, err
	}
	r = Release{Environment: s.Name, Previous: previous.Commit}
	if v.Author, v.AuthorName = s.caller.Email, s.caller.Name; v.Kind != versions.Restore {
		if err := s.admit(&v); err != nil {
			return r, err
		}
	}
	if err := s.keepWorking(v.Commit, in); err != nil {
		return r, err
	}
	if err := s.noteAuthors(v); err != nil {
		return r, err
	}
	if r.Version, err = s.history.Add(v); err != nil {
		return r, err
	}
	if r.changes, err = s.resetDraft(v.Commit); err != nil {
		return r, err
	}
	if r.layout, err = s.layoutOf(s.published()); err != nil {
		return r, err
	}
	if r.Warnings, err = s.deploy(r.changes); err != nil {
		return r, err
	}
	return r, s.stamp()
}

// keepWorking refuses a commit that would break a working workflow, unless it is forced.
func (s *site) keepWorking(commit git.Hash, in Forcing) error {
	files, err := s.repo.At(commit)
	if err != nil {
		return err
	}
	broken, err := s.breakageOf(files)
	if err != nil {
		return err
	}
	return s.refuseBreakage(broken, in)
}

// admit takes a version through the gate, and notes in it who let it pass.
func (s *site) admit(v *versions.Version) error {
	commit, err := s.repo.Commit(v.Commit)
	if err != nil {
		return err
	}
	signed, err := s.passGate(func(c gates.Content) gates.Content { return gates.Content{Tree: commit.Tree, KitID: c.KitID} })
	if v.ApprovedBy = signers(signed.Approvals); signed.Override != nil {
		v.OverriddenBy, v.Override = signed.Override.By, signed.Override.Reason
	}
	return err
}

func (s *site) resetDraft(head git.Hash) ([]git.Change, error) {
	s.wasReset = true
	changes, err := s.draft.Reset(s.Branch, head)
	return changes, cmp.Or(err, gates.ForgetEditors(s.tx, s.ID))
}

// reset returns the draft to a commit without making a version.
func (s *site) reset(head git.Hash) error {
	if _, err := s.resetDraft(head); err != nil {
		return err
	}
	return s.stamp()
}

// release runs a write that lands a version, and validates that once it is stored.
// propose is nil for a restore, which no gate holds.
func (e *EnvironmentScope) release(ctx context.Context, action string, in Overriding, propose func(*site) (*proposal, error), work func(*site) (Release, error)) (r Release, err error) {
	err = e.gated(ctx, in, propose, func(s *site) (err error) {
		if r, err = work(s); err != nil {
			return err
		}
		return s.record(action, r.Environment+" at "+r.Commit.String())
	})
	if err == nil {
		e.agent.diagnose(ctx, &r)
	}
	return r, err
}

// work lists the pending changes that someone made, which leaves out the
// scaffolding of an environment that was never published.
func (s *site) work() ([]versions.Change, error) {
	pending, err := s.draft.Pending()
	if err != nil || !slices.Equal(pending, []versions.Change{{Path: authored.SettingsFile, Change: versions.Added}}) {
		return pending, err
	}
	if model, err := modelIn(s.draft); err != nil || model != (authored.Model{}) {
		return pending, err
	}
	return nil, nil
}

func (s *site) requireClean(inOrderTo string) error {
	pending, err := s.work()
	if len(pending) > 0 {
		return problem.Conflict("draft.pending", "%s. Publish or discard them, then %s.", describePending(s.Name, pending), inOrderTo)
	}
	return err
}

func describePending(environment string, pending []versions.Change) string {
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

func (r Reviewed) check(s *site) error {
	if r.Revision != nil && *r.Revision != s.draft.Revision {
		return problem.Conflict("draft.moved", "The draft has changed since revision %d. Look at its changes again.", *r.Revision)
	}
	return nil
}

// A Publication needs nothing.
type Publication struct {
	Description string `json:"description,omitempty"`
	Reviewed
	Overriding
	Forcing
}

// Publish commits every pending change as one version.
func (e *EnvironmentScope) Publish(ctx context.Context, in Publication) (Release, error) {
	description, err := names.Text("description", in.Description, maxDescription)
	if err != nil {
		return Release{}, err
	}
	return e.release(ctx, "environment.publish", in.Overriding, (*site).proposeDraft, func(s *site) (Release, error) {
		if err := in.check(s); err != nil {
			return Release{}, err
		}
		if pending, err := s.draft.Pending(); err != nil || len(pending) == 0 {
			return Release{}, cmp.Or[error](err, problem.Conflict("draft.unchanged", "%s has no pending changes to publish.", s.Name))
		}
		tree, err := s.draft.Stage()
		if err != nil {
			return Release{}, err
		}
		return s.commit(tree, versions.Version{Kind: versions.Publish, Description: description}, in.Forcing)
	})
}

// Discard returns the draft to the current version.
func (e *EnvironmentScope) Discard(ctx context.Context, in Reviewed) error {
	return e.write(ctx, func(s *site) error {
		if err := in.check(s); err != nil {
			return err
		}
		if err := s.reset(s.draft.Head); err != nil {
			return err
		}
		return s.record("environment.discard", "")
	})
}

// A Restoration names one of the environment's own versions.
type Restoration struct {
	Commit      string `json:"commit"`
	Description string `json:"description,omitempty"`
	Forcing
}

// Restore makes a new version with an old one's content.
func (e *EnvironmentScope) Restore(ctx context.Context, in Restoration) (Release, error) {
	description, err := names.Text("description", in.Description, maxDescription)
	if err != nil {
		return Release{}, err
	}
	return e.release(ctx, "environment.restore", Overriding{}, nil, func(s *site) (Release, error) {
		old, err := s.history.Find(in.Commit)
		if err != nil {
			return Release{}, problem.InBody(err)
		}
		return s.restore(old, description, in.Forcing)
	})
}

func (s *site) restore(old versions.Version, description string, in Forcing) (Release, error) {
	if old.Commit == s.draft.Head {
		return Release{}, problem.Conflict("version.current", "%s is the current version already. To drop pending changes, discard them.", old.Commit.Short())
	}
	if err := s.requireClean("restore"); err != nil {
		return Release{}, err
	}
	commit, err := s.repo.Commit(old.Commit)
	if err != nil {
		return Release{}, err
	}
	tree, err := s.adopt(commit.Tree, nil)
	if err != nil {
		return Release{}, err
	}
	return s.commit(tree, versions.Version{Kind: versions.Restore, Description: description, Source: old.Commit.String()}, in)
}
