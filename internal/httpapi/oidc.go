package httpapi

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/egress"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/identity/access"
)

const (
	oidcPath     = "/auth/oidc"
	callbackPath = oidcPath + "/callback"
	// attemptCookie ties the provider's answer to the browser that asked.
	attemptCookie   = "archmax_oidc"
	attemptLifetime = 10 * time.Minute
)

// OIDC is the identity provider for single sign-on. Without an Issuer there is none.
type OIDC struct{ Issuer, ClientID, ClientSecret string }

// A provider is discovered at first use, so that the server starts while it is down.
type provider struct{ discovered atomic.Pointer[oidc.Provider] }

type oidcClient struct {
	context.Context
	oauth2.Config
	provider *oidc.Provider
}

func (c *call) oidcClient() (client oidcClient, err error) {
	s := c.server
	if s.OIDC.Issuer == "" {
		return client, problem.New(http.StatusNotFound, "oidc.off", "This server has no single sign-on. Its operator can start it with --oidc-issuer.")
	}
	client.Context = oidc.ClientContext(c, &http.Client{Transport: s.app.Outbound(), Timeout: 15 * time.Second})
	if client.provider = s.provider.discovered.Load(); client.provider == nil {
		if client.provider, err = oidc.NewProvider(client.Context, s.OIDC.Issuer); err != nil {
			return client, c.providerFailed(err)
		}
		s.provider.discovered.Store(client.provider)
	}
	client.Config = oauth2.Config{
		ClientID: s.OIDC.ClientID, ClientSecret: s.OIDC.ClientSecret, Endpoint: client.provider.Endpoint(),
		RedirectURL: c.origin() + callbackPath, Scopes: []string{oidc.ScopeOpenID, "email", "profile"},
	}
	return client, nil
}

func (c *call) providerFailed(err error) error {
	if refusal, ok := errors.AsType[egress.Refusal](err); ok {
		return problem.New(http.StatusBadGateway, "network.refused", "The identity provider was not reached: %v.", refusal)
	}
	cause := err.Error()
	if answer, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		cause = answer.Response.Status + " " + answer.ErrorCode // its body may repeat our secret
	}
	c.server.Log.Warn("single sign-on failed", "error", cause)
	return problem.New(http.StatusBadGateway, "oidc.failed", "The identity provider did not confirm the sign-in. The server's log has the cause.")
}

func (s *Server) oidcRoutes() {
	s.page("GET "+oidcPath, func(c *call) error {
		client, err := c.oidcClient()
		if err != nil {
			return err
		}
		state, nonce, verifier := rand.Text(), rand.Text(), oauth2.GenerateVerifier()
		c.setCookie(attemptCookie, state+"."+nonce+"."+verifier, attemptLifetime)
		http.Redirect(c.w, c.r, client.AuthCodeURL(state, oidc.Nonce(nonce), oauth2.S256ChallengeOption(verifier)), http.StatusSeeOther)
		return nil
	})
	s.page("GET "+callbackPath, func(c *call) error {
		claims, err := c.claims()
		if err == nil {
			_, err = c.signIn(s.app.Identity.SignInWith(c, claims, c.visitor()))
		}
		if err == nil {
			http.Redirect(c.w, c.r, "/", http.StatusSeeOther)
		}
		return err
	})
}

// claims finishes the authorization code flow.
func (c *call) claims() (none identity.Claims, err error) {
	var attempt []string
	if cookie, err := c.r.Cookie(attemptCookie); err == nil {
		attempt = strings.Split(cookie.Value, ".")
	}
	c.setCookie(attemptCookie, "", 0)
	switch {
	case len(attempt) != 3 || subtle.ConstantTimeCompare([]byte(attempt[0]), []byte(c.query("state"))) != 1:
		return none, problem.Unauthenticated("This sign-in was not begun in this browser, or took too long. Start again.")
	case c.query("error") != "":
		return none, problem.Unauthenticated("The identity provider refused the sign-in: %.100s.", c.query("error"))
	}
	client, err := c.oidcClient()
	if err != nil {
		return none, err
	}
	claims, err := client.redeem(c.query("code"), attempt[1], attempt[2])
	if err != nil {
		return none, c.providerFailed(err)
	}
	return claims, nil
}

func (o oidcClient) redeem(code, nonce, verifier string) (none identity.Claims, err error) {
	tokens, err := o.Exchange(o.Context, code, oauth2.VerifierOption(verifier))
	if err != nil {
		return none, err
	}
	signed, _ := tokens.Extra("id_token").(string)
	token, err := o.provider.Verifier(&oidc.Config{ClientID: o.ClientID}).Verify(o.Context, signed)
	if err != nil {
		return none, err
	}
	if token.Nonce != nonce || token.Subject == "" {
		return none, errors.New("the ID token is for another sign-in")
	}
	var said struct {
		Email, Name string
		// Some providers send it as a string.
		Verified any `json:"email_verified"`
		// Microsoft Entra ID sends this in its place: the owner of the address's domain is verified.
		DomainVerified any    `json:"xms_edov"`
		Party          string `json:"azp"`
	}
	// Other audiences are trusted only where azp names us: some providers always list a project's other clients.
	shared := slices.ContainsFunc(token.Audience, func(audience string) bool { return audience != o.ClientID })
	if err = token.Claims(&said); (shared || said.Party != "") && said.Party != o.ClientID {
		return none, errors.New("the ID token is for another client too, and its azp does not name this one")
	}
	if said.Verified == nil && said.Email != "" {
		said.Verified = said.DomainVerified
	}
	// In the code flow, a provider may keep these claims for its UserInfo endpoint.
	if err == nil && (said.Email == "" || said.Verified == nil) && o.provider.UserInfoEndpoint() != "" {
		var info *oidc.UserInfo
		if info, err = o.provider.UserInfo(o.Context, oauth2.StaticTokenSource(tokens)); err == nil && info.Subject == token.Subject {
			err = info.Claims(&said)
		}
	}
	return identity.Claims{
		Identity: access.Identity{Issuer: token.Issuer, Subject: token.Subject},
		Email:    said.Email, Name: said.Name, EmailVerified: slices.Contains([]string{"true", "1"}, fmt.Sprint(said.Verified)),
	}, err
}
