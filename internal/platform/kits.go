package platform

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
	"github.com/archmax/archmax/internal/service/identity/audit"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
	"github.com/archmax/archmax/internal/service/kits/variables"
)

// A Kit is tools, knowledge, variables and a sandbox, packaged once for many agents.
type Kit struct {
	ID         string                   `json:"id"`
	Slug       string                   `json:"slug"`
	Name       string                   `json:"name"`
	Project    string                   `json:"project" doc:"Its slug."`
	Tools      kits.Tools               `json:"tools"`
	Variables  map[string]string        `json:"variables" doc:"Every value is masked."`
	InMachines kits.MachineChoices      `json:"inMachines" doc:"Whether machines get a variable, for each that serves or has served an MCP header. They get every other."`
	Sandbox    *Sandbox                 `json:"sandbox,omitempty"`
	Links      []kits.LinkedEnvironment `json:"links" nullable:"false" doc:"A change reaches their sessions at the next turn."`
	Revision   int64                    `json:"revision" doc:"In quotes it is the ETag."`
	CreatedAt  db.Time                  `json:"createdAt"`
	UpdatedAt  db.Time                  `json:"updatedAt"`
}

func (p *Platform) viewKit(tx *db.Tx, k kits.Kit) (view Kit, err error) {
	view = Kit{ID: k.ID, Slug: k.Slug, Name: k.Name, Project: k.Project, Tools: k.Tools.V, InMachines: k.InMachines(), Revision: k.Revision, CreatedAt: k.CreatedAt, UpdatedAt: k.UpdatedAt}
	set, err := variables.Kits.Open(p.vault, k.ID, k.Variables)
	if view.Variables = set.Masked(); err == nil {
		view.Links, err = k.Linked(tx)
	}
	if err == nil {
		view.Sandbox, err = p.viewSandbox(tx, sandboxes.Owner{KitID: k.ID})
	}
	return view, err
}

// Kits lists the organization's, in one project if its slug is given.
func (c *Caller) Kits(ctx context.Context, project string, at db.Cursor) (db.Page[Kit], error) {
	return db.Reading(ctx, c.p.db, func(tx *db.Tx) (db.Page[Kit], error) {
		rows, err := kits.List(tx, c.Organization.ID, project, at)
		page := db.Page[Kit]{Items: make([]Kit, len(rows.Items)), Next: rows.Next}
		for i := 0; i < len(rows.Items) && err == nil; i++ {
			page.Items[i], err = c.p.viewKit(tx, rows.Items[i])
		}
		return page, err
	})
}

// A NewKit needs only a name.
type NewKit struct {
	Name       string              `json:"name"`
	Project    string              `json:"project,omitempty" doc:"Its slug. By default the default project."`
	Variables  variables.Change    `json:"variables,omitempty"`
	Sandbox    *SandboxChange      `json:"sandbox,omitempty"`
	Tools      *kits.Tools         `json:"tools,omitempty"`
	InMachines kits.MachineChoices `json:"inMachines,omitempty" doc:"true gives machines a variable although an MCP header uses it, and false keeps one from them. Only those named change."`
}

// A KitChange leaves what it does not give.
type KitChange struct {
	Name       *string                   `json:"name,omitempty" doc:"The slug follows it."`
	Project    *string                   `json:"project,omitempty"`
	Variables  variables.Change          `json:"variables,omitempty" doc:"Only those named change, and null removes one."`
	Sandbox    Clearable[*SandboxChange] `json:"sandbox,omitempty" doc:"Only the keys given change. null removes it, with its snapshots."`
	Tools      *kits.Tools               `json:"tools,omitempty" doc:"All of them."`
	InMachines kits.MachineChoices       `json:"inMachines,omitempty" doc:"true gives machines a variable although an MCP header uses it, and false keeps one from them. Only those named change."`
}

// CreateKit derives a slug from the name.
func (c *Caller) CreateKit(ctx context.Context, in NewKit) (Kit, error) {
	return administering(ctx, c, "kit.create", func(tx *db.Tx, entry *audit.Entry) (Kit, error) {
		change := KitChange{&in.Name, &in.Project, in.Variables, Clearable[*SandboxChange]{Value: in.Sandbox}, in.Tools, in.InMachines}
		return c.p.saveKit(tx, kits.Kit{ID: db.NewID(), OrganizationID: c.Organization.ID}, change, entry)
	})
}

func (p *Platform) saveKit(tx *db.Tx, k kits.Kit, change KitChange, entry *audit.Entry) (view Kit, err error) {
	if err := k.Choose(change.InMachines); err != nil {
		return view, err
	}
	k.Tools.V = given(change.Tools, k.Tools.V)
	if err := cmp.Or(k.Tools.V.Check(), k.Rename(tx, given(change.Name, k.Name))); err != nil {
		return view, err
	}
	project, err := agents.FindProject(tx, k.OrganizationID, given(change.Project, k.ProjectID))
	if err != nil {
		return view, problem.InBody(err)
	}
	k.ProjectID, k.Project = project.ID, project.Slug
	if k.Variables, _, err = p.changeVariables(tx, variables.Kits, k.ID, k.Variables, change.Variables, variables.Set.With); err == nil {
		err = k.Save(tx)
	}
	if err == nil && (change.Sandbox.Given || change.Sandbox.Value != nil) {
		err = p.changeSandbox(tx, k.OrganizationID, sandboxes.Owner{KitID: k.ID}, change.Sandbox.Value)
	}
	if err == nil {
		view, err = p.viewKit(tx, k)
	}
	entry.Target, entry.Detail = kitTarget(k), change.String()+reaching(view.Links)
	return view, err
}

// changeVariables gives what to store in place of sealed.
func (p *Platform) changeVariables(tx *db.Tx, table variables.Table, id string, sealed []byte, change variables.Change,
	apply func(variables.Set, variables.Change) (variables.Set, error)) (_ []byte, changed bool, err error) {
	before, err := table.Open(p.vault, id, sealed)
	if err != nil {
		return nil, false, err
	}
	after, err := apply(before, change)
	if err != nil || maps.Equal(before, after) {
		return sealed, false, err
	}
	sealed, err = table.Seal(tx, p.vault, id, after)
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

func kitTarget(k kits.Kit) string { return "kit " + k.Slug }

func reaching(linked []kits.LinkedEnvironment) string {
	if len(linked) == 0 {
		return ""
	}
	return "; reaches " + kits.Describe(linked)
}

// A KitScope is a kit that a caller may manage.
type KitScope struct {
	caller *Caller
	slug   string
}

// Kit does not check that it exists: each method does.
func (c *Caller) Kit(slug string) *KitScope { return &KitScope{c, slug} }

// readingKit runs work on one unchanging view.
func readingKit[T any](ctx context.Context, k *KitScope, work func(*db.Tx, kits.Kit) (T, error)) (T, error) {
	return db.Reading(ctx, k.caller.p.db, func(tx *db.Tx) (none T, err error) {
		kit, err := kits.Find(tx, k.caller.Organization.ID, k.slug)
		if err != nil {
			return none, err
		}
		return work(tx, kit)
	})
}

// changingKit runs one change at a time, and records the entry that it fills in.
func changingKit[T any](ctx context.Context, k *KitScope, action string, work func(*db.Tx, kits.Kit, *audit.Entry) (T, error)) (T, error) {
	return administering(ctx, k.caller, action, func(tx *db.Tx, entry *audit.Entry) (none T, err error) {
		kit, err := kits.Find(tx, k.caller.Organization.ID, k.slug)
		if entry.Target = kitTarget(kit); err != nil {
			return none, err
		}
		return work(tx, kit, entry)
	})
}

// Get describes the kit.
func (k *KitScope) Get(ctx context.Context) (Kit, error) {
	return readingKit(ctx, k, k.caller.p.viewKit)
}

// Change bakes nothing: the current snapshot is then shown as stale.
func (k *KitScope) Change(ctx context.Context, change KitChange, condition Condition) (Kit, error) {
	return changingGatedKit(ctx, k, "kit.update", func(tx *db.Tx, kit kits.Kit, entry *audit.Entry) (Kit, error) {
		if err := condition.check("the kit", strconv.FormatInt(kit.Revision, 10)); err != nil {
			return Kit{}, err
		}
		linked, err := kit.Linked(tx)
		if err != nil {
			return Kit{}, err
		}
		var saved Kit
		err = k.caller.changingOutfits(tx, *entry, linked, func() (err error) {
			saved, err = k.caller.p.saveKit(tx, kit, change, entry)
			return err
		})
		return saved, err
	})
}

// Delete takes its knowledge, snapshots and machines with it.
func (k *KitScope) Delete(ctx context.Context) error {
	_, err := changingKit(ctx, k, "kit.delete", func(tx *db.Tx, kit kits.Kit, _ *audit.Entry) (any, error) { return nil, kit.Delete(tx) })
	return err
}
