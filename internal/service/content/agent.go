package content

import (
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/identity/audit"
)

// An AgentTx is an agent with its environments and its git repository, loaded inside a transaction.
type AgentTx struct {
	Tx     *db.Tx
	Caller *identity.Caller
	Agent  agents.Agent
	Family agents.Family
	Repo   *versions.Repository

	service *Service
}

// LoadAgent loads an agent by its id. It does not check the caller's role on the agent.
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

// Load opens the draft and the history of one of the agent's environments, whatever its status.
func (agent *AgentTx) Load(environment agents.Environment) (*EnvironmentTx, error) {
	draft, err := agent.Repo.Draft(environment.ID, environment.Branch)
	if err != nil {
		return nil, err
	}
	history := versions.History{Tx: agent.Tx, EnvironmentID: environment.ID}
	return &EnvironmentTx{AgentTx: agent, Environment: environment, Draft: draft, History: history}, nil
}

// LoadReady loads an environment by its name or id. It fails if the environment has not been provisioned.
func (agent *AgentTx) LoadReady(name string) (*EnvironmentTx, error) {
	environment, err := agent.Family.Find(name)
	if err != nil {
		return nil, err
	}
	if err := environment.CheckReady(); err != nil {
		return nil, err
	}
	return agent.Load(environment)
}

// AuditEnvironment records in the audit log that the caller did something to one of the agent's environments.
func (agent *AgentTx) AuditEnvironment(action string, environment agents.Environment, detail string) error {
	return agent.Caller.Audit(agent.Tx, audit.Entry{Action: action, AgentID: agent.Agent.ID, Target: agent.Agent.Slug + "/" + environment.Name, Detail: detail})
}
