package platform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/platform/gates"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
	"github.com/archmax/archmax/internal/service/kits/variables"
)

// A KitLink is an environment's kit.
type KitLink struct {
	Kit       string            `json:"kit" doc:"Its slug."`
	Name      string            `json:"name"`
	Variables map[string]string `json:"variables" doc:"The link's own, masked. They beat the kit's."`
	Warnings  []Notice          `json:"warnings,omitempty" doc:"The kit's MCP servers that lack a variable here."`
}

// A NewLink replaces the environment's link.
type NewLink struct {
	Kit       string           `json:"kit" minLength:"1" doc:"Its slug."`
	Variables variables.Change `json:"variables,omitempty" doc:"While the kit stays the same, only those named change, and null removes one."`
	Overriding
}

// An outfit is what an environment has beside its files.
type outfit struct {
	// link and kit are zero without a link.
	link kits.Link
	kit  kits.Kit
	// sandbox is the kit's if that has one, and else the environment's own. It may have no ID.
	sandbox sandboxes.Sandbox
}

func outfitOf(tx *db.Tx, environmentID string) (o outfit, err error) {
	if o.link, o.kit, err = kits.Of(tx, environmentID); err != nil && !errors.Is(err, kits.ErrUnlinked) {
		return o, err
	}
	return o.withSandbox(tx, environmentID)
}

// outfitWith is what an environment would have with another kit, or with none.
func outfitWith(tx *db.Tx, environmentID, kitID string) (o outfit, err error) {
	if kitID != "" {
		if o.kit, err = kits.ByID(tx, kitID); err != nil {
			return o, err
		}
	}
	return o.withSandbox(tx, environmentID)
}

func (o outfit) withSandbox(tx *db.Tx, environmentID string) (_ outfit, err error) {
	if o.kit.ID != "" {
		o.sandbox, err = sandboxes.Owner{KitID: o.kit.ID}.Sandbox(tx)
	}
	if err == nil && o.sandbox.ID == "" {
		o.sandbox, err = sandboxes.Owner{EnvironmentID: environmentID}.Sandbox(tx)
	}
	return o, err
}

// variables lets the link beat the kit, and the kit beat the sandbox.
func (p *Platform) variables(o outfit) (variables.Set, error) {
	ofSandbox, bad := variables.Sandboxes.Open(p.vault, o.sandbox.ID, o.sandbox.Variables)
	ofKit, worse := variables.Kits.Open(p.vault, o.kit.ID, o.kit.Variables)
	ofLink, err := variables.Links.Open(p.vault, o.link.EnvironmentID, o.link.Variables)
	return variables.Merge(ofSandbox, ofKit, ofLink), cmp.Or(bad, worse, err)
}

func (s *site) kitLink() (KitLink, error) {
	link, kit, err := kits.Of(s.tx, s.ID)
	if err != nil {
		return KitLink{}, err
	}
	o, err := outfit{link: link, kit: kit}.withSandbox(s.tx, s.ID)
	all, bad := s.caller.p.variables(o)
	own, worse := variables.Links.Open(s.caller.p.vault, s.ID, link.Variables)
	view := KitLink{Kit: kit.Slug, Name: kit.Name, Variables: own.Masked()}
	for _, name := range slices.Sorted(maps.Keys(kit.Tools.V.Servers)) {
		if _, _, unfilled := kit.Tools.V.Servers[name].Fill(all); unfilled != nil {
			view.Warnings = append(view.Warnings, Notice{"kit.variable_missing", fmt.Sprintf("Sessions that need the server %s cannot start: %v.", name, unfilled)})
		}
	}
	return view, cmp.Or(err, bad, worse)
}

// Kit fails with a problem if there is no link.
func (e *EnvironmentScope) Kit(ctx context.Context) (KitLink, error) {
	return reading(ctx, e, (*site).kitLink)
}

// relink takes a change of kit through the gate. An empty slug is no kit.
func (e *EnvironmentScope) relink(ctx context.Context, slug string, in Overriding, work func(s *site, old kits.Link, kit kits.Kit) error) error {
	find := func(s *site) (kit kits.Kit, err error) {
		if slug != "" {
			kit, err = kits.Find(s.tx, s.agent.OrganizationID, slug)
		}
		return kit, cmp.Or(problem.InBody(err), s.tx.Lock("kits", kit.ID))
	}
	return e.gated(ctx, in, func(s *site) (*proposal, error) {
		kit, err := find(s)
		p, failed := s.propose(gates.ByKit, kit.Slug, s.published())
		p.candidate.Content.KitID = kit.ID
		return p, cmp.Or(err, failed)
	}, func(s *site) error {
		kit, err := find(s)
		if err == nil {
			_, err = s.passGate(func(c gates.Content) gates.Content { return gates.Content{Tree: c.Tree, KitID: kit.ID} })
		}
		if err != nil {
			return err
		}
		old, _, err := kits.Of(s.tx, s.ID)
		if err != nil && (slug == "" || !errors.Is(err, kits.ErrUnlinked)) {
			return err
		}
		return s.changingOutfit(func() error { return work(s, old, kit) })
	})
}

// Link takes effect at each session's next turn: a link is not versioned.
func (e *EnvironmentScope) Link(ctx context.Context, in NewLink) (linked KitLink, err error) {
	err = e.relink(ctx, in.Kit, in.Overriding, func(s *site, link kits.Link, kit kits.Kit) (err error) {
		if link.KitID != kit.ID {
			link = kits.Link{EnvironmentID: s.ID, KitID: kit.ID}
		}
		if link.Variables, _, err = e.platform().changeVariables(s.tx, variables.Links, s.ID, link.Variables, in.Variables, variables.Set.With); err == nil {
			err = link.Save(s.tx)
		}
		if err == nil {
			linked, err = s.kitLink()
		}
		return cmp.Or(err, s.record("kit.link", strings.Join(append([]string{kit.Slug}, dollared(in.Variables)...), ", ")))
	})
	return linked, err
}

// Unlink gives the environment's own terminal back.
func (e *EnvironmentScope) Unlink(ctx context.Context) error {
	return e.relink(ctx, "", Overriding{}, func(s *site, link kits.Link, _ kits.Kit) error {
		kit, err := kits.ByID(s.tx, link.KitID)
		return cmp.Or(err, link.Delete(s.tx), s.record("kit.unlink", kit.Slug))
	})
}
