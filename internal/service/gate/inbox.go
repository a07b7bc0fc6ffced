package gate

import (
	"context"
	"errors"
	"slices"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/identity/access"
)

// A WaitingRelease is a candidate that awaits an approval which the reader can give.
type WaitingRelease struct {
	Agent     string `json:"agent" doc:"Its slug."`
	AgentName string `json:"agentName"`
	CandidateSummary
}

// Inbox lists the releases that the caller may approve and has not approved, in all agents.
func (s *Service) Inbox(ctx context.Context, caller *identity.Caller, at db.Cursor) (page db.Page[WaitingRelease], err error) {
	type place struct{ Slug, Name string }
	places, err := db.All[place](s.DB.Live(ctx), `SELECT DISTINCT a.slug, e.name FROM candidates c
		JOIN environments e ON e.id = c.environment_id JOIN agents a ON a.id = e.agent_id WHERE a.organization_id = $1`, caller.Organization.ID)
	if err != nil {
		return page, err
	}
	var all []WaitingRelease
	for _, p := range places {
		found, err := s.awaiting(ctx, caller, p.Slug, p.Name)
		// A refusal means that the caller may not approve there, or that the environment is going.
		if _, refused := errors.AsType[*problem.Problem](err); err != nil && !refused {
			return page, err
		}
		all = append(all, found...)
	}
	return db.PageIn(at, all, func(r WaitingRelease) string { return r.ID }), nil
}

func (s *Service) awaiting(ctx context.Context, caller *identity.Caller, slug, environment string) (found []WaitingRelease, err error) {
	agent, err := s.Identity.OpenAgent(ctx, caller, slug, access.WriteAgent)
	if err != nil {
		return nil, err
	}
	ref := content.RefTo(agent, environment)
	open, err := s.Candidates(ctx, ref, db.Cursor{Limit: db.MaxPage})
	if err != nil {
		return nil, err
	}
	for _, c := range open.Items {
		if c.Outdated != "" || !slices.ContainsFunc(c.Authors, func(author string) bool { return author != caller.Email }) {
			continue
		}
		review, err := s.Review(ctx, ref, c.ID, false)
		if err != nil {
			return found, err
		}
		if review.awaitsApproval() && !slices.ContainsFunc(review.Approvals, func(a Signature) bool { return a.By == caller.Email }) {
			found = append(found, WaitingRelease{slug, agent.Agent.Name, c})
		}
	}
	return found, nil
}
