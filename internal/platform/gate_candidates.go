package platform

import (
	"cmp"
	"context"
	"slices"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/platform/gates"
	"github.com/archmax/archmax/internal/service/names"
	"github.com/archmax/archmax/internal/service/sessions"
)

// PreviewPublish reviews the draft, and stores nothing.
func (e *EnvironmentScope) PreviewPublish(ctx context.Context, diffs bool) (Review, error) {
	return reading(ctx, e, func(s *site) (Review, error) {
		p, err := s.proposeDraft()
		if err != nil {
			return Review{}, err
		}
		return p.review(diffs)
	})
}

// A NewCandidate is the draft, unless it names a descendant.
type NewCandidate struct {
	From   string `json:"from,omitempty" doc:"A descendant, for its current version. Of a child, that is what its promote would bring."`
	Draft  bool   `json:"draft,omitempty" doc:"With from, for that environment's draft."`
	Commit string `json:"commit,omitempty" doc:"With from, for an earlier version that its sessions still execute."`
}

// Propose stores a candidate, so that checks can run on it and members can sign for it.
func (e *EnvironmentScope) Propose(ctx context.Context, in NewCandidate) (Review, error) {
	id, err := writing(ctx, e, func(s *site) (string, error) {
		p, err := s.proposeFrom(in)
		if err != nil {
			return "", err
		}
		if err := p.store(); err != nil {
			return "", err
		}
		return p.candidate.ID(), s.record("candidate.propose", p.candidate.ID())
	})
	if err != nil {
		return Review{}, err
	}
	return e.Review(ctx, id, false)
}

func (s *site) proposeFrom(in NewCandidate) (*proposal, error) {
	switch {
	case in == NewCandidate{} || in == NewCandidate{Draft: true}:
		return s.proposeDraft()
	case in.From == "" || in.Draft && in.Commit != "":
		return nil, problem.Invalid("input.invalid", "A commit goes with from, and not with draft.")
	}
	source, err := s.readySite(in.From)
	if err != nil {
		return nil, problem.InBody(err)
	}
	if !s.isAncestorOf(source) {
		return nil, problem.Invalid("input.invalid", "%s is not the parent of %s, nor an ancestor.", s.Name, in.From)
	}
	if source.ParentID == s.ID && !in.Draft && in.Commit == "" {
		return source.proposePromote()
	}
	return s.proposeDescendant(source, in)
}

// Candidates lists those that start from the current version and kit, newest first.
func (e *EnvironmentScope) Candidates(ctx context.Context, at db.Cursor) (db.Page[CandidateSummary], error) {
	return reading(ctx, e, func(s *site) (page db.Page[CandidateSummary], err error) {
		base, err := s.liveContent()
		open, failed := gates.Open(s.tx, s.ID, base)
		start := slices.IndexFunc(open, func(c gates.Candidate) bool { return c.ID() == at.After }) + 1
		var summaries []CandidateSummary
		for _, c := range open[start:] {
			summary, err := s.summarize(c)
			if err != nil {
				return page, err
			}
			summaries = append(summaries, summary)
		}
		return db.PageOf(at, summaries, func(c CandidateSummary) string { return c.ID }), cmp.Or(err, failed)
	})
}

func (s *site) candidate(id string) (*proposal, error) {
	c, err := gates.Find(s.tx, s.ID, id)
	if err != nil {
		return nil, err
	}
	if base, err := s.liveContent(); err != nil || base != c.Base {
		return nil, cmp.Or[error](err, problem.Conflict("candidate.outdated", "%s has changed since that candidate was proposed. Propose it again.", s.Name))
	}
	files, err := s.repo.At(c.Commit)
	return &proposal{s, c, files}, err
}

// Review gives a stored candidate's.
func (e *EnvironmentScope) Review(ctx context.Context, id string, diffs bool) (Review, error) {
	return reading(ctx, e, func(s *site) (Review, error) {
		p, err := s.candidate(id)
		if err != nil {
			return Review{}, err
		}
		return p.review(diffs)
	})
}

func (p *proposal) sign(reason string) error {
	action, detail := "candidate.approve", p.candidate.ID()
	if reason != "" {
		action, detail = "gate.override", detail+": "+reason
	}
	return cmp.Or(p.candidate.Sign(p.tx, p.caller.Email, reason), p.record(action, detail))
}

func (e *EnvironmentScope) sign(ctx context.Context, id, reason string) (Review, error) {
	err := e.write(ctx, func(s *site) error {
		p, err := s.candidate(id)
		if err != nil {
			return err
		}
		if why, err := s.whyOutdated(p.candidate); err != nil || why != "" {
			return cmp.Or[error](err, problem.Conflict("candidate.outdated", "%s Propose it again.", why))
		}
		return p.sign(reason)
	})
	if err != nil {
		return Review{}, err
	}
	return e.Review(ctx, id, false)
}

// Approve signs for a candidate's widening.
func (e *EnvironmentScope) Approve(ctx context.Context, id string) (Review, error) {
	return e.sign(ctx, id, "")
}

// An Override is an administrator's.
type Override struct {
	Reason string `json:"reason" doc:"It is stored with the version."`
}

// OverrideGate lets anyone release the candidate, whatever its checks say.
func (e *EnvironmentScope) OverrideGate(ctx context.Context, id string, in Override) (Review, error) {
	reason, err := names.Text("reason", in.Reason, maxDescription)
	if err != nil || reason == "" {
		return Review{}, cmp.Or[error](err, problem.Invalid("input.invalid", "An override needs a reason."))
	}
	return e.sign(ctx, id, reason)
}

// Withdraw deletes a candidate with its signatures, and stops its checks.
func (e *EnvironmentScope) Withdraw(ctx context.Context, id string) error {
	return e.write(ctx, func(s *site) error {
		c, err := gates.Find(s.tx, s.ID, id)
		if err != nil {
			return err
		}
		return cmp.Or(c.Delete(s.tx), sessions.DeleteChecks(s.tx, c.ID(), ""), s.record("candidate.withdraw", c.ID()))
	})
}
