package platform

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"io/fs"
	"time"

	"github.com/archmax/archmax/docs"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/sessions"
)

const (
	// DesignWorkflow is the design agent. No authored workflow runs under its slug.
	DesignWorkflow = "archmax-design"
	// designToolTime leaves room for a suite of cases.
	designToolTime = 30 * time.Minute
)

//go:embed design
var designFolder embed.FS

func designFiles() fs.FS {
	files, _ := fs.Sub(designFolder, "design") // it fails only for a malformed name
	return files
}

var errNotDesigner = problem.Forbidden("The design agent edits the draft, so it needs %s, from the role %s or above.", access.WriteAgent, access.WriteAgent.Least())

// planDesign is planStart for a message to the design agent.
func (s *site) planDesign(role access.Role, in Start, with Envelope) (p plan, err error) {
	if !role.Grants(access.WriteAgent) {
		return p, errNotDesigner
	}
	if in.Mode != sessions.Testing {
		return p, problem.Invalid("input.invalid", "The design agent works on the draft, so its mode is %s.", sessions.Testing)
	}
	p = s.planMessage(in, with)
	p.session = sessions.Row{Place: s.place(), Name: cmp.Or(in.SessionID, session.NewID()), Workflow: DesignWorkflow, Mode: sessions.Testing}
	return p, cmp.Or(p.input.check(), checkSessionName(in.SessionID))
}

// designMachine gives an engine to one firing alone. It has the stage's model, and none of its files or tools.
func (r *run) designMachine(ctx context.Context, st *stage, row sessions.Row, f sessions.Firing) (_ *engine.Executor, err error) {
	for (f.Kind == sessions.Resume || f.Kind == sessions.Mark) && err == nil { // it goes on for whoever wrote last
		f, err = row.Firing(r.p.db.Live(ctx), f.Number-1)
	}
	d := &designer{p: r.p, place: row.Place, member: f.Actor, seen: map[string]string{}}
	if err == nil {
		_, err = d.enter(ctx)
	}
	if err == nil {
		_, err = st.build()
	}
	if err != nil {
		return nil, err
	}
	reference, err := workspace.Open([]workspace.Mount{{Name: "reference", FS: docs.Reference}}, nil)
	if err != nil {
		return nil, err
	}
	e, err := engine.New(engine.Config{
		Authored: designFiles(), Workspace: reference, Tools: d.tools(), ToolTimeout: designToolTime, VerbatimArguments: true,
		Store: st.config.Store, Models: st.config.Models, Prices: st.config.Prices, Now: st.config.Now, OnEvent: st.config.OnEvent, Tracing: st.config.Tracing,
	})
	if err != nil {
		return nil, err
	}
	return e.Load(ctx, DesignWorkflow)
}

// enter opens the environment with the rights that the member has now.
func (d *designer) enter(ctx context.Context) (env *EnvironmentScope, err error) {
	err = d.p.db.Read(ctx, func(tx *db.Tx) error {
		user, found, err := access.UserByEmail(tx, d.member)
		if err != nil || !found {
			return cmp.Or(err, d.refusal())
		}
		c := &Caller{p: d.p, User: user.User, Organization: access.Organization{ID: d.place.OrganizationID}}
		if c.standing, err = access.StandingOf(tx, c.Organization.ID, c.ID); err != nil {
			return err
		}
		roles, err := c.roles(tx)
		role := roles.On(d.place.AgentID)
		if err != nil || !role.Grants(access.WriteAgent) {
			return cmp.Or(err, d.refusal())
		}
		return d.p.onPlace(tx, d.place, func(s *site) error {
			env = (&AgentScope{c, s.agent, role}).Environment(s.ID)
			return nil
		})
	})
	return env, err
}

func (d *designer) refusal() error {
	return fmt.Errorf("%w: %s no longer has %s on this agent", engine.ErrRefused, d.member, access.WriteAgent)
}
