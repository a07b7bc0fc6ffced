package kits

import (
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

// A KitLink is an environment's link as the API shows it. [Link] is the stored form.
type KitLink struct {
	Kit       string            `json:"kit" doc:"Its slug."`
	Name      string            `json:"name"`
	Variables map[string]string `json:"variables" doc:"The link's own, masked. They beat the kit's."`
	Warnings  []wire.Notice     `json:"warnings,omitempty" doc:"The kit's MCP servers that lack a variable here."`
}

// LinkedKit returns the environment's link, or [ErrUnlinked].
func (s *Service) LinkedKit(ctx context.Context, ref *content.EnvironmentRef) (KitLink, error) {
	return content.Read(ctx, s.Content, ref, s.kitLink)
}

func (s *Service) kitLink(env *content.EnvironmentTx) (KitLink, error) {
	link, kit, err := Of(env.Tx, env.ID)
	if err != nil {
		return KitLink{}, err
	}
	equipment, err := Equipment{Link: link, Kit: kit}.withSandbox(env.Tx, env.ID)
	if err != nil {
		return KitLink{}, err
	}
	all, err := s.Variables(equipment)
	if err != nil {
		return KitLink{}, err
	}
	own, err := variables.Links.Open(s.Vault, env.ID, link.Variables)
	if err != nil {
		return KitLink{}, err
	}
	view := KitLink{Kit: kit.Slug, Name: kit.Name, Variables: own.Masked()}
	servers := kit.Tools.V.Servers
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		if _, _, err := servers[name].fill(all); err != nil {
			message := fmt.Sprintf("Sessions that need the server %s cannot start: %v.", name, err)
			view.Warnings = append(view.Warnings, wire.Notice{Code: "kit.variable_missing", Message: message})
		}
	}
	return view, nil
}

// A NewLink is a request to link an environment to a kit, in place of any link that it has.
type NewLink struct {
	Kit       string           `json:"kit" minLength:"1" doc:"Its slug."`
	Variables variables.Change `json:"variables,omitempty" doc:"While the kit stays the same, only those named change, and null removes one."`
	Override  string           `json:"override,omitempty" doc:"An administrator's reason for releasing it whatever the gate says. It is stored with the version."`
}

// Link links the environment to a kit, or changes the variables of the link that it has. Each session sees the change
// at its next turn.
func (s *Service) Link(ctx context.Context, ref *content.EnvironmentRef, request NewLink) (KitLink, error) {
	var view KitLink
	err := s.relink(ctx, ref, request.Kit, request.Override, func(env *content.EnvironmentTx, link Link, kit Row) (err error) {
		if link.KitID != kit.ID { // the variables of a link to another kit do not carry over
			link = Link{EnvironmentID: env.ID, KitID: kit.ID}
		}
		link.Variables, _, err = s.changeVariables(env.Tx, variables.Links, env.ID, link.Variables, request.Variables, variables.Set.With)
		if err != nil {
			return err
		}
		if err := link.Save(env.Tx); err != nil {
			return err
		}
		if view, err = s.kitLink(env); err != nil {
			return err
		}
		return env.Audit("kit.link", strings.Join(append([]string{kit.Slug}, changedNames(request.Variables)...), ", "))
	})
	return view, err
}

// Unlink removes the environment's link. If the environment has a sandbox of its own, sessions use that again.
func (s *Service) Unlink(ctx context.Context, ref *content.EnvironmentRef) error {
	return s.relink(ctx, ref, "", "", func(env *content.EnvironmentTx, link Link, _ Row) error {
		kit, err := ByID(env.Tx, link.KitID)
		if err != nil {
			return err
		}
		if err := link.Delete(env.Tx); err != nil {
			return err
		}
		return env.Audit("kit.unlink", kit.Slug)
	})
}

// relink runs work, which changes the environment's link, once the gate allows it. The caller must confirm a change
// that disturbs production. slug names the new kit, and is empty to unlink.
func (s *Service) relink(ctx context.Context, ref *content.EnvironmentRef, slug, override string, work func(env *content.EnvironmentTx, old Link, kit Row) error) error {
	find := func(env *content.EnvironmentTx) (Row, error) {
		if slug == "" {
			return Row{}, nil
		}
		kit, err := Find(env.Tx, env.Agent.OrganizationID, slug)
		if err != nil {
			return Row{}, problem.InBody(err)
		}
		if err := env.Tx.Lock("kits", kit.ID); err != nil {
			return Row{}, err
		}
		kit, err = ByID(env.Tx, kit.ID) // it may have been deleted before the lock came
		return kit, problem.InBody(err)
	}
	return s.Gate.Relink(ctx, ref, override, find, func(env *content.EnvironmentTx, kit Row) error {
		old, _, err := Of(env.Tx, env.ID)
		firstLink := slug != "" && errors.Is(err, ErrUnlinked)
		if err != nil && !firstLink {
			return err
		}
		return s.ConfirmChange(env, func() error { return work(env, old, kit) })
	})
}
