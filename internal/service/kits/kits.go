package kits

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/jobs"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content/grants"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/identity/audit"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
	"github.com/archmax/archmax/internal/service/kits/variables"
	"github.com/archmax/archmax/internal/service/purge"
	"github.com/archmax/archmax/internal/service/wire"
)

// A Kit is a kit as the API shows it, with its sandbox and its links. [Row] is the stored form.
type Kit struct {
	ID           string                        `json:"id"`
	Slug         string                        `json:"slug"`
	Name         string                        `json:"name"`
	Project      string                        `json:"project" doc:"Its slug."`
	Tools        Tools                         `json:"tools"`
	Variables    map[string]string             `json:"variables" doc:"Every value is masked."`
	InMachines   MachineChoices                `json:"inMachines" doc:"Whether machines get a variable, for each that serves or has served an MCP header. They get every other."`
	SignIns      map[string]grants.SignInState `json:"signIns,omitempty" doc:"By name, for the servers that a person signs in."`
	Sandbox      *Sandbox                      `json:"sandbox,omitempty"`
	HasEmbedding bool                          `json:"hasEmbedding" doc:"Whether it names an embedding model."`
	Links        []LinkedEnvironment           `json:"links" nullable:"false" doc:"A change reaches their sessions at the next turn."`
	Revision     int64                         `json:"revision" doc:"In quotes it is the ETag."`
	CreatedAt    db.Time                       `json:"createdAt"`
	UpdatedAt    db.Time                       `json:"updatedAt"`
}

// Kits lists the organization's kits. project is a project's slug, or empty for all projects.
func (s *Service) Kits(ctx context.Context, caller *identity.Caller, project string, at db.Cursor) (db.Page[Kit], error) {
	return db.Reading(ctx, s.DB, func(tx *db.Tx) (db.Page[Kit], error) {
		rows, err := listKits(tx, caller.Organization.ID, project, at)
		if err != nil {
			return db.Page[Kit]{}, err
		}
		page := db.Page[Kit]{Items: make([]Kit, len(rows.Items)), Next: rows.Next}
		for i, row := range rows.Items {
			if page.Items[i], err = s.viewKit(tx, row); err != nil {
				return db.Page[Kit]{}, err
			}
		}
		return page, nil
	})
}

// Kit returns one kit.
func (s *Service) Kit(ctx context.Context, ref *Ref) (Kit, error) {
	return readingKit(ctx, s, ref, s.viewKit)
}

func (s *Service) viewKit(tx *db.Tx, kit Row) (Kit, error) {
	set, err := variables.Kits.Open(s.Vault, kit.ID, kit.Variables)
	if err != nil {
		return Kit{}, err
	}
	links, err := kit.Linked(tx)
	if err != nil {
		return Kit{}, err
	}
	box, err := s.ViewSandbox(tx, sandboxes.Owner{KitID: kit.ID})
	if err != nil {
		return Kit{}, err
	}
	signIns, err := s.signIns(tx, kit)
	if err != nil {
		return Kit{}, err
	}
	return Kit{
		ID: kit.ID, Slug: kit.Slug, Name: kit.Name, Project: kit.Project,
		Tools: kit.Tools.V, Variables: set.Masked(), InMachines: kit.inMachines(), SignIns: signIns, Sandbox: box, HasEmbedding: kit.EmbeddingURL != "", Links: links,
		Revision: kit.Revision, CreatedAt: kit.CreatedAt, UpdatedAt: kit.UpdatedAt,
	}, nil
}

// A NewKit is a request to create a kit. Only the name is required.
type NewKit struct {
	Name       string           `json:"name"`
	Project    string           `json:"project,omitempty" doc:"Its slug. By default the default project."`
	Variables  variables.Change `json:"variables,omitempty"`
	Sandbox    *SandboxChange   `json:"sandbox,omitempty"`
	Tools      *Tools           `json:"tools,omitempty"`
	InMachines MachineChoices   `json:"inMachines,omitempty" doc:"true gives machines a variable although an MCP header uses it, and false keeps one from them. Only those named change."`
}

// CreateKit creates a kit, with a slug that is derived from its name.
func (s *Service) CreateKit(ctx context.Context, caller *identity.Caller, request NewKit) (Kit, error) {
	return identity.Administer(ctx, s.Identity, caller, "kit.create", func(tx *db.Tx, entry *audit.Entry) (Kit, error) {
		change := KitChange{
			Name: &request.Name, Project: &request.Project, Variables: request.Variables, Tools: request.Tools, InMachines: request.InMachines,
			Sandbox: wire.Clearable[*SandboxChange]{Value: request.Sandbox},
		}
		return s.saveKit(tx, Row{ID: db.NewID(), OrganizationID: caller.Organization.ID}, change, entry)
	})
}

// A KitChange is a request to change a kit. Fields that are left out keep their values.
type KitChange struct {
	Name       *string                        `json:"name,omitempty" doc:"The slug follows it."`
	Project    *string                        `json:"project,omitempty"`
	Variables  variables.Change               `json:"variables,omitempty" doc:"Only those named change, and null removes one."`
	Sandbox    wire.Clearable[*SandboxChange] `json:"sandbox,omitempty" doc:"Only the keys given change. null removes it, with its snapshots."`
	Tools      *Tools                         `json:"tools,omitempty" doc:"All of them."`
	InMachines MachineChoices                 `json:"inMachines,omitempty" doc:"true gives machines a variable although an MCP header uses it, and false keeps one from them. Only those named change."`
}

// ChangeKit changes a kit. The caller must confirm a change that disturbs production. A change to the sandbox starts no
// bake, so the current snapshot becomes stale.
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

// saveKit applies a change to a new or an existing kit, stores the kit, and describes the change in entry.
func (s *Service) saveKit(tx *db.Tx, kit Row, change KitChange, entry *audit.Entry) (Kit, error) {
	if err := kit.choose(change.InMachines); err != nil {
		return Kit{}, err
	}
	kit.Tools.V = wire.Given(change.Tools, kit.Tools.V)
	if err := kit.Tools.V.Check(); err != nil {
		return Kit{}, err
	}
	if err := kit.Rename(tx, wire.Given(change.Name, kit.Name)); err != nil {
		return Kit{}, err
	}
	project, err := agents.FindProject(tx, kit.OrganizationID, wire.Given(change.Project, kit.ProjectID))
	if err != nil {
		return Kit{}, problem.InBody(err)
	}
	kit.ProjectID, kit.Project = project.ID, project.Slug
	kit.Variables, _, err = s.changeVariables(tx, variables.Kits, kit.ID, kit.Variables, change.Variables, variables.Set.With)
	if err != nil {
		return Kit{}, err
	}
	if err := kit.Save(tx); err != nil {
		return Kit{}, err
	}
	if change.touchesSandbox() {
		if err := s.ChangeSandbox(tx, kit.OrganizationID, sandboxes.Owner{KitID: kit.ID}, change.Sandbox.Value); err != nil {
			return Kit{}, err
		}
	}
	view, err := s.viewKit(tx, kit)
	if err != nil {
		return Kit{}, err
	}
	entry.Target, entry.Detail = AuditTarget(kit), change.String()
	if len(view.Links) > 0 {
		entry.Detail += "; reaches " + Describe(view.Links)
	}
	return view, nil
}

// DeleteKit deletes a kit with its documents, snapshots and machines. It refuses a kit that is still linked.
func (s *Service) DeleteKit(ctx context.Context, ref *Ref) error {
	row, err := changingKit(ctx, s, ref, "kit.delete", func(tx *db.Tx, kit Row, _ *audit.Entry) (purge.Row, error) {
		row := purge.Row{Table: purge.Kits, ID: kit.ID}
		if err := kit.Hide(tx); err != nil {
			return row, err
		}
		return row, jobs.Add(tx, row)
	})
	if err != nil {
		return err
	}
	return row.Await(ctx, s.DB)
}

func (c KitChange) touchesSandbox() bool { return c.Sandbox.Given || c.Sandbox.Value != nil }

// String lists what changes, for the audit log. It includes no variable's value.
func (c KitChange) String() string {
	var parts []string
	for part, changes := range map[string]bool{"name": c.Name != nil, "project": c.Project != nil, "tools": c.Tools != nil, "sandbox": c.touchesSandbox()} {
		if changes {
			parts = append(parts, part)
		}
	}
	slices.Sort(parts)
	for _, name := range slices.Sorted(maps.Keys(c.InMachines)) {
		parts = append(parts, fmt.Sprintf("$%.128s in machines: %t", name, c.InMachines[name]))
	}
	return strings.Join(append(parts, changedNames(c.Variables)...), ", ")
}

// changedNames lists the variables that a change mentions, each as $NAME.
func changedNames(change variables.Change) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(change)) {
		names = append(names, fmt.Sprintf("$%.128s", name))
	}
	return names
}
