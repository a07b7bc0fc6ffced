package kits

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/identity/audit"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
	"github.com/archmax/archmax/internal/service/kits/variables"
	"github.com/archmax/archmax/internal/service/wire"
)

// A Kit is tools, knowledge, variables and a sandbox, packaged once for many agents.
type Kit struct {
	ID         string              `json:"id"`
	Slug       string              `json:"slug"`
	Name       string              `json:"name"`
	Project    string              `json:"project" doc:"Its slug."`
	Tools      Tools               `json:"tools"`
	Variables  map[string]string   `json:"variables" doc:"Every value is masked."`
	InMachines MachineChoices      `json:"inMachines" doc:"Whether machines get a variable, for each that serves or has served an MCP header. They get every other."`
	Sandbox    *Sandbox            `json:"sandbox,omitempty"`
	Links      []LinkedEnvironment `json:"links" nullable:"false" doc:"A change reaches their sessions at the next turn."`
	Revision   int64               `json:"revision" doc:"In quotes it is the ETag."`
	CreatedAt  db.Time             `json:"createdAt"`
	UpdatedAt  db.Time             `json:"updatedAt"`
}

func (s *Service) viewKit(tx *db.Tx, k Row) (view Kit, err error) {
	view = Kit{ID: k.ID, Slug: k.Slug, Name: k.Name, Project: k.Project, Tools: k.Tools.V, InMachines: k.InMachines(), Revision: k.Revision, CreatedAt: k.CreatedAt, UpdatedAt: k.UpdatedAt}
	set, err := variables.Kits.Open(s.Vault, k.ID, k.Variables)
	if view.Variables = set.Masked(); err == nil {
		view.Links, err = k.Linked(tx)
	}
	if err == nil {
		view.Sandbox, err = s.ViewSandbox(tx, sandboxes.Owner{KitID: k.ID})
	}
	return view, err
}

// Kits lists the organization's, in one project if its slug is given.
func (s *Service) Kits(ctx context.Context, caller *identity.Caller, project string, at db.Cursor) (db.Page[Kit], error) {
	return db.Reading(ctx, s.DB, func(tx *db.Tx) (db.Page[Kit], error) {
		rows, err := List(tx, caller.Organization.ID, project, at)
		page := db.Page[Kit]{Items: make([]Kit, len(rows.Items)), Next: rows.Next}
		for i := 0; i < len(rows.Items) && err == nil; i++ {
			page.Items[i], err = s.viewKit(tx, rows.Items[i])
		}
		return page, err
	})
}

// A NewKit needs only a name.
type NewKit struct {
	Name       string           `json:"name"`
	Project    string           `json:"project,omitempty" doc:"Its slug. By default the default project."`
	Variables  variables.Change `json:"variables,omitempty"`
	Sandbox    *SandboxChange   `json:"sandbox,omitempty"`
	Tools      *Tools           `json:"tools,omitempty"`
	InMachines MachineChoices   `json:"inMachines,omitempty" doc:"true gives machines a variable although an MCP header uses it, and false keeps one from them. Only those named change."`
}

// A KitChange leaves what it does not give.
type KitChange struct {
	Name       *string                        `json:"name,omitempty" doc:"The slug follows it."`
	Project    *string                        `json:"project,omitempty"`
	Variables  variables.Change               `json:"variables,omitempty" doc:"Only those named change, and null removes one."`
	Sandbox    wire.Clearable[*SandboxChange] `json:"sandbox,omitempty" doc:"Only the keys given change. null removes it, with its snapshots."`
	Tools      *Tools                         `json:"tools,omitempty" doc:"All of them."`
	InMachines MachineChoices                 `json:"inMachines,omitempty" doc:"true gives machines a variable although an MCP header uses it, and false keeps one from them. Only those named change."`
}

// CreateKit derives a slug from the name.
func (s *Service) CreateKit(ctx context.Context, caller *identity.Caller, in NewKit) (Kit, error) {
	return identity.Administer(ctx, s.Identity, caller, "kit.create", func(tx *db.Tx, entry *audit.Entry) (Kit, error) {
		change := KitChange{&in.Name, &in.Project, in.Variables, wire.Clearable[*SandboxChange]{Value: in.Sandbox}, in.Tools, in.InMachines}
		return s.saveKit(tx, Row{ID: db.NewID(), OrganizationID: caller.Organization.ID}, change, entry)
	})
}

func (s *Service) saveKit(tx *db.Tx, k Row, change KitChange, entry *audit.Entry) (view Kit, err error) {
	if err := k.Choose(change.InMachines); err != nil {
		return view, err
	}
	k.Tools.V = wire.Given(change.Tools, k.Tools.V)
	if err := cmp.Or(k.Tools.V.Check(), k.Rename(tx, wire.Given(change.Name, k.Name))); err != nil {
		return view, err
	}
	project, err := agents.FindProject(tx, k.OrganizationID, wire.Given(change.Project, k.ProjectID))
	if err != nil {
		return view, problem.InBody(err)
	}
	k.ProjectID, k.Project = project.ID, project.Slug
	if k.Variables, _, err = s.changeVariables(tx, variables.Kits, k.ID, k.Variables, change.Variables, variables.Set.With); err == nil {
		err = k.Save(tx)
	}
	if err == nil && (change.Sandbox.Given || change.Sandbox.Value != nil) {
		err = s.ChangeSandbox(tx, k.OrganizationID, sandboxes.Owner{KitID: k.ID}, change.Sandbox.Value)
	}
	if err == nil {
		view, err = s.viewKit(tx, k)
	}
	entry.Target, entry.Detail = AuditTarget(k), change.String()+reaching(view.Links)
	return view, err
}

// changeVariables gives what to store in place of sealed.
func (s *Service) changeVariables(tx *db.Tx, table variables.Table, id string, sealed []byte, change variables.Change, apply func(variables.Set, variables.Change) (variables.Set, error)) (_ []byte, changed bool, err error) {
	before, err := table.Open(s.Vault, id, sealed)
	if err != nil {
		return nil, false, err
	}
	after, err := apply(before, change)
	if err != nil || maps.Equal(before, after) {
		return sealed, false, err
	}
	sealed, err = table.Seal(tx, s.Vault, id, after)
	return sealed, true, err
}

// String names what changes, and no value.
func (c KitChange) String() string {
	var parts []string
	for part, changes := range map[string]bool{"name": c.Name != nil, "project": c.Project != nil, "tools": c.Tools != nil, "sandbox": c.Sandbox.Given || c.Sandbox.Value != nil} {
		if changes {
			parts = append(parts, part)
		}
	}
	slices.Sort(parts)
	for _, name := range slices.Sorted(maps.Keys(c.InMachines)) {
		parts = append(parts, fmt.Sprintf("$%.128s in machines: %t", name, c.InMachines[name]))
	}
	return strings.Join(append(parts, dollared(c.Variables)...), ", ")
}

func dollared(change variables.Change) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(change)) {
		names = append(names, fmt.Sprintf("$%.128s", name))
	}
	return names
}

func AuditTarget(k Row) string { return "kit " + k.Slug }

func reaching(linked []LinkedEnvironment) string {
	if len(linked) == 0 {
		return ""
	}
	return "; reaches " + Describe(linked)
}

// Kit describes the kit.
func (s *Service) Kit(ctx context.Context, ref *Ref) (Kit, error) {
	return readingKit(ctx, s, ref, s.viewKit)
}

// ChangeKit bakes nothing: the current snapshot is then shown as stale.
func (s *Service) ChangeKit(ctx context.Context, ref *Ref, change KitChange, condition wire.Condition) (Kit, error) {
	return changingGatedKit(ctx, s, ref, "kit.update", func(tx *db.Tx, kit Row, entry *audit.Entry) (Kit, error) {
		if err := condition.Check("the kit", strconv.FormatInt(kit.Revision, 10)); err != nil {
			return Kit{}, err
		}
		linked, err := kit.Linked(tx)
		if err != nil {
			return Kit{}, err
		}
		var saved Kit
		err = s.confirmChangeFor(tx, ref.Caller, *entry, linked, func() (err error) {
			saved, err = s.saveKit(tx, kit, change, entry)
			return err
		})
		return saved, err
	})
}

// DeleteKit takes its knowledge, snapshots and machines with it.
func (s *Service) DeleteKit(ctx context.Context, ref *Ref) error {
	_, err := changingKit(ctx, s, ref, "kit.delete", func(tx *db.Tx, kit Row, _ *audit.Entry) (any, error) { return nil, kit.Delete(tx) })
	return err
}
