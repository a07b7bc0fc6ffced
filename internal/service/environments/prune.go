package environments

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/gate"
	"github.com/archmax/archmax/internal/service/identity"
)

// objectsAtOnce is how many git objects one transaction deletes.
const objectsAtOnce = 500

var errHeadsMoved = errors.New("the repository has new commits")

// pruneRepository deletes the git objects that nothing uses any more. The search
// for them takes no lock, so it starts over if a new commit may have come to use one.
func (s *Service) pruneRepository(ctx context.Context, agentID string) error {
	opened := &identity.OpenedAgent{Caller: &identity.Caller{}, Agent: agents.Agent{ID: agentID}}
	for {
		if err := s.pruneOnce(ctx, opened); !errors.Is(err, errHeadsMoved) {
			return err
		}
	}
}

func (s *Service) pruneOnce(ctx context.Context, opened *identity.OpenedAgent) error {
	var heads map[git.Hash]bool
	var unused []git.Hash
	err := s.Content.ReadAgent(ctx, opened, func(agent *content.AgentTx) (err error) {
		if heads, err = headsInUse(agent); err == nil {
			unused, err = agent.Repo.Unused(slices.Collect(maps.Keys(heads)))
		}
		return err
	})
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(unused, objectsAtOnce) {
		err := s.Content.WriteAgent(ctx, opened, func(agent *content.AgentTx) error {
			now, err := headsInUse(agent)
			if err != nil {
				return err
			}
			if !maps.Equal(now, heads) {
				return errHeadsMoved
			}
			return agent.Repo.Remove(batch)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// headsInUse has the commits of branches and versions, and two kinds that may be
// on no branch: those of the gate's candidates, and those that an unfinished fork starts from.
func headsInUse(agent *content.AgentTx) (map[git.Hash]bool, error) {
	heads, err := agent.Repo.Heads()
	if err != nil {
		return nil, err
	}
	held, err := gate.Commits(agent.Tx, agent.Agent.ID)
	if err != nil {
		return nil, err
	}
	for _, e := range agent.Family {
		if e.Status == agents.Provisioning && !e.Base.IsZero() {
			held = append(held, e.Base)
		}
	}
	set := map[git.Hash]bool{}
	for _, head := range slices.Concat(heads, held) {
		set[head] = true
	}
	return set, nil
}
