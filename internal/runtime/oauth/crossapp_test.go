package oauth

import (
	"testing"
	"time"

	"github.com/archmax/archmax/internal/spec/connection"
	"github.com/archmax/archmax/internal/testenv"
)

const identitySecret = testenv.OAuthSecret + "-at-home"

func TestTheIdentityProviderHasASayInEachRenewal(t *testing.T) {
	s, identity := newScene(t), testenv.NewOAuthProvider(t)
	identity.Secret = identitySecret
	s.keys.OAuth = &connection.OAuth{
		TokenURL: s.URL + "/token", Audience: s.URL, ClientID: "shop", IdentityProvider: &connection.IdentityProvider{Issuer: identity.URL, ClientID: "agents"},
	}
	s.after(0, 0, "needs a sign-in")
	s.signIn()
	s.after(0, 1, "")
	s.after(56*time.Minute, 2, "")

	// The identity provider replaces the refresh token each time, and fails the test if an old one comes back.
	s.SetDown(true)
	s.after(56*time.Minute, 2, "")
	s.after(5*time.Minute, 2, "the service's provider gave no token")
	s.SetDown(false)
	s.after(0, 3, "")

	s.secret = "wrong"
	s.after(0, 3, "the service's provider refused to give a token (invalid_client")
	s.secret = testenv.OAuthSecret
	s.after(0, 4, "")

	identity.Deny()
	s.after(time.Hour, 4, "needs a new sign-in, because the identity provider refused to give a token (invalid_target")
}
