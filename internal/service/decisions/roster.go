package decisions

import (
	"strings"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/identity/access"
)

// Decider looks up a member by e-mail address. It returns nil for someone who may not decide the agent's sessions.
func Decider(env *content.EnvironmentTx, email string) (*Member, error) {
	return rosterOf(env.Tx, env.Agent).find(email)
}

// A roster looks up the members who may decide one agent's sessions. It reads each only once, and ends with its transaction.
type roster struct {
	tx    *db.Tx
	agent agents.Agent
	found map[string]*Member
}

func rosterOf(tx *db.Tx, agent agents.Agent) *roster {
	return &roster{tx, agent, map[string]*Member{}}
}

// find returns nil for someone who may not decide the agent's sessions.
func (r *roster) find(email string) (*Member, error) {
	if member, known := r.found[email]; known {
		return member, nil
	}
	member, err := r.read(email)
	if err == nil {
		r.found[email] = member
	}
	return member, err
}

func (r *roster) read(email string) (*Member, error) {
	organization := r.agent.OrganizationID
	user, found, err := access.UserByEmail(r.tx, email)
	if err != nil || !found { // A tenant, for example, is no user.
		return nil, err
	}
	standing, err := access.StandingOf(r.tx, organization, user.ID)
	if err != nil {
		return nil, err
	}
	roles, err := access.RolesOf(r.tx, organization, user.ID, standing.Rank)
	if err != nil {
		return nil, err
	}
	role := roles.On(r.agent.ID)
	if !role.Grants(access.DecideSessions) {
		return nil, nil
	}
	membership, err := access.MembershipOf(r.tx, organization, email)
	if err != nil {
		return nil, err
	}
	return &Member{Email: email, Groups: membership.On(r.agent.ID), Administers: role.Includes(access.Administrator)}, nil
}

// whoMayDecide lists the members who may make a decision. It stops looking once it has found enough of them.
func (r *roster) whoMayDecide(decision *session.Decision, enough int) (able []string, err error) {
	seen := map[string]bool{}
	for _, key := range keysOf(decision.Approvers) {
		candidates, err := r.candidates(key)
		if err != nil {
			return nil, err
		}
		for _, email := range candidates {
			member, err := r.find(email)
			if err != nil {
				return nil, err
			}
			if !seen[email] && MayDecide(member, decision) {
				seen[email], able = true, append(able, email)
			}
			if len(able) == enough {
				return able, nil
			}
		}
	}
	return able, nil
}

// candidates lists the members whom an approver key may admit, so that a large organization is not looked up one by one.
func (r *roster) candidates(key string) ([]string, error) {
	const inGroups = `SELECT DISTINCT u.email FROM member_groups g JOIN group_members m ON m.group_id = g.id JOIN users u ON u.id = m.user_id
		WHERE g.organization_id = $1 AND `
	if key == anyoneKey || key == administratorKey {
		return db.All[string](r.tx, inGroups+"(g.built_in = 1 AND g.slug <> $3 OR g.id IN (SELECT group_id FROM group_roles WHERE agent_id = $2 AND role <> $3)) ORDER BY u.email",
			r.agent.OrganizationID, r.agent.ID, string(access.Viewer))
	}
	if slug, isGroup := strings.CutPrefix(key, groupKey); isGroup {
		return db.All[string](r.tx, inGroups+"g.slug = $2 ORDER BY u.email", r.agent.OrganizationID, slug)
	}
	return []string{key}, nil
}
