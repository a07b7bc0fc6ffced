package gate

import (
	"context"
	"slices"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/sessions"
)

// A NewCandidate says what to propose: the files of a descendant, or by default the environment's own draft.
type NewCandidate struct {
	From   string `json:"from,omitempty" doc:"A descendant, for its current version. Of a child, that is what its promote would bring."`
	Draft  bool   `json:"draft,omitempty" doc:"With from, for that environment's draft."`
	Commit string `json:"commit,omitempty" doc:"With from, for an earlier version that its sessions still execute."`
}

// Propose stores a candidate, so that checks can run on it and members can sign it.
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
	review, err := s.Review(ctx, ref, id, false)
	if err != nil {
		return Review{}, err
	}
	return review, s.askForApproval(ctx, ref, review)
}

// proposeFrom builds the proposal that a request asks for.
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

// Candidates lists the candidates that start from the environment's current version and kit, newest first.
func (s *Service) Candidates(ctx context.Context, ref *content.EnvironmentRef, at db.Cursor) (db.Page[CandidateSummary], error) {
	return content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (page db.Page[CandidateSummary], err error) {
		base, err := liveContent(env)
		if err != nil {
			return page, err
		}
		open, err := candidatesFrom(env.Tx, env.ID, base)
		if err != nil {
			return page, err
		}
		start := slices.IndexFunc(open, func(c Candidate) bool { return c.ID() == at.After }) + 1
		var summaries []CandidateSummary
		for _, c := range open[start:] {
			summary, err := s.summarize(env, c)
			if err != nil {
				return page, err
			}
			summaries = append(summaries, summary)
		}
		return db.PageOf(at, summaries, func(c CandidateSummary) string { return c.ID }), nil
	})
}

// Withdraw deletes a candidate with its signatures, and stops its checks.
func (s *Service) Withdraw(ctx context.Context, ref *content.EnvironmentRef, id string) error {
	return s.Content.Change(ctx, ref, func(env *content.EnvironmentTx) error {
		c, err := findCandidate(env.Tx, env.ID, id)
		if err != nil {
			return err
		}
		if err := c.delete(env.Tx); err != nil {
			return err
		}
		if err := sessions.DeleteChecks(env.Tx, c.ID(), ""); err != nil {
			return err
		}
		return env.Audit("candidate.withdraw", c.ID())
	})
}
