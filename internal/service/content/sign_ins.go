package content

import (
	"cmp"
	"context"
	"slices"

	"github.com/archmax/archmax/internal/runtime/oauth"
	"github.com/archmax/archmax/internal/service/content/grants"
)

// Grants gives what keeps OAuth tokens, for kits too.
func (s *Service) Grants() grants.Keeper {
	return grants.Keeper{DB: s.DB, Vault: s.Vault, Outbound: s.Outbound}
}

// OAuthClient gives the OAuth client of a connection, whose tokens are those of the environment with the id holder.
func (s *Service) OAuthClient(c Connection, holder string, available map[string]Credential) *oauth.Client {
	client := s.Grants().Client(grants.Owner{EnvironmentID: holder}, &c.Connection)
	client.HowToSignIn = "press Connect beside it in the app, or run archmax connection login <agent/env> " + c.Slug
	if c.Credential != "" {
		client.Secret = func(tokenURL string) (string, error) {
			return c.clientSecret(s.Vault, available, c.Credential, tokenURL)
		}
	}
	if c.IdentityCredential != "" {
		client.IdentitySecret = func(tokenURL string) (string, error) {
			return c.clientSecret(s.Vault, available, c.IdentityCredential, tokenURL)
		}
	}
	return client
}

// SignInHolders maps the slug of each connection that is signed in to the id of the environment that has the sign-in.
// That is this one or the nearest ancestor. A sign-in from above the environment that has the client's secret does not count.
func (env *EnvironmentTx) SignInHolders(connections map[string]Connection, available map[string]Credential) (map[string]string, error) {
	holders := map[string]string{}
	for slug, c := range connections {
		for owner, goesOn := env.Environment, c.OAuth.SignsIn(); goesOn; owner, goesOn = env.Family.ByID(owner.ParentID) {
			has, err := grants.Owner{EnvironmentID: owner.ID}.Has(env.Tx, &c.Connection)
			if err != nil {
				return nil, err
			}
			if has {
				holders[slug] = owner.ID
			}
			if has || slices.ContainsFunc(c.Credentials(), func(name string) bool { return available[name].EnvironmentID == owner.ID }) {
				break
			}
		}
	}
	return holders, nil
}

// withSignIns sets SignIn on the connections that take one.
func (env *EnvironmentTx) withSignIns(connections map[string]Connection) (map[string]Connection, error) {
	available, err := env.Credentials()
	if err != nil {
		return nil, err
	}
	holders, err := env.SignInHolders(connections, available)
	if err != nil {
		return nil, err
	}
	for slug, c := range connections {
		if !c.OAuth.SignsIn() {
			continue
		}
		holder, _ := env.Family.ByID(cmp.Or(holders[slug], env.ID))
		signIn, err := grants.Owner{EnvironmentID: holder.ID}.SignIn(env.Tx, env.service.Vault, &c.Connection)
		if err != nil {
			return nil, err
		}
		if holder.ID != env.ID {
			signIn.InheritedFrom = holder.Name
		}
		c.SignIn = &signIn
		connections[slug] = c
	}
	return connections, nil
}

// ConfirmSignIn requires a confirmation if a sign-in here would take the place of one that works in production.
func (env *EnvironmentTx) ConfirmSignIn(c Connection) error {
	return env.confirmSignInChange("would act as the account that signs in now", func(used Connection, holder string, member *EnvironmentTx) (bool, error) {
		holding, _ := env.Family.ByID(holder)
		switch {
		case used.TokenKey() != c.TokenKey(), env.IsAncestorOf(&EnvironmentTx{Environment: holding}):
			return false, nil
		case holder == env.ID:
			return true, nil
		}
		return member.isInUse() // overriding an inherited one is no risk to a fork that is not in use yet
	})
}

// confirmSignInChange requires a confirmation if a change affects a working sign-in that production uses, here or in a descendant.
func (env *EnvironmentTx) confirmSignInChange(effect string, affects func(used Connection, holder string, member *EnvironmentTx) (bool, error)) error {
	family, err := env.WithDescendants()
	if err != nil {
		return err
	}
	effects := Effects{}
	for _, member := range family {
		inUse, err := member.connectionsInUse()
		if err != nil {
			return err
		}
		for _, c := range inUse {
			if !c.OAuth.SignsIn() {
				continue
			}
			described, err := member.withSignIns(map[string]Connection{c.Slug: c})
			if err != nil {
				return err
			}
			signIn := described[c.Slug].SignIn
			if signIn.Status != grants.SignedIn {
				continue
			}
			if affected, err := affects(c, signIn.HolderID, member); err != nil {
				return err
			} else if affected {
				effects.Add(member.Name, "the connection %s %s", c.Slug, effect)
			}
		}
	}
	return RequireConfirmation(env.Tx, env.Caller, env.AuditEntry(), effects)
}

// SignOut deletes the environment's own tokens for a connection, which need not exist any more.
func (s *Service) SignOut(ctx context.Context, ref *EnvironmentRef, slug string) error {
	return s.Change(ctx, ref, func(env *EnvironmentTx) error {
		err := env.confirmSignInChange("would lose its sign-in", func(used Connection, holder string, _ *EnvironmentTx) (bool, error) {
			return used.Slug == slug && holder == env.ID, nil
		})
		if err != nil {
			return err
		}
		if err := (grants.Owner{EnvironmentID: env.ID}).Delete(env.Tx, slug); err != nil {
			return err
		}
		return env.Audit("connection.sign_out", slug)
	})
}
