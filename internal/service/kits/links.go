package kits

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/kits/variables"
	"github.com/archmax/archmax/internal/service/wire"
)

// A KitLink is an environment's kit.
type KitLink struct {
	Kit       string            `json:"kit" doc:"Its slug."`
	Name      string            `json:"name"`
	Variables map[string]string `json:"variables" doc:"The link's own, masked. They beat the kit's."`
	Warnings  []wire.Notice     `json:"warnings,omitempty" doc:"The kit's MCP servers that lack a variable here."`
}

// A NewLink replaces the environment's link.
type NewLink struct {
	Kit       string           `json:"kit" minLength:"1" doc:"Its slug."`
	Variables variables.Change `json:"variables,omitempty" doc:"While the kit stays the same, only those named change, and null removes one."`
	Override  string           `json:"override,omitempty" doc:"An administrator's reason for releasing it whatever the gate says. It is stored with the version."`
}

func (s *Service) kitLink(env *content.EnvironmentTx) (KitLink, error) {
	link, kit, err := Of(env.Tx, env.ID)
	if err != nil {
		return KitLink{}, err
	}
	equipment, err := Equipment{Link: link, Kit: kit}.withSandbox(env.Tx, env.ID)
	all, bad := s.Variables(equipment)
	own, worse := variables.Links.Open(s.Vault, env.ID, link.Variables)
	view := KitLink{Kit: kit.Slug, Name: kit.Name, Variables: own.Masked()}
	for _, name := range slices.Sorted(maps.Keys(kit.Tools.V.Servers)) {
		if _, _, unfilled := kit.Tools.V.Servers[name].Fill(all); unfilled != nil {
			view.Warnings = append(view.Warnings, wire.Notice{Code: "kit.variable_missing", Message: fmt.Sprintf("Sessions that need the server %s cannot start: %v.", name, unfilled)})
		}
	}
	return view, cmp.Or(err, bad, worse)
}

// LinkedKit fails with a problem if there is no link.
func (s *Service) LinkedKit(ctx context.Context, ref *content.EnvironmentRef) (KitLink, error) {
	return content.Read(ctx, s.Content, ref, s.kitLink)
}

// Link takes effect at each session's next turn: a link is not versioned.
func (s *Service) Link(ctx context.Context, ref *content.EnvironmentRef, in NewLink) (linked KitLink, err error) {
	err = s.relink(ctx, ref, in.Kit, in.Override, func(env *content.EnvironmentTx, link Link, kit Row) (err error) {
		if link.KitID != kit.ID {
			link = Link{EnvironmentID: env.ID, KitID: kit.ID}
		}
		if link.Variables, _, err = s.changeVariables(env.Tx, variables.Links, env.ID, link.Variables, in.Variables, variables.Set.With); err == nil {
			err = link.Save(env.Tx)
		}
		if err == nil {
			linked, err = s.kitLink(env)
		}
		return cmp.Or(err, env.Audit("kit.link", strings.Join(append([]string{kit.Slug}, dollared(in.Variables)...), ", ")))
	})
	return linked, err
}

// Unlink gives the environment's own terminal back.
func (s *Service) Unlink(ctx context.Context, ref *content.EnvironmentRef) error {
	return s.relink(ctx, ref, "", "", func(env *content.EnvironmentTx, link Link, _ Row) error {
		kit, err := ByID(env.Tx, link.KitID)
		return cmp.Or(err, link.Delete(env.Tx), env.Audit("kit.unlink", kit.Slug))
	})
}

// IsLinked reports whether the environment has a kit.
func (s *Service) IsLinked(env *content.EnvironmentTx) (bool, error) {
	return env.Tx.Has("SELECT 1 FROM kit_links WHERE id = $1", env.ID)
}

// relink takes a change of kit through the gate, and has it confirmed if production would notice. An empty slug is no kit.
func (s *Service) relink(ctx context.Context, ref *content.EnvironmentRef, slug, override string, work func(env *content.EnvironmentTx, old Link, kit Row) error) error {
	find := func(env *content.EnvironmentTx) (Row, error) {
		if slug == "" {
			return Row{}, nil
		}
		kit, err := Find(env.Tx, env.Agent.OrganizationID, slug)
		if err != nil {
			return Row{}, problem.InBody(err)
		}
		return kit, env.Tx.Lock("kits", kit.ID)
	}
	return s.Gate.Relink(ctx, ref, override, find, func(env *content.EnvironmentTx, kit Row) error {
		old, _, err := Of(env.Tx, env.ID)
		if err != nil && (slug == "" || !errors.Is(err, ErrUnlinked)) {
			return err
		}
		return s.ConfirmChange(env, func() error { return work(env, old, kit) })
	})
}
