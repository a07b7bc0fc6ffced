package sessions

import "github.com/archmax/archmax/internal/infra/db"

// IndexQueued is the topic of the notice that a session is to be indexed. Its text is the environment's id. It stays on this node.
const IndexQueued = "index"

var queueForIndex = db.NewStatement("INSERT INTO index_queue (environment_id, session_id, id) SELECT * FROM {values}", "environment_id", "session_id", "id")

// QueueForIndex has the session's search entry and figures brought up to date.
func (r Row) QueueForIndex(tx *db.Tx) error {
	if r.Mode != Production && r.Mode != Testing {
		return nil
	}
	tx.Notify(IndexQueued, r.EnvironmentID)
	return queueForIndex.Exec(tx, r.EnvironmentID, r.ID, db.NewID())
}
