package content

import (
	"context"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/sessions"
)

// An EnvironmentRef names one environment of an agent that the caller has been allowed to open.
type EnvironmentRef struct {
	Agent *identity.OpenedAgent
	Name  string
}

// RefTo names an environment by its name or id. It does not check that the environment exists.
func RefTo(opened *identity.OpenedAgent, name string) *EnvironmentRef {
	return &EnvironmentRef{opened, name}
}

// Read loads a ready environment in a read-only transaction, and returns what work returns.
func Read[T any](ctx context.Context, s *Service, ref *EnvironmentRef, work func(*EnvironmentTx) (T, error)) (result T, err error) {
	err = s.ReadAgent(ctx, ref.Agent, inEnvironment(ref, func(env *EnvironmentTx) (err error) {
		result, err = work(env)
		return err
	}))
	return result, err
}

// Write is like [Service.Change], for work that returns a result.
func Write[T any](ctx context.Context, s *Service, ref *EnvironmentRef, work func(*EnvironmentTx) (T, error)) (result T, err error) {
	err = s.Change(ctx, ref, func(env *EnvironmentTx) (err error) {
		result, err = work(env)
		return err
	})
	return result, err
}

// Change loads a ready environment in a write transaction that holds the agent's lock, and runs work. If work edits the
// draft, Change records the caller as one of the draft's editors.
func (s *Service) Change(ctx context.Context, ref *EnvironmentRef, work func(*EnvironmentTx) error) error {
	return s.WriteAgent(ctx, ref.Agent, inEnvironment(ref, func(env *EnvironmentTx) error {
		before := env.Draft.Revision
		if err := work(env); err != nil {
			return err
		}
		if env.Draft.Revision == before || env.wasReset {
			return nil
		}
		return versions.NoteEditor(env.Tx, env.ID, env.Caller.Email)
	}))
}

// inEnvironment adapts work on an environment for [Service.ReadAgent] and [Service.WriteAgent].
func inEnvironment(ref *EnvironmentRef, work func(*EnvironmentTx) error) func(*AgentTx) error {
	return func(agent *AgentTx) error {
		env, err := agent.LoadReady(ref.Name)
		if err != nil {
			return err
		}
		return work(env)
	}
}

// ReadAgent loads an agent in a read-only transaction, and runs work.
func (s *Service) ReadAgent(ctx context.Context, opened *identity.OpenedAgent, work func(*AgentTx) error) error {
	return s.DB.Read(ctx, func(tx *db.Tx) error { return s.withAgent(tx, opened, work) })
}

// WriteAgent loads an agent in a write transaction, and runs work. It holds the agent's lock, so whatever work checked
// is still true when the transaction commits.
func (s *Service) WriteAgent(ctx context.Context, opened *identity.OpenedAgent, work func(*AgentTx) error) error {
	return s.DB.Write(ctx, func(tx *db.Tx) error {
		if err := opened.Agent.Lock(tx); err != nil {
			return err
		}
		return s.withAgent(tx, opened, work)
	})
}

// withAgent loads an agent in a transaction that is already open, and runs work. It takes no lock.
func (s *Service) withAgent(tx *db.Tx, opened *identity.OpenedAgent, work func(*AgentTx) error) error {
	agent, err := s.LoadAgent(tx, opened.Caller, opened.Agent)
	if err != nil {
		return err
	}
	return work(agent)
}

// LoadRef loads a ready environment in a transaction that is already open. It takes no lock.
func (s *Service) LoadRef(tx *db.Tx, ref *EnvironmentRef) (*EnvironmentTx, error) {
	agent, err := s.LoadAgent(tx, ref.Agent.Caller, ref.Agent.Agent)
	if err != nil {
		return nil, err
	}
	return agent.LoadReady(ref.Name)
}

// LoadPlace is LoadRef for what the server does on its own, such as running a session. The environment's Caller is empty.
func (s *Service) LoadPlace(tx *db.Tx, place sessions.Place) (*EnvironmentTx, error) {
	return s.LoadEnvironment(tx, &identity.Caller{}, place.AgentID, place.EnvironmentID)
}
