package machines

import (
	"cmp"
	"context"

	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
	"github.com/archmax/archmax/internal/service/wire"
)

// MaxImageBytes is the most that an uploaded image holds.
const MaxImageBytes = 5 << 30

// A Terminal is the sandbox that an environment's sessions get.
type Terminal struct {
	kits.Sandbox
	Enabled bool   `json:"enabled" doc:"Without it, sessions have no machine."`
	Locked  bool   `json:"locked" doc:"The linked kit has a sandbox. These are its settings, and the environment's own are ignored."`
	Kit     string `json:"kit,omitempty" doc:"The name of the kit that locks it."`
}

func (s *Service) terminalOf(env *content.EnvironmentTx) (t Terminal, err error) {
	equipment, err := kits.EquipmentOf(env.Tx, env.ID)
	if err != nil {
		return t, err
	}
	view, err := s.Kits.ViewSandbox(env.Tx, equipment.Sandbox.Owner)
	if t.Enabled, t.Locked = view != nil, equipment.Sandbox.KitID != ""; t.Enabled {
		t.Sandbox = *view
	}
	if t.Locked {
		t.Kit = equipment.Kit.Name
	}
	return t, err
}

// Terminal gives the kit's sandbox if that governs.
func (s *Service) Terminal(ctx context.Context, ref *content.EnvironmentRef) (Terminal, error) {
	return content.Read(ctx, s.Content, ref, s.terminalOf)
}

// SetTerminal replaces the environment's own settings, or with nil removes them. It starts a bake
// if they differ from the current snapshot's.
func (s *Service) SetTerminal(ctx context.Context, ref *content.EnvironmentRef, to *kits.SandboxChange) (Terminal, error) {
	if to != nil {
		to.Whole = true
	}
	own := s.OwnSandbox(ref)
	err := s.change(ctx, own, "terminal.save", "", func(tx *db.Tx, box sandboxes.Sandbox) error {
		return s.Content.WithAgent(tx, ref.Agent, content.InEnvironment(ref, func(env *content.EnvironmentTx) error {
			return s.Kits.ConfirmChange(env, func() error { return s.Kits.ChangeSandbox(tx, env.Agent.OrganizationID, box.Owner, to) })
		}))
	})
	if err != nil {
		return Terminal{}, err
	}
	t, err := s.Terminal(ctx, ref)
	if err == nil && t.Snapshot != nil && t.Snapshot.Stale {
		_, _ = s.Bake(ctx, own, false) // if it cannot start, the snapshot stays stale, and says so
	}
	return t, err
}

// PutImage stores an archive to bake from, in place of an image or a runtime. Only a bake reads it.
func (s *Service) PutImage(ctx context.Context, ref *SandboxRef, in wire.Upload) (kits.Sandbox, error) {
	organization := ref.caller.Organization.ID
	if _, err := readingSandbox(ctx, s, ref, func(*db.Tx, sandboxes.Sandbox) (any, error) { return nil, nil }); err != nil {
		return kits.Sandbox{}, err
	}
	uploaded, err := s.Blobs.Upload(ctx, in.Content, in.Size)
	if err != nil {
		return kits.Sandbox{}, err
	}
	view := &kits.Sandbox{}
	err = s.change(ctx, ref, "image.save", uploaded.Hash, func(tx *db.Tx, box sandboxes.Sandbox) (err error) {
		box.ID, box.OrganizationID, box.Archive = cmp.Or(box.ID, db.NewID()), organization, uploaded.Hash
		if err = cmp.Or(kits.SandboxChange{Image: new(""), Runtime: new("")}.ApplyTo(&box), blob.Keep(tx, organization, uploaded)); err == nil {
			err = box.Save(tx)
		}
		if err == nil {
			view, err = s.Kits.ViewSandbox(tx, box.Owner)
		}
		return err
	})
	return wire.Given(view, kits.Sandbox{}), err
}
