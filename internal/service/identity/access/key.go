package access

import (
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/names"
)

// An APIKey acts as one member in one organization.
type APIKey struct {
	ID        string  `json:"id"`
	Name      string  `json:"name"`
	Member    string  `json:"member" doc:"The e-mail address of who it acts as." db:"email"`
	CreatedAt db.Time `json:"createdAt"`
	ExpiresAt db.Time `json:"expiresAt,omitzero"`
	Key       string  `json:"key,omitempty" doc:"Shown only once, when it is created."`
}

const selectKeys = "SELECT k.id, k.name, u.email, k.created_at, k.expires_at FROM api_keys k JOIN users u ON u.id = k.user_id WHERE k.organization_id = $1"

// CreateKey creates an API key for a member. With a zero expiresAt the key never expires.
func CreateKey(tx *db.Tx, organization string, user User, name string, expiresAt db.Time) (k APIKey, err error) {
	token, hash := newToken("key")
	k = APIKey{ID: db.NewID(), Member: user.Email, CreatedAt: tx.Now, ExpiresAt: expiresAt, Key: token}
	if k.Name, err = names.Name("key", name); err != nil {
		return k, err
	}
	if !expiresAt.IsZero() && (!expiresAt.After(tx.Now.Time) || expiresAt.After(tx.Now.AddDate(100, 0, 0))) {
		return k, problem.Invalid("key.expiry", "A key expires at a time in the next 100 years, or never.")
	}
	return k, tx.Exec("INSERT INTO api_keys (id, organization_id, user_id, name, hash, created_at, expires_at) VALUES ($1, $2, $3, $4, $5, $6, $7)",
		k.ID, organization, user.ID, k.Name, hash, k.CreatedAt, k.ExpiresAt)
}

// ByKey returns the member that an API key acts as.
func ByKey(tx *db.Tx, token string) (Bearer, error) {
	return db.Find[Bearer](tx, problem.Unauthenticated("The API key is wrong, has expired or was revoked. Get a new one with archmax login."),
		`SELECT u.id, u.email, u.name, k.organization_id, k.expires_at, k.id AS key_id FROM api_keys k JOIN users u ON u.id = k.user_id
		WHERE k.hash = $1 AND (k.expires_at IS NULL OR k.expires_at > $2)`, hashToken(token), tx.Now)
}

// Keys lists the API keys of the member with that address, or everyone's if email is empty.
func Keys(tx *db.Tx, organization, email string, c db.Cursor) (db.Page[APIKey], error) {
	keys, err := db.All[APIKey](tx, selectKeys+" AND $2 IN ('', u.email) AND k.id > $3 ORDER BY k.id LIMIT $4", organization, email, c.After, c.Fetch())
	return db.PageOf(c, keys, func(k APIKey) string { return k.ID }), err
}

// FindKey finds a key by id. Unless email is empty, the key must belong to that member.
func FindKey(tx *db.Tx, organization, email, id string) (APIKey, error) {
	return db.Find[APIKey](tx, problem.NotFound("key", id), selectKeys+" AND $2 IN ('', u.email) AND k.id = $3", organization, email, id)
}

// Revoke deletes the key, which stops working at once.
func (k APIKey) Revoke(tx *db.Tx) error { return tx.Exec("DELETE FROM api_keys WHERE id = $1", k.ID) }
