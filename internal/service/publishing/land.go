package publishing

import (
	"cmp"
	"context"
	"strings"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/gate"
	"github.com/archmax/archmax/internal/service/publishing/breakage"
	"github.com/archmax/archmax/internal/service/wire"
)

// A Release is a version that has just been made.
type Release struct {
	versions.Version
	Environment string            `json:"environment" doc:"The name of the one that has the version."`
	Previous    git.Hash          `json:"previous,omitzero" doc:"The version that was current before."`
	Diagnostics []diag.Diagnostic `json:"diagnostics" nullable:"false" doc:"What validation finds in the workflows and skills that it touches. They block it only if they break a working workflow, or under an enforced gate."`
	Warnings    []wire.Notice     `json:"warnings,omitempty" doc:"The schedules that it adds to a fork, which start paused."`

	changes []git.Change
	layout  content.MountLayout
}

// Commit puts a tree on the branch as a new version.
func (s *Service) Commit(env *content.EnvironmentTx, pass gate.Pass, tree git.Hash, v versions.Version, in breakage.Forcing) (Release, error) {
	title := strings.TrimSpace(strings.ToUpper(v.Kind[:1]) + v.Kind[1:] + " " + v.Source)
	c := git.Commit{Tree: tree, Message: cmp.Or(v.Description, title)}
	if v.Description != "" && v.Source != "" {
		c.Message += "\n\n" + title
	}
	if !env.Draft.Head.IsZero() {
		c.Parents = []git.Hash{env.Draft.Head}
	}
	v.Commit = env.Repo.StageCommit(c, env.Author())
	return s.Land(env, pass, v, in)
}

// Land is the one way in which a commit becomes current, whatever asked for it.
func (s *Service) Land(env *content.EnvironmentTx, pass gate.Pass, v versions.Version, in breakage.Forcing) (r Release, err error) {
	previous, _, err := env.History.Current()
	if err != nil {
		return r, err
	}
	r = Release{Environment: env.Name, Previous: previous.Commit}
	if v.Author, v.AuthorName = env.Caller.Email, env.Caller.Name; v.Kind != versions.Restore {
		if err := s.passGate(env, pass, &v); err != nil {
			return r, err
		}
	}
	if err := s.keepWorking(env, v.Commit, in); err != nil {
		return r, err
	}
	if err := gate.RecordAuthors(env, v); err != nil {
		return r, err
	}
	if r.Version, err = env.History.Add(v); err != nil {
		return r, err
	}
	if r.changes, err = env.ResetDraft(v.Commit); err != nil {
		return r, err
	}
	if r.layout, err = env.MountLayout(env.Published()); err != nil {
		return r, err
	}
	if r.Warnings, err = deploy(env, r.changes); err != nil {
		return r, err
	}
	return r, env.RefreshSettings()
}

// keepWorking refuses a commit that would break a working workflow, unless it is forced.
func (s *Service) keepWorking(env *content.EnvironmentTx, commit git.Hash, in breakage.Forcing) error {
	files, err := env.Repo.At(commit)
	if err != nil {
		return err
	}
	broken, err := s.Breakage.Of(env, files)
	if err != nil {
		return err
	}
	return breakage.Refuse(env, broken, in)
}

// passGate takes a version through the gate, and notes in it who let it pass.
func (s *Service) passGate(env *content.EnvironmentTx, pass gate.Pass, v *versions.Version) error {
	commit, err := env.Repo.Commit(v.Commit)
	if err != nil {
		return err
	}
	signed, err := s.Gate.Admit(env, pass, func(c gate.Content) gate.Content { return gate.Content{Tree: commit.Tree, KitID: c.KitID} })
	if v.ApprovedBy = gate.Signers(signed.Approvals); signed.Override != nil {
		v.OverriddenBy, v.Override = signed.Override.By, signed.Override.Reason
	}
	return err
}

// release runs a write that lands a version, and validates that once it is stored.
// propose is nil for a restore, which no gate holds.
func (s *Service) release(ctx context.Context, ref *content.EnvironmentRef, action string, in gate.Overriding, propose func(*content.EnvironmentTx) (*gate.Proposal, error), work func(*content.EnvironmentTx, gate.Pass) (Release, error)) (r Release, err error) {
	err = s.Gate.WriteEnvironment(ctx, ref, in, propose, func(env *content.EnvironmentTx, pass gate.Pass) (err error) {
		if r, err = work(env, pass); err != nil {
			return err
		}
		return env.Audit(action, r.Environment+" at "+r.Commit.String())
	})
	if err == nil {
		s.diagnose(ctx, ref.Agent, &r)
	}
	return r, err
}
