package content

import (
	"context"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/egress"
	"github.com/archmax/archmax/internal/infra/vault"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content/credentials"
	"github.com/archmax/archmax/internal/service/names"
	"github.com/archmax/archmax/internal/service/wire"
)

const maxSecretBytes = 16 << 10

// A Credential is one that an environment can use. Its value is never told.
type Credential struct {
	credentials.Credential
	InheritedFrom string        `json:"inheritedFrom,omitempty"`
	UsedIn        []string      `json:"usedIn,omitempty" doc:"Only in the list: the environments, of this one and its descendants, whose production uses it."`
	Warnings      []wire.Notice `json:"warnings,omitempty" doc:"Only when it is saved: the connections that cannot use it."`
}

// Credentials resolves here, then up the chain of parents.
func (env *EnvironmentTx) Credentials() (map[string]Credential, error) {
	resolved := map[string]Credential{}
	for _, e := range append([]agents.Environment{env.Environment}, env.Family.Ancestors(env.Environment)...) {
		held, err := credentials.List(env.Tx, e.ID)
		if err != nil {
			return nil, err
		}
		if e.ID == env.ID {
			e.Name = ""
		}
		for _, c := range held {
			if _, shadowed := resolved[c.Name]; !shadowed {
				resolved[c.Name] = Credential{Credential: c, InheritedFrom: e.Name}
			}
		}
	}
	return resolved, nil
}

func (env *EnvironmentTx) credentialsWithUses() (map[string]Credential, error) {
	resolved, err := env.Credentials()
	if err != nil {
		return nil, err
	}
	uses, err := env.credentialUses()
	for name, all := range uses {
		c := resolved[name]
		for _, use := range all {
			c.UsedIn = append(c.UsedIn, use.environment.Name)
		}
		c.UsedIn = slices.Compact(c.UsedIn)
		resolved[name] = c
	}
	return resolved, err
}

// Credentials lists the environment's own, and those it inherits.
func (s *Service) Credentials(ctx context.Context, ref *EnvironmentRef, at db.Cursor) (db.Page[Credential], error) {
	resolved, err := Read(ctx, s, ref, (*EnvironmentTx).credentialsWithUses)
	return db.PageIn(at, slices.Collect(maps.Values(resolved)), func(c Credential) string { return c.Name }), err
}

// A Secret is a credential's value.
type Secret struct {
	Value   string `json:"value" writeOnly:"true" doc:"For an s3 connection, the access key id, a colon and the secret key."`
	Origin  string `json:"origin,omitempty" doc:"The only scheme, host and port that it may be sent to. A guard's secret needs none."`
	OnlyNew bool   `json:"onlyNew,omitempty" doc:"Refuse it if the environment has, or inherits, a credential of this name."`
}

// PutCredential takes effect at once: credentials are not versioned. Replacing or overriding one that production uses must be confirmed.
func (s *Service) PutCredential(ctx context.Context, ref *EnvironmentRef, name string, in Secret) (saved Credential, err error) {
	if err := names.CheckSlug("credential", name); err != nil {
		return saved, err
	}
	value := strings.TrimSpace(in.Value)
	switch {
	case len(value) > maxSecretBytes:
		return saved, problem.TooLarge("A credential's value is at most 16 KiB.")
	case value == "" || strings.ContainsFunc(value, unicode.IsControl):
		return saved, problem.Invalid("credential.invalid", "A credential's value is one line of text, and not empty.")
	case in.Origin != "":
		if in.Origin, err = egress.Origin(in.Origin); err != nil {
			return saved, problem.Invalid("credential.invalid", "The origin is refused: %v.", err)
		}
	}
	return Write(ctx, s, ref, func(env *EnvironmentTx) (saved Credential, err error) {
		in.Value = value
		if saved.Credential, err = env.storeCredential(name, in); err != nil {
			return saved, err
		}
		connections, err := env.DraftConnections()
		if err != nil {
			return saved, err
		}
		for _, slug := range slices.Sorted(maps.Keys(connections)) {
			if c := connections[slug]; c.Parsed.Credential == name {
				saved.Warnings = append(saved.Warnings, c.CredentialProblems(map[string]Credential{name: saved})...)
			}
		}
		return saved, env.Audit("credential.save", strings.TrimSpace(name+" "+in.Origin))
	})
}

func (env *EnvironmentTx) storeCredential(name string, in Secret) (stored credentials.Credential, err error) {
	held, err := env.Credentials()
	if err != nil {
		return stored, err
	}
	_, exists := held[name]
	if exists && in.OnlyNew {
		return stored, problem.Conflict("credential.exists", "There is a credential named %s already. Choose another name, or replace that one.", name)
	}
	put := func() (err error) {
		stored, err = credentials.Put(env.Tx, env.service.Vault, credentials.Credential{EnvironmentID: env.ID, Name: name, Origin: in.Origin}, in.Value)
		return err
	}
	if exists {
		err = env.changingCredential(name, put)
	} else {
		err = put()
	}
	return stored, err
}

// DeleteCredential takes only the environment's own. Deleting one that production uses must be confirmed.
func (s *Service) DeleteCredential(ctx context.Context, ref *EnvironmentRef, name string) error {
	return s.Change(ctx, ref, func(env *EnvironmentTx) error {
		if err := env.changingCredential(name, func() error { return credentials.Delete(env.Tx, env.ID, name) }); err != nil {
			return err
		}
		return env.Audit("credential.delete", name)
	})
}

const CodeCredentialMissing = "credential.missing"

// CredentialProblems says why the connection could not use its credential, if it could not.
func (c Connection) CredentialProblems(held map[string]Credential) []wire.Notice {
	name := c.Parsed.Credential
	credential, found := held[name]
	switch {
	case name == "":
	case !found:
		return []wire.Notice{{Code: CodeCredentialMissing, Message: "The connection " + c.Slug + " needs the credential " + name + ", which is not saved here or in a parent."}}
	case c.Address() != "":
		if err := credential.CheckTarget(c.Address()); err != nil {
			return []wire.Notice{{Code: "credential.origin", Message: err.Error()}}
		}
	}
	return nil
}

// Secret opens the connection's credential for a call to its own address.
func (c Connection) Secret(v *vault.Vault, held map[string]Credential) (string, error) {
	if trouble := c.CredentialProblems(held); trouble != nil {
		return "", problem.Conflict(trouble[0].Code, "%s", trouble[0].Message)
	}
	if c.Parsed.Credential == "" {
		return "", nil
	}
	return held[c.Parsed.Credential].SecretFor(v, c.Address())
}
