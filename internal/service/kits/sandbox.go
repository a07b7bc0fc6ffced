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

// A Sandbox is how a kit's machines, or an environment's, are made.
type Sandbox struct {
	sandboxes.Settings
	Archive   string              `json:"archive,omitempty" doc:"The SHA-256 of an uploaded image, which stands for image and runtime."`
	Variables map[string]string   `json:"variables,omitempty" doc:"Every value is masked."`
	Snapshot  *sandboxes.Snapshot `json:"snapshot,omitempty" doc:"The current one."`
}

// ViewSandbox gives nil if the owner has none.
func (s *Service) ViewSandbox(tx *db.Tx, owner sandboxes.Owner) (*Sandbox, error) {
	box, err := owner.Sandbox(tx)
	if err != nil || box.ID == "" {
		return nil, err
	}
	set, err := variables.Sandboxes.Open(s.Vault, box.ID, box.Variables)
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
	Whole bool `json:"-"`
}

func (c SandboxChange) ApplyTo(box *sandboxes.Sandbox) error {
	s, archive := box.Settings.V, box.Archive
	if c.Whole {
		s = sandboxes.Settings{}
	}
	if wire.Given(c.Image, "")+wire.Given(c.Runtime, "") != "" {
		s.Image, s.Runtime, archive = "", "", ""
	}
	s = sandboxes.Settings{
		Image: strings.TrimSpace(wire.Given(c.Image, s.Image)), Runtime: strings.ToLower(strings.TrimSpace(wire.Given(c.Runtime, s.Runtime))),
		InitScript: textfile.Text([]byte(wire.Given(c.InitScript, s.InitScript))), CLIs: wire.Given(c.CLIs, s.CLIs), Network: cmp.Or(wire.Given(c.Network, s.Network), sandboxes.NoNetwork),
		MemoryMiB: wire.Given(c.MemoryMiB, s.MemoryMiB), CPUs: wire.Given(c.CPUs, s.CPUs), Processes: wire.Given(c.Processes, s.Processes),
	}
	if s.Image+archive == "" {
		s.Runtime = cmp.Or(s.Runtime, sandbox.Presets()[0].Name)
	}
	box.Settings.V, box.Archive = s, archive
	return SandboxProblem(s.Recipe().Check())
}

// SandboxProblem turns the driver's refusals into the API's.
func SandboxProblem(err error) error {
	if _, is := errors.AsType[*sandbox.Invalid](err); is {
		return problem.Invalid("sandbox.invalid", "%s.", problem.Capitalized(err))
	}
	if _, is := errors.AsType[*sandbox.Unavailable](err); is {
		return problem.Conflict("sandbox.unavailable", "On the server, %v", err)
	}
	return err
}

// ChangeSandbox makes one that is missing, and with nil deletes it.
func (s *Service) ChangeSandbox(tx *db.Tx, organization string, owner sandboxes.Owner, change *SandboxChange) error {
	box, err := owner.Sandbox(tx)
	if err != nil || change == nil {
		return cmp.Or(err, box.Delete(tx))
	}
	box.ID, box.OrganizationID = cmp.Or(box.ID, db.NewID()), organization
	apply, changed := variables.Set.With, false
	if change.Whole {
		apply = variables.Set.Only
	}
	if box.Variables, changed, err = s.changeVariables(tx, variables.Sandboxes, box.ID, box.Variables, change.Variables, apply); changed {
		box.VariablesRevision++
	}
	if err = cmp.Or(err, change.ApplyTo(&box)); err != nil {
		return err
	}
	return box.Save(tx)
}
