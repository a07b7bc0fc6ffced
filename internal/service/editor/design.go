package editor

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"time"

	"github.com/archmax/archmax/docs"
	"github.com/archmax/archmax/internal/assemble"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/runner"
	"github.com/archmax/archmax/internal/service/sessions"
)

const (
	// designToolTime leaves room for a suite of cases.
	designToolTime = 30 * time.Minute
)

//go:embed design
var designFolder embed.FS

func designFiles() fs.FS {
	files, _ := fs.Sub(designFolder, "design") // it fails only for a malformed name
	return files
}

// LoadDesignAgent gives the design agent for one firing. It uses the environment's model, but none of its files or tools.
func (s *Service) LoadDesignAgent(ctx context.Context, r *runner.Run, shared *runner.SharedSetup, row sessions.Row, f sessions.Firing) (_ *engine.Executor, err error) {
	for f.Kind == sessions.Resume || f.Kind == sessions.Mark { // It goes on as the member who wrote last.
		if f, err = row.Firing(s.DB.Live(ctx), f.Number-1); err != nil {
			return nil, err
		}
	}
	d := &designer{service: s, place: row.Place, member: f.Actor, firing: f.Number, emit: r.Emit, seen: map[string]string{}, original: map[string]*string{}}
	if _, err := d.open(ctx); err != nil {
		return nil, err
	}
	environment, err := r.CompleteSetup(ctx, shared)
	if err != nil {
		return nil, err
	}
	agent := assemble.Agent{Files: designFiles(), Tools: d.tools(), ToolTimeout: designToolTime, VerbatimArguments: true}
	setup, err := assemble.New(environment.Host, agent, []workspace.Mount{{Name: "reference", FS: docs.Reference}})
	if err != nil {
		return nil, err
	}
	return setup.Load(ctx, sessions.DesignWorkflow)
}

// open opens the environment with the rights that the member has now.
func (d *designer) open(ctx context.Context) (ref *content.EnvironmentRef, err error) {
	err = d.service.DB.Read(ctx, func(tx *db.Tx) error {
		user, found, err := access.UserByEmail(tx, d.member)
		if err != nil {
			return err
		}
		if !found {
			return d.refusal()
		}
		caller := &identity.Caller{User: user.User, Organization: access.Organization{ID: d.place.OrganizationID}}
		if caller.Standing, err = access.StandingOf(tx, caller.Organization.ID, caller.ID); err != nil {
			return err
		}
		roles, err := caller.RolesIn(tx)
		role := roles.On(d.place.AgentID)
		if err != nil {
			return err
		}
		if !role.Grants(access.WriteAgent) {
			return d.refusal()
		}
		env, err := d.service.Content.LoadPlace(tx, d.place)
		if err != nil {
			return err
		}
		ref = content.RefTo(&identity.OpenedAgent{Caller: caller, Agent: env.Agent, Role: role}, env.ID)
		return nil
	})
	return ref, err
}

func (d *designer) refusal() error {
	return fmt.Errorf("%w: %s no longer has %s on this agent", engine.ErrRefused, d.member, access.WriteAgent)
}
