package kits

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/oauth"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/grants"
	"github.com/archmax/archmax/internal/service/identity/audit"
	"github.com/archmax/archmax/internal/service/kits/variables"
)

// OAuthClient gives the OAuth client of one of a kit's servers. All linked environments share its tokens, so a link's
// variable does not override the client's secret.
func (s *Service) OAuthClient(kit Row, server string) *oauth.Client {
	client := s.Content.Grants().Client(grants.Owner{KitID: kit.ID}, kit.connection(server))
	client.HowToSignIn = "press Connect beside the server on the kit's page, or run archmax kit login " + kit.Slug + " " + server
	secretOf := func(key, written string) func(string) (string, error) {
		name := variableIn(written)
		if name == "" {
			return nil
		}
		return func(string) (string, error) {
			set, err := variables.Kits.Open(s.Vault, kit.ID, kit.Variables)
			if _, isSet := set[name]; err == nil && !isSet {
				err = fmt.Errorf("its %s needs the variable %s; set it on the kit", key, name)
			}
			return strings.TrimSpace(set[name]), err
		}
	}
	settings := kit.Tools.V.Servers[server]
	client.Secret, client.IdentitySecret = secretOf("clientSecret", settings.ClientSecret), secretOf("identitySecret", settings.IdentitySecret)
	return client
}

// signIns describes the servers that take a sign-in, by name.
func (s *Service) signIns(tx *db.Tx, kit Row) (all map[string]grants.SignInState, err error) {
	all = map[string]grants.SignInState{}
	for name, server := range kit.Tools.V.Servers {
		if server.OAuth.SignsIn() && err == nil {
			all[name], err = grants.Owner{KitID: kit.ID}.SignIn(tx, s.Vault, kit.connection(name))
		}
	}
	return all, err
}

// confirmSignInChange requires a confirmation if published environments use a server's sign-in, and it works.
func (s *Service) confirmSignInChange(tx *db.Tx, ref *Ref, kit Row, server, effect string) error {
	signIns, err := s.signIns(tx, kit)
	if err != nil || signIns[server].Status != grants.SignedIn {
		return err
	}
	linked, err := kit.Linked(tx)
	if err != nil {
		return err
	}
	effects := content.Effects{}
	for _, environment := range linked {
		if published, err := environment.isPublished(tx); err != nil {
			return err
		} else if published {
			effects.Add(environment.String(), "the server %s %s", server, effect)
		}
	}
	return content.RequireConfirmation(tx, ref.Caller, audit.Entry{Target: AuditTarget(kit)}, effects)
}

func (s *Service) clientForSignIn(kit Row, server string) (*oauth.Client, error) {
	if _, found := kit.Tools.V.Servers[server]; !found {
		return nil, problem.NotFound("server", server)
	}
	return s.OAuthClient(kit, server), nil
}

// BeginSignIn starts to sign in one of a kit's servers. origin is that of this server.
func (s *Service) BeginSignIn(ctx context.Context, ref *Ref, server, origin string) (grants.SignInPage, error) {
	client, err := db.Writing(ctx, s.DB, func(tx *db.Tx) (*oauth.Client, error) {
		kit, err := Find(tx, ref.Caller.Organization.ID, ref.Slug)
		if err == nil {
			err = s.confirmSignInChange(tx, ref, kit, server, "would act as the account that signs in now")
		}
		if err != nil {
			return nil, err
		}
		return s.clientForSignIn(kit, server)
	})
	if err != nil {
		return grants.SignInPage{}, err
	}
	return s.Content.Grants().Begin(ctx, ref.Caller, client, grants.Attempt{Kit: ref.Slug}, origin)
}

// FinishSignIn stores the tokens that a provider's answer is good for. They take effect at once.
func (s *Service) FinishSignIn(ctx context.Context, ref *Ref, attempt grants.Attempt, answer url.Values) error {
	client, err := readingKit(ctx, s, ref, func(_ *db.Tx, kit Row) (*oauth.Client, error) { return s.clientForSignIn(kit, attempt.Name) })
	if err != nil {
		return err
	}
	grant, err := attempt.Finish(ctx, client, answer)
	if err != nil {
		return err
	}
	_, err = changingKit(ctx, s, ref, "kit.sign_in", func(tx *db.Tx, kit Row, entry *audit.Entry) (any, error) {
		entry.Detail = attempt.Name
		return nil, grants.Owner{KitID: kit.ID}.Put(tx, s.Vault, client.Connection, grant, ref.Caller.Email)
	})
	return err
}

// SignOut deletes the tokens of a kit's server, which need not exist any more.
func (s *Service) SignOut(ctx context.Context, ref *Ref, server string) error {
	_, err := changingKit(ctx, s, ref, "kit.sign_out", func(tx *db.Tx, kit Row, entry *audit.Entry) (any, error) {
		entry.Detail = server
		if err := s.confirmSignInChange(tx, ref, kit, server, "would lose its sign-in"); err != nil {
			return nil, err
		}
		return nil, grants.Owner{KitID: kit.ID}.Delete(tx, server)
	})
	return err
}
