package platform

import (
	"context"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/platform/gates"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/identity/audit"
	"github.com/archmax/archmax/internal/service/sessions"
)

// A bench is an agent as one transaction sees it.
type bench struct {
	tx      *db.Tx
	caller  *Caller
	agent   agents.Agent
	family  agents.Family
	repo    *versions.Repository
	cleared clearance
}

func (c *Caller) openBench(tx *db.Tx, agent agents.Agent) (b *bench, err error) {
	b = &bench{tx: tx, caller: c, repo: versions.Open(tx, agent.ID)}
	if b.agent, err = agent.Current(tx); err == nil {
		b.family, err = agent.Environments(tx)
	}
	return b, err
}

func (a *AgentScope) read(ctx context.Context, work func(*bench) error) error {
	return a.caller.p.db.Read(ctx, func(tx *db.Tx) error { return a.onBench(tx, work) })
}

// write makes all changes to one agent take turns, so that what work checked still holds when it commits.
func (a *AgentScope) write(ctx context.Context, work func(*bench) error) error {
	return a.caller.p.db.Write(ctx, func(tx *db.Tx) error {
		if err := tx.Lock("agents", a.agent.ID); err != nil {
			return err
		}
		return a.onBench(tx, work)
	})
}

func (a *AgentScope) onBench(tx *db.Tx, work func(*bench) error) error {
	b, err := a.caller.openBench(tx, a.agent)
	if err != nil {
		return err
	}
	return work(b)
}

func (b *bench) record(action string, e agents.Environment, detail string) error {
	return b.caller.record(b.tx, audit.Entry{Action: action, AgentID: b.agent.ID, Target: b.agent.Slug + "/" + e.Name, Detail: detail})
}

// A site is an environment on a bench.
type site struct {
	*bench
	agents.Environment
	draft    *versions.Draft
	history  versions.History
	wasReset bool
}

func (b *bench) site(e agents.Environment) (*site, error) {
	draft, err := b.repo.Draft(e.ID, e.Branch)
	return &site{b, e, draft, versions.History{Tx: b.tx, EnvironmentID: e.ID}, false}, err
}

func (b *bench) readySite(name string) (*site, error) {
	e, err := b.family.Find(name)
	if err == nil {
		err = e.CheckReady()
	}
	if err != nil {
		return nil, err
	}
	return b.site(e)
}

func (s *site) record(action, detail string) error {
	return s.bench.record(action, s.Environment, detail)
}

// published is empty in an environment without a version.
func (s *site) published() versions.Snapshot {
	return versions.Snapshot{Repo: s.repo.Repo, Tree: s.draft.Published}
}

// An EnvironmentScope is an environment of an opened agent.
type EnvironmentScope struct {
	agent *AgentScope
	name  string
}

// Environment does not check that it exists: each method does.
func (a *AgentScope) Environment(name string) *EnvironmentScope { return &EnvironmentScope{a, name} }

func (e *EnvironmentScope) platform() *Platform { return e.agent.caller.p }

func (e *EnvironmentScope) onSite(work func(*site) error) func(*bench) error {
	return func(b *bench) error {
		s, err := b.readySite(e.name)
		if err != nil {
			return err
		}
		return work(s)
	}
}

func (e *EnvironmentScope) write(ctx context.Context, work func(*site) error) error {
	return e.agent.write(ctx, e.onSite(func(s *site) error {
		before := s.draft.Revision
		if err := work(s); err != nil || s.draft.Revision == before || s.wasReset {
			return err
		}
		return gates.NoteEditor(s.tx, s.ID, s.caller.Email)
	}))
}

// reading runs work on one unchanging view of a ready environment.
func reading[T any](ctx context.Context, e *EnvironmentScope, work func(*site) (T, error)) (result T, err error) {
	err = e.agent.read(ctx, e.onSite(func(s *site) (err error) {
		result, err = work(s)
		return err
	}))
	return result, err
}

// writing is write with a result.
func writing[T any](ctx context.Context, e *EnvironmentScope, work func(*site) (T, error)) (result T, err error) {
	err = e.write(ctx, func(s *site) (err error) {
		result, err = work(s)
		return err
	})
	return result, err
}

// onPlace runs work on an environment for the server itself.
func (p *Platform) onPlace(tx *db.Tx, place sessions.Place, work func(*site) error) error {
	scope := AgentScope{caller: &Caller{p: p}, agent: agents.Agent{ID: place.AgentID}}
	return scope.onBench(tx, scope.Environment(place.EnvironmentID).onSite(work))
}

func (s *site) place() sessions.Place {
	return sessions.Place{OrganizationID: s.agent.OrganizationID, AgentID: s.agent.ID, EnvironmentID: s.ID}
}
