// Package credentials stores each environment's secrets, encrypted. The encryption is bound to the secret's environment,
// name and origin, so a secret cannot be decrypted after its row was tampered with.
package credentials

import (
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
	UpdatedAt     db.Time `json:"updatedAt"`
	EnvironmentID string  `json:"-"`
	Sealed        []byte  `json:"-"`
}

const selectCredentials = "SELECT name, origin, updated_at, environment_id, sealed FROM credentials"

func (c Credential) label() string {
	return fmt.Sprintf("credential %s %s %s", c.EnvironmentID, c.Name, c.Origin)
}

// Put stores or replaces a secret.
func Put(tx *db.Tx, v *vault.Vault, c Credential, secret string) (Credential, error) {
	if err := v.Hold(tx); err != nil {
		return c, err
	}
	c.UpdatedAt, c.Sealed = tx.Now, v.Seal(c.label(), []byte(secret))
	return c, tx.Exec(`INSERT INTO credentials (environment_id, name, origin, sealed, updated_at) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (environment_id, name) DO UPDATE SET origin = excluded.origin, sealed = excluded.sealed, updated_at = excluded.updated_at`,
		c.EnvironmentID, c.Name, c.Origin, c.Sealed, c.UpdatedAt)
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
