package intake

import (
	"crypto/sha256"
	"fmt"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/sessions"
)

// scopedKey hashes a sender's thread or idempotency key with the session's environment, workflow, mode and tenant,
// so that it can never match another's. An empty key stays empty.
func scopedKey(row sessions.Row, key string) string {
	if key == "" {
		return ""
	}
	parts := []string{row.EnvironmentID, row.Workflow, row.Mode, key}
	if row.Tenant != "" { // without a tenant the hash stays that of four parts, as it is stored
		parts = append(parts, row.Tenant)
	}
	return fmt.Sprintf("%x", sha256.Sum256(value.JSON(parts)))
}

// keyIn gives the idempotency key for one kind of request, such as a cancel, to one session.
func (e Envelope) keyIn(row sessions.Row, act string) string {
	if e.IdempotencyKey == "" {
		return ""
	}
	return scopedKey(row, row.ID+act+e.IdempotencyKey)
}

// findRepeated gives the receipt of the earlier firing that had this idempotency key, if there is one.
func findRepeated(tx *db.Tx, key string) (r sessions.Receipt, repeated bool, err error) {
	if key != "" {
		r.Row, r.Firing, repeated, err = sessions.ByKey(tx, key)
		r.SessionID, r.Repeated = r.Row.Name, repeated
	}
	return r, repeated, err
}
