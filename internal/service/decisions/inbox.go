package decisions

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/sessions"
)

// A Waiting is a decision in a member's inbox.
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
	Voting      Voting           `json:"voting"`
}

// Inbox lists the decisions that the caller may make and has not voted on, in all agents, newest first.
func (s *Service) Inbox(ctx context.Context, caller *identity.Caller, at db.Cursor) (db.Page[Waiting], error) {
	return db.Reading(ctx, s.DB, func(tx *db.Tx) (page db.Page[Waiting], err error) {
		in, err := inboxOf(tx, caller)
		if err != nil {
			return page, err
		}
		entries, err := in.list(tx, at)
		if err != nil {
			return page, err
		}
		page = db.Page[Waiting]{Items: make([]Waiting, len(entries.Items)), Next: entries.Next}
		for i, entry := range entries.Items {
			if page.Items[i], err = in.describe(tx, entry.Ref); err != nil {
				return page, err
			}
		}
		// The decisions of an environment that is being deleted are about to go, as are those that a busy session has left behind.
		page.Items = slices.DeleteFunc(page.Items, func(w Waiting) bool { return w.Environment == "" })
		return page, nil
	})
}

// An inbox selects the open decisions that one member may make.
type inbox struct {
	organization string
	member       Member
	// decides lists the ids of the agents on which the member may decide, and administers those that the member administers.
	decides, administers []string
	// groupsOnAgents maps the slug of each group that counts only on some agents to those agents.
	groupsOnAgents map[string][]string
	// agents has the agents of decides, by id. families caches their environments.
	agents   map[string]agents.Agent
	families map[string]agents.Family
	// rosters has the members who decide on each of those agents.
	rosters map[string]*roster
}

// An inboxEntry is one decision in an inbox. Its ID orders the entries by age.
type inboxEntry struct {
	ID string
	Ref
}

func inboxOf(tx *db.Tx, caller *identity.Caller) (*inbox, error) {
	membership, err := access.MembershipOf(tx, caller.Organization.ID, caller.Email)
	if err != nil {
		return nil, err
	}
	roles, err := caller.RolesIn(tx)
	if err != nil {
		return nil, err
	}
	all, err := agents.List(tx, caller.Organization.ID)
	if err != nil {
		return nil, err
	}
	in := &inbox{
		organization:   caller.Organization.ID,
		member:         Member{Email: caller.Email, Groups: membership.Everywhere},
		groupsOnAgents: membership.OnAgents,
		agents:         map[string]agents.Agent{},
		families:       map[string]agents.Family{},
		rosters:        map[string]*roster{},
	}
	for _, agent := range all {
		role := roles.On(agent.ID)
		if role.Grants(access.DecideSessions) {
			in.decides = append(in.decides, agent.ID)
			in.agents[agent.ID], in.rosters[agent.ID] = agent, rosterOf(tx, agent)
		}
		if role.Includes(access.Administrator) {
			in.administers = append(in.administers, agent.ID)
		}
	}
	return in, nil
}

// agentsByKey maps each approver key that matches the member to the ids of the agents on which it counts.
func (in *inbox) agentsByKey() map[string][]string {
	byKey := map[string][]string{}
	for _, key := range in.member.keys() {
		byKey[key] = in.decides
	}
	byKey[administratorKey] = in.administers
	for slug, only := range in.groupsOnAgents {
		byKey[groupKey+slug] = slices.DeleteFunc(slices.Clone(in.decides), func(id string) bool { return !slices.Contains(only, id) })
	}
	return byKey
}

// list returns a page of the inbox, newest first. It reads at most one page of the index for each of the member's
// approver keys.
func (in *inbox) list(tx *db.Tx, c db.Cursor) (db.Page[inboxEntry], error) {
	var all []inboxEntry
	for key, agentIDs := range in.agentsByKey() {
		if len(agentIDs) == 0 {
			continue
		}
		found, err := db.All[inboxEntry](tx, `SELECT id, session_id, seq FROM open_decisions o WHERE organization_id = $1 AND approver = $2 AND id < $3
			AND $4 LIKE '%' || agent_id || '%' AND NOT EXISTS (SELECT 1 FROM inbox_exceptions e WHERE e.session_id = o.session_id AND e.seq = o.seq AND e.member = $6)
			ORDER BY id DESC LIMIT $5`, in.organization, key, cmp.Or(c.After, "~"), strings.Join(agentIDs, " "), c.Fetch(), in.member.Email)
		if err != nil {
			return db.Page[inboxEntry]{}, err
		}
		all = append(all, found...)
	}
	slices.SortFunc(all, func(a, b inboxEntry) int { return strings.Compare(b.ID, a.ID) })
	return db.PageOf(c, slices.Compact(all), func(e inboxEntry) string { return e.ID }), nil
}

// describe loads what the inbox shows of a decision.
func (in *inbox) describe(tx *db.Tx, ref Ref) (Waiting, error) {
	row, err := sessions.Row{ID: ref.SessionID}.Current(tx)
	if err != nil {
		return Waiting{}, err
	}
	agent := in.agents[row.AgentID]
	if in.families[agent.ID] == nil {
		if in.families[agent.ID], err = agent.Environments(tx); err != nil {
			return Waiting{}, err
		}
	}
	environment, _ := in.families[agent.ID].ByID(row.EnvironmentID)
	summary := sessions.SettledSummary(row)
	decision := session.PendingAt(summary, ref.Seq)
	if decision == nil {
		return Waiting{}, nil
	}
	w := Waiting{
		Agent: agent.Slug, AgentName: agent.Name, Environment: environment.Name,
		SessionID: row.Name, Workflow: row.Workflow, Mode: row.Mode, TenantID: row.Tenant, Decision: *decision,
	}
	w.Title, _ = summary.Variables["title"].Value.(string)
	if w.Voting, err = ref.voting(decision, in.rosters[agent.ID], in.member.Email); err != nil {
		return Waiting{}, err
	}
	w.Evidence, err = ref.Evidence(tx, w.Decision.Evidence)
	return w, err
}

func (r Ref) inInboxes(tx *db.Tx) (bool, error) {
	return tx.Has("SELECT 1 FROM open_decisions WHERE session_id = $1 AND seq = $2", r.SessionID, r.Seq)
}

// OldestOpen gives the time at which the oldest open decision of the server was asked, or zero.
func OldestOpen(tx *db.Tx) (db.Time, error) {
	return db.Get[db.Time](tx, "SELECT MIN(asked_at) FROM open_decisions WHERE asked_at > 0")
}

// addToInboxes puts the decision in its approvers' inboxes. The caller must have locked the session.
func (r Ref) addToInboxes(tx *db.Tx, organization, agentID string, decision *session.Decision) error {
	id := db.NewID()
	keys := keysOf(decision.Approvers)
	if len(keys) == 0 {
		keys = []string{nobodyKey}
	}
	for _, key := range keys {
		err := tx.Exec("INSERT INTO open_decisions (session_id, approver, id, seq, organization_id, agent_id, asked_at) VALUES ($1, $2, $3, $4, $5, $6, $7)",
			r.SessionID, key, id, r.Seq, organization, agentID, decision.CreatedAt.UnixMicro())
		if err != nil {
			return err
		}
	}
	return r.hideFrom(tx, decision, nil)
}

// hideFrom keeps the decision out of the inboxes of those whom it bars, and of those who cast the given votes.
func (r Ref) hideFrom(tx *db.Tx, decision *session.Decision, votes []Vote) error {
	var members []string
	for _, barred := range decision.Barred {
		members = append(members, barred.Member)
	}
	for _, vote := range votes {
		members = append(members, vote.Member)
	}
	err := tx.Exec("DELETE FROM inbox_exceptions WHERE session_id = $1 AND seq = $2", r.SessionID, r.Seq)
	for i := 0; i < len(members) && err == nil; i++ {
		err = tx.Exec("INSERT INTO inbox_exceptions (session_id, seq, member) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", r.SessionID, r.Seq, members[i])
	}
	return err
}

// removeFromInboxes takes the decision out of every inbox.
func (r Ref) removeFromInboxes(tx *db.Tx) error {
	return tx.Exec("DELETE FROM open_decisions WHERE session_id = $1 AND seq = $2", r.SessionID, r.Seq)
}

// removeAnswered takes the decisions that a session no longer awaits out of the inboxes. It returns the numbers of all that were in them.
func removeAnswered(tx *db.Tx, sessionID string, park *session.Park) ([]int, error) {
	listed, err := db.All[int](tx, "SELECT DISTINCT seq FROM open_decisions WHERE session_id = $1", sessionID)
	for i := 0; i < len(listed) && err == nil; i++ {
		if _, pending := park.Question(listed[i]); !pending {
			err = Ref{SessionID: sessionID, Seq: listed[i]}.removeFromInboxes(tx)
		}
	}
	return listed, err
}
