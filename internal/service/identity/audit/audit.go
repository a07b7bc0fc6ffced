// Package audit records who changed what, in the transaction of the change.
package audit

import (
	"github.com/archmax/archmax/internal/infra/db"
)

// An Entry is one change. It keeps the names that things had at the time, and stays when they are deleted.
type Entry struct {
	ID       string  `json:"id"`
	At       db.Time `json:"at"`
	Actor    string  `json:"actor" doc:"An e-mail address, or admin for a command on the server's machine."`
	APIKeyID string  `json:"apiKeyId,omitempty"`
	Action   string  `json:"action"`
	AgentID  string  `json:"agentId,omitempty"`
	Target   string  `json:"target"`
	Detail   string  `json:"detail,omitempty"`
}

// Record stores an entry with a new id and the current time.
func Record(tx *db.Tx, organization string, e Entry) error {
	return tx.Exec(`INSERT INTO audit_log (organization_id, id, at, actor, api_key_id, action, agent_id, target, detail)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`, organization, db.NewID(), tx.Now, e.Actor, e.APIKeyID, e.Action, e.AgentID, e.Target, e.Detail)
}

// A Filter selects entries. An empty field matches everything.
type Filter struct{ AgentID, Actor, Action string }

// List returns the matching entries, newest first.
func List(tx *db.Tx, organization string, f Filter, c db.Cursor) (db.Page[Entry], error) {
	return db.Newest(tx, c, func(e Entry) string { return e.ID },
		"SELECT id, at, actor, api_key_id, action, agent_id, target, detail FROM audit_log WHERE organization_id = $1", organization,
		db.Match{Column: "agent_id", Value: f.AgentID}, db.Match{Column: "actor", Value: f.Actor}, db.Match{Column: "action", Value: f.Action})
}
