package platform

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/sandbox"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
	"github.com/archmax/archmax/internal/service/kits/variables"
)

// MaxImageBytes is the most that an uploaded image holds.
const MaxImageBytes = 5 << 30

// A Sandbox is how a kit's machines, or an environment's, are made.
type Sandbox struct {
	sandboxes.Settings
	Archive   string              `json:"archive,omitempty" doc:"The SHA-256 of an uploaded image, which stands for image and runtime."`
	Variables map[string]string   `json:"variables,omitempty" doc:"Every value is masked."`
	Snapshot  *sandboxes.Snapshot `json:"snapshot,omitempty" doc:"The current one."`
}

// viewSandbox gives nil if the owner has none.
func (p *Platform) viewSandbox(tx *db.Tx, owner sandboxes.Owner) (*Sandbox, error) {
	box, err := owner.Sandbox(tx)
	if err != nil || box.ID == "" {
		return nil, err
	}
	set, err := variables.Sandboxes.Open(p.vault, box.ID, box.Variables)
	view := &Sandbox{Settings: box.Settings.V, Archive: box.Archive, Variables: set.Masked()}
	if err == nil && box.SnapshotID != "" {
		view.Snapshot = &sandboxes.Snapshot{}
		*view.Snapshot, err = box.Snapshot(tx, box.SnapshotID)
	}
	return view, err
}

// A SandboxChange takes a zero for a key's default.
type SandboxChange struct {
	Image      *string          `json:"image,omitempty" doc:"An OCI reference. It replaces a runtime or an archive."`
	Runtime    *string          `json:"runtime,omitempty" doc:"A preset, debian by default. It replaces an image or an archive."`
	InitScript *string          `json:"initScript,omitempty" doc:"Run once, by the bake."`
	CLIs       *[]string        `json:"clis,omitempty" doc:"From the catalogue, or packages of the image's package manager."`
	Variables  variables.Change `json:"variables,omitempty" doc:"The bake has these too, unlike the kit's."`
	MemoryMiB  *int             `json:"memoryMib,omitempty" doc:"1024 by default."`
	CPUs       *float64         `json:"cpus,omitempty" doc:"1 by default."`
	Processes  *int             `json:"processes,omitempty" doc:"512 by default."`
	Network    *string          `json:"network,omitempty" enum:"none,outbound" doc:"Of the machines; none by default."`
	// whole resets the keys that are not given.
	whole bool
}

func (c SandboxChange) applyTo(box *sandboxes.Sandbox) error {
	s, archive := box.Settings.V, box.Archive
	if c.whole {
		s = sandboxes.Settings{}
	}
	if given(c.Image, "")+given(c.Runtime, "") != "" {
		s.Image, s.Runtime, archive = "", "", ""
	}
	s = sandboxes.Settings{
		Image: strings.TrimSpace(given(c.Image, s.Image)), Runtime: strings.ToLower(strings.TrimSpace(given(c.Runtime, s.Runtime))),
		InitScript: textfile.Text([]byte(given(c.InitScript, s.InitScript))), CLIs: given(c.CLIs, s.CLIs), Network: cmp.Or(given(c.Network, s.Network), sandboxes.NoNetwork),
		MemoryMiB: given(c.MemoryMiB, s.MemoryMiB), CPUs: given(c.CPUs, s.CPUs), Processes: given(c.Processes, s.Processes),
	}
	if s.Image+archive == "" {
		s.Runtime = cmp.Or(s.Runtime, sandbox.Presets()[0].Name)
	}
	box.Settings.V, box.Archive = s, archive
	return asProblem(s.Recipe().Check())
}

// asProblem turns the driver's refusals into the API's.
func asProblem(err error) error {
	if _, is := errors.AsType[*sandbox.Invalid](err); is {
		return problem.Invalid("sandbox.invalid", "%s.", capitalized(err))
	}
	if _, is := errors.AsType[*sandbox.Unavailable](err); is {
		return problem.Conflict("sandbox.unavailable", "On the server, %v", err)
	}
	return err
}

// changeSandbox makes one that is missing, and with nil deletes it.
func (p *Platform) changeSandbox(tx *db.Tx, organization string, owner sandboxes.Owner, change *SandboxChange) error {
	box, err := owner.Sandbox(tx)
	if err != nil || change == nil {
		return cmp.Or(err, box.Delete(tx))
	}
	box.ID, box.OrganizationID = cmp.Or(box.ID, db.NewID()), organization
	apply, changed := variables.Set.With, false
	if change.whole {
		apply = variables.Set.Only
	}
	if box.Variables, changed, err = p.changeVariables(tx, variables.Sandboxes, box.ID, box.Variables, change.Variables, apply); changed {
		box.VariablesRevision++
	}
	if err = cmp.Or(err, change.applyTo(&box)); err != nil {
		return err
	}
	return box.Save(tx)
}

// A Terminal is the sandbox that an environment's sessions get.
type Terminal struct {
	Sandbox
	Enabled bool   `json:"enabled" doc:"Without it, sessions have no machine."`
	Locked  bool   `json:"locked" doc:"The linked kit has a sandbox. These are its settings, and the environment's own are ignored."`
	Kit     string `json:"kit,omitempty" doc:"The name of the kit that locks it."`
}

func (s *site) terminal() (t Terminal, err error) {
	o, err := outfitOf(s.tx, s.ID)
	if err != nil {
		return t, err
	}
	view, err := s.caller.p.viewSandbox(s.tx, o.sandbox.Owner)
	if t.Enabled, t.Locked = view != nil, o.sandbox.KitID != ""; t.Enabled {
		t.Sandbox = *view
	}
	if t.Locked {
		t.Kit = o.kit.Name
	}
	return t, err
}

// Terminal gives the kit's sandbox if that governs.
func (e *EnvironmentScope) Terminal(ctx context.Context) (Terminal, error) {
	return reading(ctx, e, (*site).terminal)
}

// SetTerminal replaces the environment's own settings, or with nil removes them. It starts a bake
// if they differ from the current snapshot's.
func (e *EnvironmentScope) SetTerminal(ctx context.Context, to *SandboxChange) (Terminal, error) {
	if to != nil {
		to.whole = true
	}
	own := e.OwnSandbox()
	err := own.change(ctx, "terminal.save", "", func(tx *db.Tx, box sandboxes.Sandbox) error {
		return e.agent.onBench(tx, e.onSite(func(s *site) error {
			return s.changingOutfit(func() error { return e.platform().changeSandbox(tx, s.agent.OrganizationID, box.Owner, to) })
		}))
	})
	if err != nil {
		return Terminal{}, err
	}
	t, err := e.Terminal(ctx)
	if err == nil && t.Snapshot != nil && t.Snapshot.Stale {
		_, _ = own.Bake(ctx, false) // if it cannot start, the snapshot stays stale, and says so
	}
	return t, err
}

// PutImage stores an archive to bake from, in place of an image or a runtime. Only a bake reads it.
func (s *SandboxScope) PutImage(ctx context.Context, in Upload) (Sandbox, error) {
	p, organization := s.caller.p, s.caller.Organization.ID
	if _, err := readingSandbox(ctx, s, func(*db.Tx, sandboxes.Sandbox) (any, error) { return nil, nil }); err != nil {
		return Sandbox{}, err
	}
	uploaded, err := p.blobs.Upload(ctx, in.Content, in.Size)
	if err != nil {
		return Sandbox{}, err
	}
	view := &Sandbox{}
	err = s.change(ctx, "image.save", uploaded.Hash, func(tx *db.Tx, box sandboxes.Sandbox) (err error) {
		box.ID, box.OrganizationID, box.Archive = cmp.Or(box.ID, db.NewID()), organization, uploaded.Hash
		if err = cmp.Or(SandboxChange{Image: new(""), Runtime: new("")}.applyTo(&box), blob.Keep(tx, organization, uploaded)); err == nil {
			err = box.Save(tx)
		}
		if err == nil {
			view, err = p.viewSandbox(tx, box.Owner)
		}
		return err
	})
	return given(view, Sandbox{}), err
}
