package sandboxes

import (
	"time"

	"github.com/archmax/archmax/internal/infra/db"
)

// LayerLifetime is how long a layer is kept. A layer holds the file changes of a session's machine, so that the session
// can continue from them after the machine has stopped.
const LayerLifetime = 7 * 24 * time.Hour

// Layer returns the hash of the file changes that a session last saved in this sandbox, or "".
func (s Sandbox) Layer(tx *db.Tx, sessionID string) (string, error) {
	hash, _, err := db.Maybe[string](tx, "SELECT hash FROM session_layers WHERE session_id = $1 AND sandbox_id = $2 AND expires_at > $3", sessionID, s.ID, tx.Now)
	return hash, err
}

// KeepLayer stores a session's file changes. It does nothing if a later lease holder has stored some, or if the session
// or the sandbox is gone.
func (s Sandbox) KeepLayer(tx *db.Tx, sessionID string, fence int64, hash string) error {
	return tx.Exec(`INSERT INTO session_layers (session_id, sandbox_id, fence, organization_id, hash, expires_at)
		SELECT s.id, b.id, $3, b.organization_id, $4, $5 FROM sessions s, sandboxes b WHERE s.id = $1 AND b.id = $2
		ON CONFLICT (session_id) DO UPDATE SET sandbox_id = excluded.sandbox_id, fence = excluded.fence, hash = excluded.hash, expires_at = excluded.expires_at
		WHERE session_layers.fence <= excluded.fence`, sessionID, s.ID, fence, hash, tx.Now.Plus(LayerLifetime))
}
