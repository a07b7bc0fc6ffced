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

// clientSecret decrypts a credential of a connection that has oauth, for a request to a token endpoint.
func (c Connection) clientSecret(v *vault.Vault, available map[string]Credential, name, tokenURL string) (string, error) {
	if err := c.checkCredential(available); err != nil {
		return "", err
	}
	return available[name].ClientSecretFor(v, c.Address(), tokenURL)
}

func (c Connection) checkCredential(available map[string]Credential) error {
	if notices := c.CredentialProblems(available); notices != nil {
		return problem.Conflict(notices[0].Code, "%s", notices[0].Message)
	}
	return nil
}

// CredentialProblems returns a notice for each of the connection's credentials that is not available, or may not be
// sent to the connection's address. It returns nil if there is none.
func (c Connection) CredentialProblems(available map[string]Credential) (notices []wire.Notice) {
	for _, name := range c.Credentials() {
		notices = append(notices, c.ProblemsWith(name, available)...)
	}
	return notices
}

// ProblemsWith is CredentialProblems for one of the connection's credentials.
func (c Connection) ProblemsWith(name string, available map[string]Credential) []wire.Notice {
	credential, found := available[name]
	var err error
	switch {
	case !found:
		return []wire.Notice{{Code: CodeCredentialMissing, Message: "The connection " + c.Slug + " needs the credential " + name + ", which is not saved here or in a parent."}}
	case c.Address() == "":
	case c.OAuth == nil:
		err = credential.CheckTarget(c.Address())
	case name == c.Credential:
		err = credential.CheckClient(c.Address(), c.OAuth.TokenURL)
	default: // the identity provider names its token endpoint at the sign-in
		err = credential.CheckClient(c.Address(), "")
	}
	if err != nil {
		return []wire.Notice{{Code: "credential.origin", Message: err.Error()}}
	}
	return nil
}

// CodeCredentialMissing is the code of the notice that a connection names a credential which does not exist.
const CodeCredentialMissing = "credential.missing"
