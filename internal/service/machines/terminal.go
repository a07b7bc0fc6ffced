package machines

import (
	"context"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
)

// A Terminal is the sandbox that an environment's sessions get.
type Terminal struct {
	kits.Sandbox
	Enabled bool   `json:"enabled" doc:"Without it, sessions have no machine."`
	Locked  bool   `json:"locked" doc:"The linked kit has a sandbox. These are its settings, and the environment's own are ignored."`
	Kit     string `json:"kit,omitempty" doc:"The name of the kit that locks it."`
}

// Terminal returns the sandbox that the environment's sessions get: its kit's if that has one, and otherwise its own.
func (s *Service) Terminal(ctx context.Context, ref *content.EnvironmentRef) (Terminal, error) {
	return content.Read(ctx, s.Content, ref, s.terminalOf)
}

func (s *Service) terminalOf(env *content.EnvironmentTx) (Terminal, error) {
	equipment, err := kits.EquipmentOf(env.Tx, env.ID)
	if err != nil {
		return Terminal{}, err
	}
	view, err := s.Kits.ViewSandbox(env.Tx, equipment.Sandbox.Owner)
	if err != nil {
		return Terminal{}, err
	}
	terminal := Terminal{Enabled: view != nil, Locked: equipment.Sandbox.KitID != ""}
	if terminal.Enabled {
		terminal.Sandbox = *view
	}
	if terminal.Locked {
		terminal.Kit = equipment.Kit.Name
	}
	return terminal, nil
}

// SetTerminal replaces the settings of the environment's own sandbox, or deletes the sandbox if to is nil. It starts a
// bake if this makes the current snapshot stale.
func (s *Service) SetTerminal(ctx context.Context, ref *content.EnvironmentRef, to *kits.SandboxChange) (Terminal, error) {
	if to != nil {
		to.Whole = true
	}
	own := s.OwnSandbox(ref)
	err := s.change(ctx, own, "terminal.save", "", func(tx *db.Tx, box sandboxes.Sandbox) error {
		env, err := s.Content.LoadRef(tx, ref)
		if err != nil {
			return err
		}
		return s.Kits.ConfirmChange(env, func() error { return s.Kits.ChangeSandbox(tx, env.Agent.OrganizationID, box.Owner, to) })
	})
	if err != nil {
		return Terminal{}, err
	}
	terminal, err := s.Terminal(ctx, ref)
	if err != nil {
		return Terminal{}, err
	}
	if terminal.Snapshot != nil && terminal.Snapshot.Stale {
		_, _ = s.Bake(ctx, own, false) // if the bake cannot start, the snapshot is still shown as stale
	}
	return terminal, nil
}
