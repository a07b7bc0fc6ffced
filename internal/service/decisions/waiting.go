package decisions

import (
	"context"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/sessions"
)

// Present brings the inbox in line with a locked session that has been settled, and stores
// a new decision's evidence and announcement. So nobody can decide before they are there.
func (s *Service) Present(tx *db.Tx, row sessions.Row, state *session.Session, files []Evidence) error {
	if state.Decisions == 0 || !NeedsPeople(row) {
		return nil
	}
	if state.Park == nil || state.Park.Decision == nil {
		return Close(tx, row.ID)
	}
	q := state.Park.Decision
	ref := Ref{SessionID: row.ID, Seq: q.Seq}
	if err := ref.Keep(tx, row.OrganizationID, files); err != nil {
		return err
	}
	if replay, err := row.Replay(tx); err != nil || replay.Dry() { // a replay that is not live asks nobody
		return err
	}
	if fresh, err := ref.Open(tx, row.OrganizationID, row.AgentID, q.Approvers); err != nil || !fresh {
		return err
	}
	return s.announce(tx, row, q)
}

// A Waiting is a decision that the caller may make.
type Waiting struct {
	Agent       string           `json:"agent" doc:"Its slug."`
	AgentName   string           `json:"agentName"`
	Environment string           `json:"environment"`
	SessionID   string           `json:"sessionId"`
	Title       string           `json:"title,omitempty" doc:"The session's."`
	Workflow    string           `json:"workflow"`
	Mode        string           `json:"mode" enum:"testing,production"`
	TenantID    string           `json:"tenantId,omitempty"`
	Decision    session.Decision `json:"decision"`
	Evidence    []Evidence       `json:"evidence" nullable:"false"`
}

// Inbox lists what waits for the caller in all agents, the newest first.
func (s *Service) Inbox(ctx context.Context, caller *identity.Caller, at db.Cursor) (db.Page[Waiting], error) {
	return db.Reading(ctx, s.DB, func(tx *db.Tx) (page db.Page[Waiting], err error) {
		inbox, byID, err := inboxOf(tx, caller)
		if err != nil {
			return page, err
		}
		entries, err := inbox.List(tx, at)
		page = db.Page[Waiting]{Items: make([]Waiting, len(entries.Items)), Next: entries.Next}
		families := map[string]agents.Family{}
		for i := 0; i < len(entries.Items) && err == nil; i++ {
			page.Items[i], err = waitingAt(tx, entries.Items[i].Ref, byID, families)
		}
		return page, err
	})
}

func inboxOf(tx *db.Tx, caller *identity.Caller) (inbox Inbox, byID map[string]agents.Agent, err error) {
	inbox.Organization, inbox.Email = caller.Organization.ID, caller.Email
	membership, err := access.MembershipOf(tx, caller.Organization.ID, caller.Email)
	if err != nil {
		return inbox, nil, err
	}
	inbox.Groups, inbox.GroupsOnAgents = membership.Everywhere, membership.OnAgents
	roles, err := caller.RolesIn(tx)
	if err != nil {
		return inbox, nil, err
	}
	all, err := agents.List(tx, caller.Organization.ID)
	byID = map[string]agents.Agent{}
	for _, agent := range all {
		role := roles.On(agent.ID)
		if role.Grants(access.DecideSessions) {
			inbox.Decides, byID[agent.ID] = append(inbox.Decides, agent.ID), agent
		}
		if role.Includes(access.Administrator) {
			inbox.Administers = append(inbox.Administers, agent.ID)
		}
	}
	return inbox, byID, err
}

func waitingAt(tx *db.Tx, ref Ref, byID map[string]agents.Agent, families map[string]agents.Family) (w Waiting, err error) {
	row, err := sessions.Row{ID: ref.SessionID}.Current(tx)
	agent := byID[row.AgentID]
	if err == nil && families[agent.ID] == nil {
		families[agent.ID], err = agent.Environments(tx)
	}
	if err != nil {
		return w, err
	}
	environment, _ := families[agent.ID].ByID(row.EnvironmentID)
	summary := sessions.SettledSummary(row)
	w = Waiting{Agent: agent.Slug, AgentName: agent.Name, Environment: environment.Name, SessionID: row.Name, Workflow: row.Workflow, Mode: row.Mode, TenantID: row.Tenant, Decision: *summary.Decision}
	w.Title, _ = summary.Variables["title"].Value.(string)
	w.Evidence, err = ref.Evidence(tx, w.Decision.Evidence)
	return w, err
}
