package access

import (
	"strings"
	"time"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
)

const tenantKind = "tenant"

// A Tenancy is what a tenant token gives access to: one end user's sessions in one environment.
type Tenancy struct {
	EnvironmentID, TenantID string
	// Workflow limits the token to one workflow. Empty allows all.
	Workflow string
	// View says how much of a session the token reads.
	View string `db:"tenant_view"`
}

// The views of a tenant token.
const (
	ConversationView = "conversation"
	FullView         = "full"
)

// IsTenantToken reports whether a token has the prefix of a tenant token. It does not check that the token is valid.
func IsTenantToken(token string) bool {
	return strings.HasPrefix(strings.TrimSpace(token), tokenPrefix(tenantKind))
}

// Grant creates a tenant token. It stops working after its lifetime, or as soon as the API key that created it does.
func (t Tenancy) Grant(tx *db.Tx, keyID string, lifetime time.Duration) (token string, expiresAt db.Time, err error) {
	token, hash := newToken(tenantKind)
	expiresAt = tx.Now.Plus(lifetime)
	return token, expiresAt, tx.Exec("INSERT INTO tenant_tokens (hash, api_key_id, environment_id, tenant, workflow, tenant_view, expires_at) VALUES ($1, $2, $3, $4, $5, $6, $7)",
		hash, keyID, t.EnvironmentID, t.TenantID, t.Workflow, t.View, expiresAt)
}

// ByTenantToken returns the member whose API key created the token, with the token's [Tenancy].
func ByTenantToken(tx *db.Tx, token string) (Bearer, error) {
	return db.Find[Bearer](tx, problem.Unauthenticated("The tenant token is wrong or has expired. Ask for a new one."),
		`SELECT u.id, u.email, u.name, k.organization_id, t.expires_at, k.id AS key_id, t.environment_id, t.tenant AS tenant_id, t.workflow, t.tenant_view
		FROM tenant_tokens t JOIN api_keys k ON k.id = t.api_key_id JOIN users u ON u.id = k.user_id
		WHERE t.hash = $1 AND t.expires_at > $2 AND (k.expires_at IS NULL OR k.expires_at > $2)`, hashToken(token), tx.Now)
}
