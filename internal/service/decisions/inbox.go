package decisions

import (
	"cmp"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/infra/db"
)

// A Ref names one decision of a root session.
type Ref struct {
	// SessionID is the id of the session's row, not the name that users see.
	SessionID string
	Seq       int
}

// Open puts the decision in its approvers' inboxes, and replaces the session's earlier one. The caller must have locked
// the session. It reports whether the decision is new.
func (r Ref) Open(tx *db.Tx, organization, agentID string, approvers []string) (fresh bool, err error) {
	if listed, err := tx.Has("SELECT 1 FROM open_decisions WHERE session_id = $1 AND seq = $2", r.SessionID, r.Seq); err != nil || listed {
		return false, err
	}
	err = Close(tx, r.SessionID)
	for id, keys := db.NewID(), keysOf(approvers); len(keys) > 0 && err == nil; keys = keys[1:] {
		err = tx.Exec("INSERT INTO open_decisions (session_id, approver, id, seq, organization_id, agent_id) VALUES ($1, $2, $3, $4, $5, $6)",
			r.SessionID, keys[0], id, r.Seq, organization, agentID)
	}
	return true, err
}

// Close takes a session's decision out of every inbox.
func Close(tx *db.Tx, sessionID string) error {
	return tx.Exec("DELETE FROM open_decisions WHERE session_id = $1", sessionID)
}

// An Inbox selects the open decisions that one member may make.
type Inbox struct {
	Organization string
	Member
	// Decides lists the ids of the agents on which the member may decide, and Administers those that the member administers.
	Decides, Administers []string
	// GroupsOnAgents maps the slug of each group that counts only on some agents to those agents.
	GroupsOnAgents map[string][]string
}

// An Entry is one decision in an inbox.
type Entry struct {
	ID string
	Ref
}

// agentsByKey maps each approver key that matches the member to the agents on which it counts.
func (in Inbox) agentsByKey() map[string][]string {
	agents := map[string][]string{}
	for _, key := range in.keys() {
		agents[key] = in.Decides
	}
	agents[administratorKey] = in.Administers
	for slug, only := range in.GroupsOnAgents {
		agents[groupKey+slug] = slices.DeleteFunc(slices.Clone(in.Decides), func(id string) bool { return !slices.Contains(only, id) })
	}
	return agents
}

// List returns a page of the inbox, newest first. It reads at most one page of the index for each of the member's
// approver keys.
func (in Inbox) List(tx *db.Tx, c db.Cursor) (db.Page[Entry], error) {
	var all []Entry
	for key, agents := range in.agentsByKey() {
		if len(agents) == 0 {
			continue
		}
		found, err := db.All[Entry](tx, `SELECT id, session_id, seq FROM open_decisions WHERE organization_id = $1 AND approver = $2 AND id < $3
			AND $4 LIKE '%' || agent_id || '%' ORDER BY id DESC LIMIT $5`, in.Organization, key, cmp.Or(c.After, "~"), strings.Join(agents, " "), c.Fetch())
		if err != nil {
			return db.Page[Entry]{}, err
		}
		all = append(all, found...)
	}
	slices.SortFunc(all, func(a, b Entry) int { return strings.Compare(b.ID, a.ID) })
	return db.PageOf(c, slices.Compact(all), func(e Entry) string { return e.ID }), nil
}
