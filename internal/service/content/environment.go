package content

import (
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/identity/audit"
	"github.com/archmax/archmax/internal/service/sessions"
)

// DefaultEnvironment is the name and the branch of an agent's first environment.
const DefaultEnvironment = "main"

// An EnvironmentTx is an environment, loaded inside a transaction. Do not use it after the transaction ends.
type EnvironmentTx struct {
	*AgentTx
	agents.Environment
	Draft   *versions.Draft
	History versions.History

	// wasReset tells [Service.Change] that the draft's edits were dropped, so that it has no editor to record.
	wasReset bool
}

// LoadEnvironment loads a ready environment by its id. It does not check the caller's role on the agent.
func (s *Service) LoadEnvironment(tx *db.Tx, caller *identity.Caller, agentID, environmentID string) (*EnvironmentTx, error) {
	agent, err := s.LoadAgent(tx, caller, agents.Agent{ID: agentID})
	if err != nil {
		return nil, err
	}
	return agent.LoadReady(environmentID)
}

// Published returns the files of the current version. There are none if the environment was never published.
func (env *EnvironmentTx) Published() versions.Snapshot {
	return versions.Snapshot{Repo: env.Repo.Repo, Tree: env.Draft.Published}
}

// Place returns the ids that tie a session to this environment.
func (env *EnvironmentTx) Place() sessions.Place {
	return sessions.Place{OrganizationID: env.Agent.OrganizationID, AgentID: env.Agent.ID, EnvironmentID: env.ID}
}

// Audit records in the audit log that the caller did something to this environment.
func (env *EnvironmentTx) Audit(action, detail string) error {
	return env.AuditEnvironment(action, env.Environment, detail)
}

// AuditEntry returns an audit entry that has this environment as its target, and no action yet.
func (env *EnvironmentTx) AuditEntry() audit.Entry {
	return audit.Entry{AgentID: env.Agent.ID, Target: env.Agent.Slug + "/" + env.Name}
}

// Author returns the caller as the author of a git commit.
func (env *EnvironmentTx) Author() git.Author {
	return git.Author{Name: env.Caller.Name, Email: env.Caller.Email, When: env.Tx.Now.Time}
}

// FindSession finds one of the environment's root sessions by name. A tenant finds only their own.
func (env *EnvironmentTx) FindSession(name string) (sessions.Row, error) {
	return env.Caller.Reaches(sessions.Find(env.Tx, env.ID, name))
}
