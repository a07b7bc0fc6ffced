package gate

import (
	"context"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/kits"
)

// Relink runs write once the environment's gate lets it have the kit that find gives. A kit without an ID is none.
func (s *Service) Relink(ctx context.Context, ref *content.EnvironmentRef, override string,
	find func(*content.EnvironmentTx) (kits.Row, error), write func(*content.EnvironmentTx, kits.Row) error) error {
	propose := func(env *content.EnvironmentTx) (*Proposal, error) {
		kit, err := find(env)
		if err != nil {
			return nil, err
		}
		p, err := s.propose(env, ByKit, kit.Slug, env.Published())
		if err != nil {
			return nil, err
		}
		p.Candidate.Content.KitID = kit.ID
		return p, nil
	}
	return s.WriteEnvironment(ctx, ref, Overriding{Override: override}, propose, func(env *content.EnvironmentTx, pass Pass) error {
		kit, err := find(env)
		if err != nil {
			return err
		}
		if _, err := s.Admit(env, pass, func(c Content) Content { return Content{Tree: c.Tree, KitID: kit.ID} }); err != nil {
			return err
		}
		return write(env, kit)
	})
}

// WatchKit is HoldWidenings for the environments that are linked to a kit.
func (s *Service) WatchKit(tx *db.Tx, caller *identity.Caller, kitID string, change func() error) error {
	return s.HoldWidenings(tx, caller, Reach{KitID: kitID}, change)
}
