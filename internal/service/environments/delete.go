package environments

import (
	"context"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/jobs"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/identity/audit"
	"github.com/archmax/archmax/internal/service/purge"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/service/spend"
)

// DeleteAgent deletes the agent, its environments and everything in them. It goes on if ctx ends meanwhile.
func (s *Service) DeleteAgent(ctx context.Context, opened *identity.OpenedAgent) error {
	if err := s.BeginDeletingAgent(ctx, opened); err != nil {
		return err
	}
	return purge.Row{Table: purge.Agents, ID: opened.Agent.ID}.Await(ctx, s.DB)
}

// BeginDeletingAgent hides the agent, and leaves its data to a job.
func (s *Service) BeginDeletingAgent(ctx context.Context, opened *identity.OpenedAgent) error {
	return s.Identity.AdministerAgent(ctx, opened, "agent.delete", func(tx *db.Tx, agent *agents.Agent, _ *audit.Entry) error {
		if err := access.DeleteGroupMadeFor(tx, agent.ID); err != nil {
			return err
		}
		family, err := agent.Environments(tx)
		for i := 0; i < len(family) && err == nil; i++ {
			err = shutDown(tx, *agent, family[i])
		}
		if err != nil {
			return err
		}
		if err := agent.Hide(tx); err != nil {
			return err
		}
		return jobs.Add(tx, DeleteJob{AgentID: agent.ID})
	})
}

// DeleteEnvironment deletes the environment with its branch, its versions, its credentials, its Storage and its
// sessions. It goes on if ctx ends meanwhile.
func (s *Service) DeleteEnvironment(ctx context.Context, ref *content.EnvironmentRef) error {
	var environment agents.Environment
	err := s.Content.WriteAgent(ctx, ref.Agent, func(agent *content.AgentTx) (err error) {
		if environment, err = agent.Family.Find(ref.Name); err != nil {
			return err
		}
		if err := agent.Family.CheckDelete(environment); err != nil {
			return err
		}
		if err := agent.Repo.DropBranchesOf(environment.ID); err != nil {
			return err
		}
		if err := shutDown(agent.Tx, agent.Agent, environment); err != nil {
			return err
		}
		if err := jobs.Add(agent.Tx, DeleteJob{agent.Agent.ID, environment.ID}); err != nil {
			return err
		}
		return agent.AuditEnvironment("environment.delete", environment, "")
	})
	if err != nil {
		return err
	}
	return purge.Row{Table: purge.Environments, ID: environment.ID}.Await(ctx, s.DB)
}

// shutDown ends all that an environment does, takes it out of what others can see, and frees its name.
// It locks rows in the order that a firing does.
func shutDown(tx *db.Tx, agent agents.Agent, e agents.Environment) error {
	if err := tx.Exec("DELETE FROM deployments WHERE environment_id = $1", e.ID); err != nil {
		return err
	}
	if err := sessions.StopAll(tx, e.ID); err != nil {
		return err
	}
	for _, statement := range []string{
		"UPDATE channels SET gone = 1 WHERE environment_id = $1",
		"DELETE FROM gates WHERE environment_id = $1",
		"DELETE FROM retentions WHERE environment_id = $1",
		"DELETE FROM kit_links WHERE id = $1",
	} {
		if err := tx.Exec(statement, e.ID); err != nil {
			return err
		}
	}
	if err := spend.KeepPast(tx, agent, e.ID); err != nil {
		return err
	}
	return e.Hide(tx)
}

// A DeleteJob removes the data of a hidden environment. Without an EnvironmentID it removes the whole agent's.
type DeleteJob struct{ AgentID, EnvironmentID string }

// Kind implements jobs.Job.
func (DeleteJob) Kind() string { return "delete" }

// Queue implements jobs.Job.
func (DeleteJob) Queue() jobs.Queue { return jobs.Heavy }

// RestoreDeletes adds a job for each agent and environment that is being deleted.
func RestoreDeletes(tx *db.Tx) error {
	all, err := db.All[DeleteJob](tx, `SELECT id AS agent_id, '' AS environment_id FROM agents WHERE deleted = 1
		UNION ALL SELECT agent_id, id FROM environments WHERE deleted = 1 AND agent_id IN (SELECT id FROM agents WHERE deleted = 0)`)
	for i := 0; i < len(all) && err == nil; i++ {
		err = jobs.Add(tx, all[i])
	}
	return err
}

// Delete does a DeleteJob. The row that the request waits for goes last.
func (s *Service) Delete(ctx context.Context, job DeleteJob) error {
	if job.EnvironmentID == "" {
		return s.purgeAgent(ctx, job.AgentID)
	}
	if err := sessions.FreeSlots(ctx, s.DB, job.EnvironmentID); err != nil {
		return err
	}
	row := purge.Row{Table: purge.Environments, ID: job.EnvironmentID}
	if err := row.Empty(ctx, s.DB); err != nil {
		return err
	}
	if err := s.pruneRepository(ctx, job.AgentID); err != nil && !problem.Missing(err) { // the agent may be gone too
		return err
	}
	return row.Delete(ctx, s.DB)
}

func (s *Service) purgeAgent(ctx context.Context, id string) error {
	environments, err := db.All[string](s.DB.Live(ctx), "SELECT id FROM environments WHERE agent_id = $1", id)
	if err != nil {
		return err
	}
	for _, environment := range environments {
		if err := sessions.FreeSlots(ctx, s.DB, environment); err != nil {
			return err
		}
		if err := (purge.Row{Table: purge.Environments, ID: environment}).Delete(ctx, s.DB); err != nil {
			return err
		}
	}
	return purge.Row{Table: purge.Agents, ID: id}.Delete(ctx, s.DB)
}
