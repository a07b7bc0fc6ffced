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
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content/credentials"
	"github.com/archmax/archmax/internal/service/names"
	"github.com/archmax/archmax/internal/service/wire"
	"github.com/archmax/archmax/internal/spec/connection"
)

// A Credential is a secret that an environment owns or inherits. Its JSON never includes the value.
type Credential struct {
	credentials.Credential
	InheritedFrom string        `json:"inheritedFrom,omitempty"`
	UsedIn        []string      `json:"usedIn,omitempty" doc:"Only in the list: the environments, of this one and its descendants, whose production uses it."`
	Warnings      []wire.Notice `json:"warnings,omitempty" doc:"Only when it is saved: the connections that cannot use it."`
}

// Credentials lists the environment's own credentials and those that it inherits.
func (s *Service) Credentials(ctx context.Context, ref *EnvironmentRef, at db.Cursor) (db.Page[Credential], error) {
	resolved, err := Read(ctx, s, ref, (*EnvironmentTx).credentialsWithUses)
	return db.PageIn(at, slices.Collect(maps.Values(resolved)), func(c Credential) string { return c.Name }), err
}

// Credentials returns the credentials that the environment can use, by name. Its own override its parent's, and so on
// up the chain of ancestors.
func (env *EnvironmentTx) Credentials() (map[string]Credential, error) {
	resolved := map[string]Credential{}
	for _, owner := range append([]agents.Environment{env.Environment}, env.Family.Ancestors(env.Environment)...) {
		stored, err := credentials.List(env.Tx, owner.ID)
		if err != nil {
			return nil, err
		}
		if owner.ID == env.ID {
			owner.Name = "" // its own credentials have no InheritedFrom
		}
		for _, c := range stored {
			if _, shadowed := resolved[c.Name]; !shadowed {
				resolved[c.Name] = Credential{Credential: c, InheritedFrom: owner.Name}
			}
		}
	}
	return resolved, nil
}

// credentialsWithUses is like [EnvironmentTx.Credentials], and also fills in UsedIn.
func (env *EnvironmentTx) credentialsWithUses() (map[string]Credential, error) {
	resolved, err := env.Credentials()
	if err != nil {
		return nil, err
	}
	uses, err := env.credentialUses()
	if err != nil {
		return nil, err
	}
	for name, all := range uses {
		c := resolved[name]
		for _, use := range all {
			c.UsedIn = append(c.UsedIn, use.environment.Name)
		}
		c.UsedIn = slices.Compact(c.UsedIn)
		resolved[name] = c
	}
	return resolved, nil
}

// A Secret is a request to save a credential.
type Secret struct {
	Value       string `json:"value" writeOnly:"true" doc:"For an s3 connection, the access key id, a colon and the secret key. A JSON object, such as a service account's key file, may span lines."`
	Origin      string `json:"origin,omitempty" doc:"The only scheme, host and port that it may be sent to. A guard's secret needs none."`
	TokenOrigin string `json:"tokenOrigin,omitempty" doc:"For an OAuth client's secret: the origin of the token endpoint, which alone gets the secret. The tokens go only to origin."`
	OnlyNew     bool   `json:"onlyNew,omitempty" doc:"Refuse it if the environment has, or inherits, a credential of this name."`
}

const maxSecretBytes = 16 << 10

// PutCredential saves a credential, which takes effect at once. The caller must confirm it if it replaces or overrides
// a credential that production uses.
func (s *Service) PutCredential(ctx context.Context, ref *EnvironmentRef, name string, secret Secret) (saved Credential, err error) {
	if err := names.CheckSlug("credential", name); err != nil {
		return saved, err
	}
	secret.Value = connection.CleanSecret(secret.Value)
	switch {
	case len(secret.Value) > maxSecretBytes:
		return saved, problem.TooLarge("A credential's value is at most 16 KiB.")
	case secret.Value == "" || strings.ContainsFunc(secret.Value, unicode.IsControl):
		return saved, problem.Invalid("credential.invalid", "A credential's value is one line of text or a JSON file, and not empty.")
	}
	for _, origin := range []*string{&secret.Origin, &secret.TokenOrigin} {
		if *origin == "" {
			continue
		}
		if *origin, err = egress.Origin(*origin); err != nil {
			return saved, problem.Invalid("credential.invalid", "The origin is refused: %v.", err)
		}
	}
	return Write(ctx, s, ref, func(env *EnvironmentTx) (saved Credential, err error) {
		if saved.Credential, err = env.storeCredential(name, secret); err != nil {
			return saved, err
		}
		connections, err := env.DraftConnections()
		if err != nil {
			return saved, err
		}
		for _, slug := range slices.Sorted(maps.Keys(connections)) {
			if c := connections[slug]; slices.Contains(c.Credentials(), name) {
				saved.Warnings = append(saved.Warnings, c.ProblemsWith(name, map[string]Credential{name: saved})...)
			}
		}
		return saved, env.Audit("credential.save", strings.TrimSpace(name+" "+secret.Origin+" "+secret.TokenOrigin))
	})
}

func (env *EnvironmentTx) storeCredential(name string, secret Secret) (stored credentials.Credential, err error) {
	available, err := env.Credentials()
	if err != nil {
		return stored, err
	}
	_, exists := available[name]
	if exists && secret.OnlyNew {
		return stored, problem.Conflict("credential.exists", "There is a credential named %s already. Choose another name, or replace that one.", name)
	}
	put := func() (err error) {
		stored, err = credentials.Put(env.Tx, env.service.Vault, credentials.Credential{EnvironmentID: env.ID, Name: name, Origin: secret.Origin, TokenOrigin: secret.TokenOrigin}, secret.Value)
		return err
	}
	if exists {
		err = env.changingCredential(name, put)
	} else {
		err = put()
	}
	return stored, err
}

// DeleteCredential deletes one of the environment's own credentials. The caller must confirm it if production uses the
// credential.
func (s *Service) DeleteCredential(ctx context.Context, ref *EnvironmentRef, name string) error {
	return s.Change(ctx, ref, func(env *EnvironmentTx) error {
		if err := env.changingCredential(name, func() error { return credentials.Delete(env.Tx, env.ID, name) }); err != nil {
			return err
		}
		return env.Audit("credential.delete", name)
	})
}
