// Package credentials stores each environment's secrets, encrypted. The encryption is bound to the secret's environment,
// name and origin, so a secret cannot be decrypted after its row was tampered with.
package credentials

import (
	"cmp"
	"fmt"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/egress"
	"github.com/archmax/archmax/internal/infra/vault"
)

// A Credential is a stored secret. Its JSON never includes the value.
type Credential struct {
	Name          string  `json:"name"`
	Origin        string  `json:"origin,omitempty" doc:"The only scheme, host and port that it is sent to. Without one it is sent nowhere."`
	TokenOrigin   string  `json:"tokenOrigin,omitempty" doc:"For an OAuth client's secret: the only origin that it is sent to. Its tokens are sent only to origin."`
	UpdatedAt     db.Time `json:"updatedAt"`
	EnvironmentID string  `json:"-"`
	Sealed        []byte  `json:"-"`
}

const selectCredentials = "SELECT name, origin, token_origin, updated_at, environment_id, sealed FROM credentials"

func (c Credential) label() string {
	label := fmt.Sprintf("credential %s %s %s", c.EnvironmentID, c.Name, c.Origin)
	if c.TokenOrigin != "" {
		label += " " + c.TokenOrigin
	}
	return label
}

// Put stores or replaces a secret.
func Put(tx *db.Tx, v *vault.Vault, c Credential, secret string) (Credential, error) {
	if err := v.Hold(tx); err != nil {
		return c, err
	}
	c.UpdatedAt, c.Sealed = tx.Now, v.Seal(c.label(), []byte(secret))
	return c, tx.Exec(`INSERT INTO credentials (environment_id, name, origin, sealed, updated_at, token_origin) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (environment_id, name) DO UPDATE SET origin = excluded.origin, token_origin = excluded.token_origin, sealed = excluded.sealed, updated_at = excluded.updated_at`,
		c.EnvironmentID, c.Name, c.Origin, c.Sealed, c.UpdatedAt, c.TokenOrigin)
}

// List returns an environment's own credentials, without those that it inherits.
func List(tx *db.Tx, environmentID string) ([]Credential, error) {
	return db.All[Credential](tx, selectCredentials+" WHERE environment_id = $1", environmentID)
}

// Delete deletes one of an environment's own credentials.
func Delete(tx *db.Tx, environmentID, name string) error {
	return tx.Change(problem.NotFound("credential", name), "DELETE FROM credentials WHERE environment_id = $1 AND name = $2", environmentID, name)
}

// CheckTarget refuses an address outside the credential's origin.
func (c Credential) CheckTarget(address string) error {
	if c.TokenOrigin != "" && c.TokenOrigin != c.Origin {
		return problem.Conflict("credential.origin", "The credential %s is an OAuth client's secret, and is sent only to %s. Add oauth to the connection, or use another credential.", c.Name, c.TokenOrigin)
	}
	return c.checkOrigin(address)
}

// CheckClient is CheckTarget for an OAuth client's secret, which gets tokens for address from tokenURL. Both must be
// the credential's own, or an edit to either could lead the secret or its tokens elsewhere. tokenURL is empty if it is not known yet.
func (c Credential) CheckClient(address, tokenURL string) error {
	if err := c.checkOrigin(address); err != nil || tokenURL == "" {
		return err
	}
	origin, err := egress.Origin(tokenURL)
	if allowed := cmp.Or(c.TokenOrigin, c.Origin); err == nil && origin != allowed {
		return problem.Conflict("credential.origin", "The credential %s is sent only to %s, and not to the token endpoint at %s. "+
			"Save the secret with that token origin under a new name, and use that name in the connection. Replacing %[1]s would stop whatever uses it now.", c.Name, allowed, origin)
	}
	return err
}

// ClientSecretFor decrypts an OAuth client's secret, if [Credential.CheckClient] allows it.
func (c Credential) ClientSecretFor(v *vault.Vault, address, tokenURL string) (string, error) {
	if err := c.CheckClient(address, tokenURL); err != nil {
		return "", err
	}
	return c.SecretToCompare(v)
}

func (c Credential) checkOrigin(address string) error {
	switch origin, err := egress.Origin(address); {
	case err != nil:
		return err
	case c.Origin == "":
		return problem.Conflict("credential.origin", "The credential %s has no origin, so it is sent nowhere. Save it again with the origin %s.", c.Name, origin)
	case c.Origin != origin:
		return problem.Conflict("credential.origin", "The credential %s is for %s, and is not sent to %s. "+
			"Save the secret for that origin under a new name, and use that name in the connection. Replacing %[1]s would stop whatever uses it now.", c.Name, c.Origin, origin)
	}
	return nil
}

// SecretFor decrypts the secret for a request to an address. It refuses an address outside the credential's origin.
func (c Credential) SecretFor(v *vault.Vault, address string) (string, error) {
	if err := c.CheckTarget(address); err != nil {
		return "", err
	}
	return c.SecretToCompare(v)
}

// SecretToCompare decrypts the secret without checking an origin. It is for guards, which compare the secret and never
// send it.
func (c Credential) SecretToCompare(v *vault.Vault) (string, error) {
	secret, err := v.Open(c.label(), c.Sealed)
	return string(secret), err
}

// Reseal re-encrypts every secret under a new master key.
func Reseal(tx *db.Tx, from, to *vault.Vault) error {
	all, err := db.All[Credential](tx, selectCredentials)
	if err != nil {
		return err
	}
	for _, c := range all {
		secret, err := from.Open(c.label(), c.Sealed)
		if err != nil {
			return err
		}
		if err := tx.Exec("UPDATE credentials SET sealed = $3 WHERE environment_id = $1 AND name = $2", c.EnvironmentID, c.Name, to.Seal(c.label(), secret)); err != nil {
			return err
		}
	}
	return nil
}
