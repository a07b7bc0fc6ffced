package access

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strings"
	"time"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
)

// LoginLifetime is how long a sign-in lasts.
const LoginLifetime = 30 * 24 * time.Hour

// newToken returns a new token and the hash to store. The token has 130 random bits, so an unsalted hash is safe. Its
// prefix lets secret scanners recognize a leaked token.
func newToken(kind string) (token, hash string) {
	token = tokenPrefix(kind) + strings.ToLower(rand.Text())
	return token, hashToken(token)
}

func tokenPrefix(kind string) string { return "amx_" + kind + "_" }

func hashToken(token string) string {
	sum := sha256.Sum256([]byte(strings.TrimSpace(token)))
	return hex.EncodeToString(sum[:])
}

// A Bearer is the user that an API key, a sign-in or a tenant token acts as.
type Bearer struct {
	User
	OrganizationID string
	ExpiresAt      db.Time
	// KeyID is empty for a login.
	KeyID string
	// Tenancy is set only for a tenant token.
	Tenancy
}

// StartLogin signs a user in, and returns the token to put in their cookie.
func StartLogin(tx *db.Tx, user, organization string) (string, error) {
	token, hash := newToken("login")
	return token, tx.Exec("INSERT INTO logins (hash, user_id, organization_id, expires_at) VALUES ($1, $2, $3, $4)", hash, user, organization, tx.Now.Plus(LoginLifetime))
}

// ByLogin returns the user who signed in with a token. It does not check that the user still belongs to the active
// organization.
func ByLogin(tx *db.Tx, token string) (Bearer, error) {
	return db.Find[Bearer](tx, problem.Unauthenticated("The sign-in has ended. Sign in again."),
		`SELECT u.id, u.email, u.name, l.organization_id, l.expires_at FROM logins l JOIN users u ON u.id = l.user_id
		WHERE l.hash = $1 AND l.expires_at > $2`, hashToken(token), tx.Now)
}

// SwitchLogin changes the active organization.
func SwitchLogin(tx *db.Tx, token, organization string) error {
	return tx.Exec("UPDATE logins SET organization_id = $2 WHERE hash = $1", hashToken(token), organization)
}

// EndLogin signs out.
func EndLogin(tx *db.Tx, token string) error {
	return tx.Exec("DELETE FROM logins WHERE hash = $1", hashToken(token))
}

// NewSetupToken creates a token that lets its holder create the first organization.
func NewSetupToken(tx *db.Tx) (string, error) {
	token, hash := newToken("setup")
	return token, tx.Exec("INSERT INTO setup_links (hash) VALUES ($1)", hash)
}

// CheckSetupToken accepts a set-up token only while the server has no organization.
func CheckSetupToken(tx *db.Tx, token string) error {
	valid, err := tx.Has("SELECT 1 FROM setup_links WHERE hash = $1 AND NOT EXISTS (SELECT 1 FROM organizations)", hashToken(token))
	if err != nil {
		return err
	}
	if !valid {
		return problem.Unauthenticated("This set-up link is wrong or has been used. An empty server prints a new one when it starts.")
	}
	return nil
}

// Sweep deletes expired sign-ins, tokens, invitations and password attempts.
func Sweep(ctx context.Context, d *db.DB) error {
	return errors.Join(
		d.DeleteExpired(ctx, "logins"),
		d.DeleteExpired(ctx, "password_attempts"),
		d.DeleteExpired(ctx, "tenant_tokens"),
		d.DeleteExpired(ctx, "invitations"),
		d.DeleteInBatches(ctx, "setup_links", "EXISTS (SELECT 1 FROM organizations)"),
	)
}
