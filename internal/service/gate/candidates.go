package gate

import (
	"cmp"
	"context"
	"slices"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/names"
	"github.com/archmax/archmax/internal/service/sessions"
)

// PreviewPublish reviews the draft, and stores nothing.
func (s *Service) PreviewPublish(ctx context.Context, ref *content.EnvironmentRef, diffs bool) (Review, error) {
	return content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (Review, error) {
		p, err := s.ProposeDraft(env)
		if err != nil {
			return Review{}, err
		}
		return p.Review(diffs)
	})
}

// A NewCandidate is the draft, unless it names a descendant.
type NewCandidate struct {
	From   string `json:"from,omitempty" doc:"A descendant, for its current version. Of a child, that is what its promote would bring."`
	Draft  bool   `json:"draft,omitempty" doc:"With from, for that environment's draft."`
	Commit string `json:"commit,omitempty" doc:"With from, for an earlier version that its sessions still execute."`
}

// Propose stores a candidate, so that checks can run on it and members can sign for it.
func (s *Service) Propose(ctx context.Context, ref *content.EnvironmentRef, in NewCandidate) (Review, error) {
	id, err := content.Write(ctx, s.Content, ref, func(env *content.EnvironmentTx) (string, error) {
		p, err := s.proposeFrom(env, in)
		if err != nil {
			return "", err
		}
		if err := p.store(); err != nil {
			return "", err
		}
		return p.Candidate.ID(), env.Audit("candidate.propose", p.Candidate.ID())
	})
	if err != nil {
		return Review{}, err
	}
	return s.Review(ctx, ref, id, false)
}

func (s *Service) proposeFrom(env *content.EnvironmentTx, in NewCandidate) (*Proposal, error) {
	switch {
	case in == NewCandidate{} || in == NewCandidate{Draft: true}:
		return s.ProposeDraft(env)
	case in.From == "" || in.Draft && in.Commit != "":
		return nil, problem.Invalid("input.invalid", "A commit goes with from, and not with draft.")
	}
	source, err := env.LoadReady(in.From)
	if err != nil {
		return nil, problem.InBody(err)
	}
	if !env.IsAncestorOf(source) {
		return nil, problem.Invalid("input.invalid", "%s is not the parent of %s, nor an ancestor.", env.Name, in.From)
	}
	if source.ParentID == env.ID && !in.Draft && in.Commit == "" {
		return s.ProposePromote(source)
	}
	return s.proposeDescendant(env, source, in)
}

// Candidates lists those that start from the current version and kit, newest first.
func (s *Service) Candidates(ctx context.Context, ref *content.EnvironmentRef, at db.Cursor) (db.Page[CandidateSummary], error) {
	return content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (page db.Page[CandidateSummary], err error) {
		base, err := LiveContent(env)
		open, failed := Open(env.Tx, env.ID, base)
		start := slices.IndexFunc(open, func(c Candidate) bool { return c.ID() == at.After }) + 1
		var summaries []CandidateSummary
		for _, c := range open[start:] {
			summary, err := s.summarize(env, c)
			if err != nil {
				return page, err
			}
			summaries = append(summaries, summary)
		}
		return db.PageOf(at, summaries, func(c CandidateSummary) string { return c.ID }), cmp.Or(err, failed)
	})
}

func (s *Service) FindProposal(env *content.EnvironmentTx, id string) (*Proposal, error) {
	c, err := Find(env.Tx, env.ID, id)
	if err != nil {
		return nil, err
	}
	if base, err := LiveContent(env); err != nil || base != c.Base {
		return nil, cmp.Or[error](err, problem.Conflict("candidate.outdated", "%s has changed since that candidate was proposed. Propose it again.", env.Name))
	}
	files, err := env.Repo.At(c.Commit)
	return &Proposal{env, c, files, s}, err
}

// Review gives a stored candidate's.
func (s *Service) Review(ctx context.Context, ref *content.EnvironmentRef, id string, diffs bool) (Review, error) {
	return content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (Review, error) {
		p, err := s.FindProposal(env, id)
		if err != nil {
			return Review{}, err
		}
		return p.Review(diffs)
	})
}

func (p *Proposal) sign(reason string) error {
	action, detail := "candidate.approve", p.Candidate.ID()
	if reason != "" {
		action, detail = "gate.override", detail+": "+reason
	}
	return cmp.Or(p.Candidate.Sign(p.Tx, p.Caller.Email, reason), p.Audit(action, detail))
}

func (s *Service) signCandidate(ctx context.Context, ref *content.EnvironmentRef, id, reason string) (Review, error) {
	err := s.Content.Change(ctx, ref, func(env *content.EnvironmentTx) error {
		p, err := s.FindProposal(env, id)
		if err != nil {
			return err
		}
		if why, err := s.whyOutdated(env, p.Candidate); err != nil || why != "" {
			return cmp.Or[error](err, problem.Conflict("candidate.outdated", "%s Propose it again.", why))
		}
		return p.sign(reason)
	})
	if err != nil {
		return Review{}, err
	}
	return s.Review(ctx, ref, id, false)
}

// Approve signs for a candidate's widening.
func (s *Service) Approve(ctx context.Context, ref *content.EnvironmentRef, id string) (Review, error) {
	return s.signCandidate(ctx, ref, id, "")
}

// An Override is an administrator's.
type Override struct {
	Reason string `json:"reason" doc:"It is stored with the version."`
}

// OverrideGate lets anyone release the candidate, whatever its checks say.
func (s *Service) OverrideGate(ctx context.Context, ref *content.EnvironmentRef, id string, in Override) (Review, error) {
	reason, err := names.Text("reason", in.Reason, content.MaxDescription)
	if err != nil || reason == "" {
		return Review{}, cmp.Or[error](err, problem.Invalid("input.invalid", "An override needs a reason."))
	}
	return s.signCandidate(ctx, ref, id, reason)
}

// Withdraw deletes a candidate with its signatures, and stops its checks.
func (s *Service) Withdraw(ctx context.Context, ref *content.EnvironmentRef, id string) error {
	return s.Content.Change(ctx, ref, func(env *content.EnvironmentTx) error {
		c, err := Find(env.Tx, env.ID, id)
		if err != nil {
			return err
		}
		return cmp.Or(c.Delete(env.Tx), sessions.DeleteChecks(env.Tx, c.ID(), ""), env.Audit("candidate.withdraw", c.ID()))
	})
}
