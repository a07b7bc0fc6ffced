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
	Environment    string            `json:"environment" doc:"The name of the one that has the version."`
	Previous       git.Hash          `json:"previous,omitzero" doc:"The version that was current before."`
	Diagnostics    []diag.Diagnostic `json:"diagnostics" nullable:"false" doc:"What validation finds in the workflows and skills that it touches. They block it only if they break a working workflow, or under an enforced gate."`
	Warnings       []wire.Notice     `json:"warnings,omitempty" doc:"The schedules that it adds to a fork, which start paused."`
	RolloutPercent int               `json:"rolloutPercent,omitempty" doc:"Set if only this share of the new sessions opens on it."`

	// changes and layout are kept for the validation that follows the transaction.
	changes []git.Change
	layout  content.MountLayout
}

// writeRelease runs work, which makes a version, in a write that the gate watches, and logs it under the audit action.
// It validates the version once the write is committed. propose is nil for a restore, which no gate holds.
func (s *Service) writeRelease(ctx context.Context, ref *content.EnvironmentRef, action string, overriding gate.Overriding,
	propose func(*content.EnvironmentTx) (*gate.Proposal, error), work func(*content.EnvironmentTx, gate.Pass) (Release, error)) (Release, error) {
	var r Release
	err := s.Gate.WriteEnvironment(ctx, ref, overriding, propose, func(env *content.EnvironmentTx, pass gate.Pass) (err error) {
		if r, err = work(env, pass); err != nil {
			return err
		}
		return env.Audit(action, r.Environment+" at "+r.Commit.String())
	})
	if err != nil {
		return Release{}, err
	}
	s.addDiagnostics(ctx, ref.Agent, &r)
	return r, nil
}

// Commit makes a commit of the tree on top of the environment's branch, and passes it to [Service.Land].
func (s *Service) Commit(env *content.EnvironmentTx, pass gate.Pass, tree git.Hash, v versions.Version, forcing breakage.Forcing) (Release, error) {
	title := strings.TrimSpace(strings.ToUpper(v.Kind[:1]) + v.Kind[1:] + " " + v.Source)
	c := git.Commit{Tree: tree, Message: cmp.Or(v.Description, title)}
	if v.Description != "" && v.Source != "" {
		c.Message += "\n\n" + title
	}
	if !env.Draft.Head.IsZero() {
		c.Parents = []git.Hash{env.Draft.Head}
	}
	v.Commit = env.Repo.StageCommit(c, env.Author())
	return s.Land(env, pass, v, forcing)
}

// Land makes v.Commit the environment's current version, and resets the draft to it. Every new version comes this way.
// The pass is the one that [gate.Service.WriteAgent] gave to the write. A new environment has no gate, and needs none.
func (s *Service) Land(env *content.EnvironmentTx, pass gate.Pass, v versions.Version, forcing breakage.Forcing) (r Release, err error) {
	previous, _, err := env.History.Current()
	if err != nil {
		return r, err
	}
	r = Release{Environment: env.Name, Previous: previous.Commit}
	v.Author, v.AuthorName = env.Caller.Email, env.Caller.Name
	if v.Kind != versions.Restore {
		if err := s.passGate(env, pass, &v); err != nil {
			return r, err
		}
	}
	if err := s.refuseBreakage(env, v.Commit, forcing); err != nil {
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
	if r.Warnings, err = updateTriggers(env, r.changes); err != nil {
		return r, err
	}
	return r, env.RefreshSettings()
}

// passGate asks the gate to admit a version, and records in the version who approved it or overrode the gate.
func (s *Service) passGate(env *content.EnvironmentTx, pass gate.Pass, v *versions.Version) error {
	commit, err := env.Repo.Commit(v.Commit)
	if err != nil {
		return err
	}
	signed, err := s.Gate.Admit(env, pass, func(c gate.Content) gate.Content { return gate.Content{Tree: commit.Tree, KitID: c.KitID} })
	if err != nil {
		return err
	}
	v.ApprovedBy = gate.Signers(signed.Approvals)
	if signed.Override != nil {
		v.OverriddenBy, v.Override = signed.Override.By, signed.Override.Reason
	}
	return nil
}

// refuseBreakage refuses a commit that would break a working workflow, unless it is forced.
func (s *Service) refuseBreakage(env *content.EnvironmentTx, commit git.Hash, forcing breakage.Forcing) error {
	files, err := env.Repo.At(commit)
	if err != nil {
		return err
	}
	broken, err := s.Breakage.Of(env, files)
	if err != nil {
		return err
	}
	return breakage.Refuse(env, broken, forcing)
}
