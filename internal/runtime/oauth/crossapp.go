package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/archmax/archmax/internal/runtime/toolhttp"
)

// In cross-app access, a person signs in with the company's identity provider. That exchanges their ID token for an
// assertion (an ID-JAG), and the service's provider exchanges the assertion for an access token.
//
// The SDK's handler for this keeps its token in memory and never refreshes it, and its exchange cannot prove the client
// with HTTP Basic or a private key. So these requests are sent like all others here.

const (
	grantJWTBearer   = "urn:ietf:params:oauth:grant-type:jwt-bearer"
	tokenTypeRefresh = "urn:ietf:params:oauth:token-type:refresh_token"
)

// findIdentityProvider reads the metadata of the issuer that the connection's file names.
func (c *Client) findIdentityProvider(ctx context.Context) (Provider, error) {
	named := c.settings().IdentityProvider
	meta, err := auth.GetAuthServerMetadata(ctx, strings.TrimSuffix(named.Issuer, "/"), c.httpClient())
	if err != nil {
		return Provider{}, fmt.Errorf("the identity provider was not found: %s", new(toolhttp.Secrets).Shown(withoutURL(err).Error()))
	}
	if meta == nil || meta.TokenEndpoint == "" {
		return Provider{}, errors.New("the identity provider publishes no OpenID configuration; check issuer under identityProvider")
	}
	p := Provider{ClientID: named.ClientID, Scopes: []string{"openid"}}
	p.describe(meta)
	if len(meta.ScopesSupported) == 0 || slices.Contains(meta.ScopesSupported, "offline_access") {
		p.Scopes = append(p.Scopes, "offline_access")
	}
	return p, nil
}

// secrets gives the client's secret at the service's provider, and the one at the identity provider if it has one.
func (c *Client) secrets(g Grant) (ofService, ofIdentity string, err error) {
	if ofService, err = c.secret(g.Provider); err == nil && c.IdentitySecret != nil {
		ofIdentity, err = c.IdentitySecret(g.Identity.TokenURL)
	}
	return ofService, ofIdentity, err
}

// askThroughIdentity takes all three steps. proof is a code or a refresh token of the identity provider. The grant gets
// that provider's new refresh token even if a later step fails.
func (c *Client) askThroughIdentity(ctx context.Context, g *Grant, proof url.Values) error {
	ofService, ofIdentity, err := c.secrets(*g)
	if err != nil {
		return err
	}
	g.SecretDigest = digest(ofService + ofIdentity)
	identity := tokenEndpoint{&g.Identity, "the identity provider", ofIdentity}
	person, err := c.post(ctx, identity, proof, g.RefreshToken)
	if err != nil {
		return err
	}
	g.RefreshToken = person.RefreshToken

	subject, _ := person.Extra("id_token").(string)
	subjectType := oauthex.TokenTypeIDToken
	if subject == "" { // OpenID Connect lets a refresh give none
		subject, subjectType = person.RefreshToken, tokenTypeRefresh
	}
	if subject == "" {
		return &refusal{identity.who, "its answer has no ID token"}
	}
	assertion, err := c.post(ctx, identity, url.Values{
		"grant_type": {oauthex.GrantTypeTokenExchange}, "requested_token_type": {oauthex.TokenTypeIDJAG},
		"subject_token": {subject}, "subject_token_type": {subjectType},
		"audience": {cmp.Or(c.settings().Audience, g.Provider.Issuer)}, "resource": {g.Provider.Resource}, "scope": {strings.Join(g.Provider.Scopes, " ")},
	}, person.AccessToken, person.RefreshToken)
	if err != nil {
		return err
	}
	// Any other token may be good at the identity provider itself, so the service must not get it.
	if assertion.Extra("issued_token_type") != oauthex.TokenTypeIDJAG {
		return &refusal{identity.who, "its answer is no ID-JAG, so it may not offer cross-app access"}
	}

	access, err := c.post(ctx, tokenEndpoint{&g.Provider, "the service's provider", ofService},
		url.Values{"grant_type": {grantJWTBearer}, "assertion": {assertion.AccessToken}}, g.AccessToken)
	if err != nil {
		return err
	}
	access.RefreshToken = g.RefreshToken // each renewal asks the identity provider, so that it can end the access
	g.take(access, c.now())
	return nil
}
