package spend

import (
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/agents"
)

// KeepPast keeps what an environment has spent for the organization's totals, as the environment is deleted. A call in flight is charged its worst case.
func KeepPast(tx *db.Tx, agent agents.Agent, environmentID string) error {
	return tx.Exec(`INSERT INTO past_spend (organization_id, agent_id, agent, project, workflow, day, model, `+totalColumns+`)
		SELECT $2, $3, $4, $5, workflow, day, model, `+sums+` FROM (
			SELECT workflow, day, model, `+totalColumns+` FROM spend_days WHERE environment_id = $1
			UNION ALL SELECT workflow, day, model, 1, 0, 1, 0, 0, cost FROM spend_calls WHERE environment_id = $1 AND state = 'reserved'
		) spent GROUP BY workflow, day, model`, environmentID, agent.OrganizationID, agent.ID, agent.Slug, agent.Project)
}

// A PastLine is a [Line] of a deleted environment. Agent and Project are the slugs that they had then.
type PastLine struct {
	AgentID, Agent, Project, Day, Workflow, Model string
	Total
}

// PastLines returns what an organization's deleted environments spent between two days, both included.
func PastLines(tx *db.Tx, organizationID, from, to string) ([]PastLine, error) {
	return db.All[PastLine](tx, "SELECT agent_id, agent, project, day, workflow, model, "+totalColumns+" FROM past_spend WHERE organization_id = $1 AND day >= $2 AND day <= $3", organizationID, from, to)
}
