package content

import (
	"context"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/identity/audit"
	"github.com/archmax/archmax/internal/service/sessions"
)

// DefaultEnvironment is the name and the branch of an agent's first environment.
const DefaultEnvironment = "main"

// LoadEnvironment reads a ready environment, whatever role the caller has on its agent.
func (s *Service) LoadEnvironment(tx *db.Tx, caller *identity.Caller, agentID, environmentID string) (*EnvironmentTx, error) {
	agent, err := s.LoadAgent(tx, caller, agents.Agent{ID: agentID})
	if err != nil {
		return nil, err
	}
	return agent.LoadReady(environmentID)
}

// An AgentTx is an agent as one transaction sees it.
type AgentTx struct {
	Tx     *db.Tx
	Caller *identity.Caller
	Agent  agents.Agent
	Family agents.Family
	Repo   *versions.Repository

	service *Service
}

// LoadAgent reads an agent and its environments, whatever role the caller has on it.
func (s *Service) LoadAgent(tx *db.Tx, caller *identity.Caller, which agents.Agent) (*AgentTx, error) {
	current, err := which.Current(tx)
	if err != nil {
		return nil, err
	}
	family, err := which.Environments(tx)
	if err != nil {
		return nil, err
	}
	return &AgentTx{Tx: tx, Caller: caller, Agent: current, Family: family, Repo: versions.Open(tx, which.ID), service: s}, nil
}

func (s *Service) ReadAgent(ctx context.Context, opened *identity.OpenedAgent, work func(*AgentTx) error) error {
	return s.DB.Read(ctx, func(tx *db.Tx) error { return s.WithAgent(tx, opened, work) })
}

// WriteAgent makes all changes to one agent take turns, so that what work checked still holds when it commits.
func (s *Service) WriteAgent(ctx context.Context, opened *identity.OpenedAgent, work func(*AgentTx) error) error {
	return s.DB.Write(ctx, func(tx *db.Tx) error {
		if err := tx.Lock("agents", opened.Agent.ID); err != nil {
			return err
		}
		return s.WithAgent(tx, opened, work)
	})
}

func (s *Service) WithAgent(tx *db.Tx, opened *identity.OpenedAgent, work func(*AgentTx) error) error {
	agent, err := s.LoadAgent(tx, opened.Caller, opened.Agent)
	if err != nil {
		return err
	}
	return work(agent)
}

func (agent *AgentTx) AuditEnvironment(action string, e agents.Environment, detail string) error {
	return agent.Caller.Audit(agent.Tx, audit.Entry{Action: action, AgentID: agent.Agent.ID, Target: agent.Agent.Slug + "/" + e.Name, Detail: detail})
}

// An EnvironmentTx is an environment on a bench.
type EnvironmentTx struct {
	*AgentTx
	agents.Environment
	Draft    *versions.Draft
	History  versions.History
	wasReset bool
}

func (agent *AgentTx) Load(e agents.Environment) (*EnvironmentTx, error) {
	draft, err := agent.Repo.Draft(e.ID, e.Branch)
	return &EnvironmentTx{agent, e, draft, versions.History{Tx: agent.Tx, EnvironmentID: e.ID}, false}, err
}

func (agent *AgentTx) LoadReady(name string) (*EnvironmentTx, error) {
	e, err := agent.Family.Find(name)
	if err == nil {
		err = e.CheckReady()
	}
	if err != nil {
		return nil, err
	}
	return agent.Load(e)
}

func (env *EnvironmentTx) Audit(action, detail string) error {
	return env.AgentTx.AuditEnvironment(action, env.Environment, detail)
}

// Published is empty in an environment without a version.
func (env *EnvironmentTx) Published() versions.Snapshot {
	return versions.Snapshot{Repo: env.Repo.Repo, Tree: env.Draft.Published}
}

// An EnvironmentRef is an environment of an opened agent.
type EnvironmentRef struct {
	Agent *identity.OpenedAgent
	Name  string
}

// RefTo does not check that it exists: each method does.
func RefTo(opened *identity.OpenedAgent, name string) *EnvironmentRef {
	return &EnvironmentRef{opened, name}
}

func InEnvironment(ref *EnvironmentRef, work func(*EnvironmentTx) error) func(*AgentTx) error {
	return func(agent *AgentTx) error {
		env, err := agent.LoadReady(ref.Name)
		if err != nil {
			return err
		}
		return work(env)
	}
}

func (s *Service) Change(ctx context.Context, ref *EnvironmentRef, work func(*EnvironmentTx) error) error {
	return s.WriteAgent(ctx, ref.Agent, InEnvironment(ref, func(env *EnvironmentTx) error {
		before := env.Draft.Revision
		if err := work(env); err != nil || env.Draft.Revision == before || env.wasReset {
			return err
		}
		return versions.NoteEditor(env.Tx, env.ID, env.Caller.Email)
	}))
}

// Read runs work on one unchanging view of a ready environment.
func Read[T any](ctx context.Context, s *Service, ref *EnvironmentRef, work func(*EnvironmentTx) (T, error)) (result T, err error) {
	err = s.ReadAgent(ctx, ref.Agent, InEnvironment(ref, func(env *EnvironmentTx) (err error) {
		result, err = work(env)
		return err
	}))
	return result, err
}

// Write is write with a result.
func Write[T any](ctx context.Context, s *Service, ref *EnvironmentRef, work func(*EnvironmentTx) (T, error)) (result T, err error) {
	err = s.Change(ctx, ref, func(env *EnvironmentTx) (err error) {
		result, err = work(env)
		return err
	})
	return result, err
}

// AtPlace runs work on a session's environment for the server itself, which is a caller without a name.
func (s *Service) AtPlace(tx *db.Tx, place sessions.Place, work func(*EnvironmentTx) error) error {
	env, err := s.LoadEnvironment(tx, &identity.Caller{}, place.AgentID, place.EnvironmentID)
	if err != nil {
		return err
	}
	return work(env)
}

func (env *EnvironmentTx) Place() sessions.Place {
	return sessions.Place{OrganizationID: env.Agent.OrganizationID, AgentID: env.Agent.ID, EnvironmentID: env.ID}
}
