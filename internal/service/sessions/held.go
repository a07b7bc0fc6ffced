package sessions

import "github.com/archmax/archmax/internal/infra/db"

// heldMark names both an empty marker file and its journal. No child session has that name, so no route or tool can
// reach the file.
const heldMark = "held"

// MarkHeld records permanently that the session ran a draft that a gate was blocking.
func (r Row) MarkHeld(tx *db.Tx) error {
	return tx.Exec(`INSERT INTO session_files (session_id, journal, path, size, updated_at, organization_id, data)
		VALUES ($1, $2, $2, 0, $3, $4, $5) ON CONFLICT (session_id, journal, path) DO NOTHING`, r.ID, heldMark, tx.Now, r.OrganizationID, []byte{})
}

// WasHeld reports whether [Row.MarkHeld] has marked the session.
func (r Row) WasHeld(tx *db.Tx) (bool, error) {
	return tx.Has("SELECT 1"+fromFiles+"= $2", r.ID, heldMark)
}
