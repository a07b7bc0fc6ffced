package connections

import (
	"context"
	"net/url"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/runtime/oauth"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/grants"
)

// BeginSignIn starts to sign in a connection of the draft. origin is the server's own.
func (s *Service) BeginSignIn(ctx context.Context, ref *content.EnvironmentRef, slug, origin string) (grants.SignInPage, error) {
	attempt := grants.Attempt{Agent: ref.Agent.Agent.Slug}
	client, err := content.Write(ctx, s.Content, ref, func(env *content.EnvironmentTx) (*oauth.Client, error) {
		c, client, err := s.clientForSignIn(env, slug)
		if attempt.Environment = env.Name; err == nil {
			err = env.ConfirmSignIn(c)
		}
		return client, err
	})
	if err != nil {
		return grants.SignInPage{}, err
	}
	return s.Content.Grants().Begin(ctx, ref.Agent.Caller, client, attempt, origin)
}

// FinishSignIn stores the tokens that a provider's answer is good for. They take effect at once.
func (s *Service) FinishSignIn(ctx context.Context, ref *content.EnvironmentRef, attempt grants.Attempt, answer url.Values) error {
	client, err := content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (*oauth.Client, error) {
		_, client, err := s.clientForSignIn(env, attempt.Name)
		return client, err
	})
	if err != nil {
		return err
	}
	grant, err := attempt.Finish(ctx, client, answer)
	if err != nil {
		return err
	}
	return s.Content.Change(ctx, ref, func(env *content.EnvironmentTx) error {
		if err := (grants.Owner{EnvironmentID: env.ID}).Put(env.Tx, s.Vault, client.Connection, grant, env.Caller.Email); err != nil {
			return err
		}
		return env.Audit("connection.sign_in", attempt.Name)
	})
}

// clientForSignIn refuses a sign-in that would send a client's secret to a place that a gate has not approved.
func (s *Service) clientForSignIn(env *content.EnvironmentTx, slug string) (content.Connection, *oauth.Client, error) {
	d, err := s.inDraft(env, slug)
	if err != nil {
		return d.Connection, nil, err
	}
	if why := d.restraint.Redirected[slug]; why != "" && len(d.Credentials()) > 0 {
		return d.Connection, nil, problem.Conflict("sign_in.withheld", "The client's secret is not sent, because %s", why)
	}
	return d.Connection, s.Content.OAuthClient(d.Connection, d.resources.TokenHolder(slug, env.ID), d.resources.Credentials), nil
}
