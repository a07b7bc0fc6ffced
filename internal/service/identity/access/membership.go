package access

import (
	"slices"

	"github.com/archmax/archmax/internal/infra/db"
)

// A Membership lists the groups in which a member counts as an approver.
type Membership struct {
	// Everywhere holds the slugs of the groups that count on every agent.
	Everywhere []string
	// OnAgents maps the slug of a group that was created with an agent to the agents on which it has a role. Such a group
	// counts nowhere else: whoever creates an agent chooses the group's slug and is its first member, and so could pose as
	// another agent's approvers.
	OnAgents map[string][]string
}

// MembershipOf reads a member's groups.
func MembershipOf(tx *db.Tx, organization, email string) (m Membership, err error) {
	type row struct {
		Slug          string
		CameWithAgent bool
		AgentID       string
	}
	m.OnAgents = map[string][]string{}
	err = db.Each(tx, func(g row) error {
		if g.CameWithAgent {
			m.OnAgents[g.Slug] = append(m.OnAgents[g.Slug], g.AgentID)
		} else {
			m.Everywhere = append(m.Everywhere, g.Slug)
		}
		return nil
	}, `SELECT g.slug, g.came_with_agent, COALESCE(r.agent_id, '') AS agent_id FROM users u JOIN group_members m ON m.user_id = u.id JOIN member_groups g ON g.id = m.group_id
		LEFT JOIN group_roles r ON r.group_id = g.id AND g.came_with_agent = 1 WHERE m.organization_id = $1 AND u.email = $2`, organization, email)
	return m, err
}

// On returns the slugs of the member's groups that count on an agent.
func (m Membership) On(agentID string) []string {
	slugs := slices.Clone(m.Everywhere)
	for slug, agents := range m.OnAgents {
		if slices.Contains(agents, agentID) {
			slugs = append(slugs, slug)
		}
	}
	return slugs
}
