package content

import (
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/vault"
	"github.com/archmax/archmax/internal/service/wire"
)

// Secret decrypts the connection's credential for a call to the connection's address. It returns "" if the connection
// needs none.
func (c Connection) Secret(v *vault.Vault, available map[string]Credential) (string, error) {
	if err := c.checkCredential(available); err != nil || c.Credential == "" {
		return "", err
	}
	return available[c.Credential].SecretFor(v, c.Address())
}

// clientSecret decrypts the credential of a connection that has oauth, for a request to a token endpoint.
func (c Connection) clientSecret(v *vault.Vault, available map[string]Credential, tokenURL string) (string, error) {
	if err := c.checkCredential(available); err != nil {
		return "", err
	}
	return available[c.Credential].ClientSecretFor(v, c.Address(), tokenURL)
}

func (c Connection) checkCredential(available map[string]Credential) error {
	if notices := c.CredentialProblems(available); notices != nil {
		return problem.Conflict(notices[0].Code, "%s", notices[0].Message)
	}
	return nil
}

// CredentialProblems returns a notice if the connection's credential is not available, or may not be sent to the
// connection's address. Otherwise it returns nil.
func (c Connection) CredentialProblems(available map[string]Credential) []wire.Notice {
	name := c.Credential
	credential, found := available[name]
	switch {
	case name == "":
	case !found:
		return []wire.Notice{{Code: CodeCredentialMissing, Message: "The connection " + c.Slug + " needs the credential " + name + ", which is not saved here or in a parent."}}
	case c.Address() != "":
		err := credential.CheckTarget(c.Address())
		if c.OAuth != nil {
			err = credential.CheckClient(c.Address(), c.OAuth.TokenURL)
		}
		if err != nil {
			return []wire.Notice{{Code: "credential.origin", Message: err.Error()}}
		}
	}
	return nil
}

// CodeCredentialMissing is the code of the notice that a connection names a credential which does not exist.
const CodeCredentialMissing = "credential.missing"
