package versions

import "github.com/archmax/archmax/internal/infra/db"

// NoteEditor records that someone has changed a draft.
func NoteEditor(tx *db.Tx, environmentID, email string) error {
	return tx.Exec("INSERT INTO draft_editors (environment_id, email) VALUES ($1, $2) ON CONFLICT DO NOTHING", environmentID, email)
}

// Editors lists who has changed a draft since the last call of ForgetEditors.
func Editors(tx *db.Tx, environmentID string) ([]string, error) {
	return db.All[string](tx, "SELECT email FROM draft_editors WHERE environment_id = $1 ORDER BY email", environmentID)
}

// ForgetEditors clears a draft's editors. Call it in the transaction that resets the draft.
func ForgetEditors(tx *db.Tx, environmentID string) error {
	return tx.Exec("DELETE FROM draft_editors WHERE environment_id = $1", environmentID)
}
