package kits

import (
	"cmp"
	"errors"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/sandbox"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
	"github.com/archmax/archmax/internal/service/kits/variables"
	"github.com/archmax/archmax/internal/service/wire"
)

// A Sandbox is the sandbox of a kit or of an environment, as the API shows it. Its settings say how machines are made.
// [sandboxes.Sandbox] is the stored form.
type Sandbox struct {
	sandboxes.Settings
	Archive   string              `json:"archive,omitempty" doc:"The SHA-256 of an uploaded image, which stands for image and runtime."`
	Variables map[string]string   `json:"variables,omitempty" doc:"Every value is masked."`
	Snapshot  *sandboxes.Snapshot `json:"snapshot,omitempty" doc:"The current one."`
}

// ViewSandbox returns the owner's sandbox, or nil if it has none.
func (s *Service) ViewSandbox(tx *db.Tx, owner sandboxes.Owner) (*Sandbox, error) {
	box, err := owner.Sandbox(tx)
	if err != nil || box.ID == "" {
		return nil, err
	}
	set, err := variables.Sandboxes.Open(s.Vault, box.ID, box.Variables)
	if err != nil {
		return nil, err
	}
	view := &Sandbox{Settings: box.Settings.V, Archive: box.Archive, Variables: set.Masked()}
	if box.SnapshotID != "" {
		snapshot, err := box.Snapshot(tx, box.SnapshotID)
		if err != nil {
			return nil, err
		}
		view.Snapshot = &snapshot
	}
	return view, nil
}

// A SandboxChange is a request to change a sandbox. A field that is left out keeps its value, and a zero value restores
// the default.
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
	// Whole makes the change a replacement: the settings and variables that it leaves out are reset.
	Whole bool `json:"-"`
}

// ChangeSandbox changes the owner's sandbox, and creates it if needed. A nil change deletes the sandbox.
func (s *Service) ChangeSandbox(tx *db.Tx, organization string, owner sandboxes.Owner, change *SandboxChange) error {
	box, err := owner.Sandbox(tx)
	if err != nil {
		return err
	}
	if change == nil {
		return box.Delete(tx)
	}
	box.ID, box.OrganizationID = cmp.Or(box.ID, db.NewID()), organization
	apply := variables.Set.With
	if change.Whole {
		apply = variables.Set.Only
	}
	sealed, changed, err := s.changeVariables(tx, variables.Sandboxes, box.ID, box.Variables, change.Variables, apply)
	if err != nil {
		return err
	}
	if changed {
		box.Variables = sealed
		box.VariablesRevision++
	}
	if err := change.ApplyTo(&box); err != nil {
		return err
	}
	return box.Save(tx)
}

// ApplyTo changes the settings of box in memory, and checks the result. It does not touch the variables.
func (c SandboxChange) ApplyTo(box *sandboxes.Sandbox) error {
	old := box.Settings.V
	if c.Whole {
		old = sandboxes.Settings{}
	}
	// A sandbox has one base: an image, a runtime or an archive. A new one replaces the others.
	if wire.Given(c.Image, "") != "" || wire.Given(c.Runtime, "") != "" {
		old.Image, old.Runtime, box.Archive = "", "", ""
	}
	settings := sandboxes.Settings{
		Image:      strings.TrimSpace(wire.Given(c.Image, old.Image)),
		Runtime:    strings.ToLower(strings.TrimSpace(wire.Given(c.Runtime, old.Runtime))),
		InitScript: textfile.Text([]byte(wire.Given(c.InitScript, old.InitScript))),
		CLIs:       wire.Given(c.CLIs, old.CLIs),
		MemoryMiB:  wire.Given(c.MemoryMiB, old.MemoryMiB),
		CPUs:       wire.Given(c.CPUs, old.CPUs),
		Processes:  wire.Given(c.Processes, old.Processes),
		Network:    cmp.Or(wire.Given(c.Network, old.Network), sandboxes.NoNetwork),
	}
	if settings.Image == "" && box.Archive == "" {
		settings.Runtime = cmp.Or(settings.Runtime, sandbox.Presets()[0].Name)
	}
	box.Settings.V = settings
	return SandboxProblem(settings.Recipe().Check())
}

// SandboxProblem turns a refusal from package sandbox into a problem for the API. It returns any other error, or nil,
// as it is.
func SandboxProblem(err error) error {
	if _, is := errors.AsType[*sandbox.Invalid](err); is {
		return problem.Invalid("sandbox.invalid", "%s.", problem.Capitalized(err))
	}
	if _, is := errors.AsType[*sandbox.Unavailable](err); is {
		return problem.Conflict("sandbox.unavailable", "On the server, %v", err)
	}
	return err
}
