package publishing

import (
	"context"
	"io"

	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/identity"
)

// Branches returns the branches of the agent's repository, and the name of the default environment's branch.
func (s *Service) Branches(ctx context.Context, opened *identity.OpenedAgent) (branches []git.Branch, main string, err error) {
	err = s.Content.ReadAgent(ctx, opened, func(agent *content.AgentTx) (err error) {
		e, _ := agent.Family.Where(func(e agents.Environment) bool { return e.Default })
		branches, err = agent.Repo.Branches()
		main = e.Branch
		return err
	})
	return branches, main, err
}

// Fetch answers a git fetch or clone. It holds no transaction, so a slow client delays nobody else.
func (s *Service) Fetch(ctx context.Context, opened *identity.OpenedAgent, w io.Writer, request io.Reader) error {
	branches, main, err := s.Branches(ctx, opened)
	if err != nil {
		return err
	}
	return versions.Open(s.DB.Live(ctx), opened.Agent.ID).ServeFetch(w, request, branches, main)
}
