package connection

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"strings"

	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/base/yamldoc"
)

// The grants of OAuth that a connection can use.
const (
	// AuthorizationCode has a person sign in once.
	AuthorizationCode = "authorization-code"
	// ClientCredentials needs only the client's secret.
	ClientCredentials = "client-credentials"
)

// OAuth says how a connection gets its access tokens. The connection's credential is then the client's secret.
type OAuth struct {
	TokenURL     string   `json:"tokenUrl,omitempty" yaml:"tokenUrl,omitempty" doc:"Without it, an MCP server is asked for its provider."`
	AuthorizeURL string   `json:"authorizeUrl,omitempty" yaml:"authorizeUrl,omitempty" doc:"Where a person signs in. Without it, tokenUrl is asked with the client's secret alone."`
	ClientID     string   `json:"clientId,omitempty" yaml:"clientId,omitempty" doc:"Without it, archmax registers itself with an MCP server's provider."`
	Scopes       []string `json:"scopes,omitempty" yaml:"scopes,omitempty" doc:"For an MCP server without tokenUrl, by default those that the server asks for."`
	Audience     string   `json:"audience,omitempty" yaml:"audience,omitempty" doc:"The API's identifier, for a provider that asks for one. With identityProvider, the issuer URL of the service's provider."`
	Grant        string   `json:"grant,omitempty" yaml:"grant,omitempty" enum:"authorization-code,client-credentials" doc:"By default client-credentials for a tokenUrl without an authorizeUrl, and otherwise authorization-code."`

	IdentityProvider *IdentityProvider `json:"identityProvider,omitempty" yaml:"identityProvider,omitempty" doc:"For cross-app access: the company's own provider, where a person signs in and which decides on the access."`
}

// An IdentityProvider vouches for a person to the provider of a service, which then asks for no sign-in of its own.
type IdentityProvider struct {
	Issuer   string `json:"issuer" yaml:"issuer" doc:"The URL that names it in OpenID Connect."`
	ClientID string `json:"clientId" yaml:"clientId" doc:"The application's id there."`
}

// SignsIn reports whether a person must sign in before the connection works.
func (o *OAuth) SignsIn() bool {
	return o != nil && o.Grant != ClientCredentials && (o.TokenURL == "" || o.AuthorizeURL != "" || o.CrossApp())
}

// CrossApp reports whether the person signs in with an identity provider.
func (o *OAuth) CrossApp() bool { return o != nil && o.IdentityProvider != nil }

// Same reports whether two settings ask the same provider for the same access. Either may be nil.
func (o *OAuth) Same(other *OAuth) bool { return o.identity() == other.identity() }

// identity is part of the keys of stored sign-ins, so its form must not change.
func (o *OAuth) identity() string {
	if o == nil {
		return ""
	}
	parts := []any{o.SignsIn(), o.TokenURL, o.AuthorizeURL, o.ClientID, strings.Join(lists.SortedSet(o.Scopes), " "), o.Audience}
	if o.CrossApp() {
		parts = append(parts, o.IdentityProvider.Issuer, o.IdentityProvider.ClientID)
	}
	return string(value.JSON(parts))
}

// SignInName is the name by which people know the connection when they sign in. A kit's server may have another slug.
func (c *Connection) SignInName() string {
	if c.Supplied != nil {
		return c.Collection
	}
	return c.Slug
}

// TokenKey is what the connection's tokens are stored under. It covers every place that a token is sent to, so an
// edited connection finds none of the earlier tokens.
func (c *Connection) TokenKey() string {
	target := c.Address()
	if address, err := url.Parse(target); err == nil && c.Kind == OpenAPI {
		target = address.Scheme + "://" + strings.ToLower(address.Host)
	}
	return fmt.Sprintf("%x", sha256.Sum256(value.JSON([]string{c.SignInName(), target, c.OAuth.identity()})))
}

// readOAuth lets only an MCP server leave out tokenUrl, since only that can be asked for its provider.
func readOAuth(c *Connection, root *yamldoc.Field) {
	field, secret := root.Get("oauth"), root.Get("identityCredential")
	if c.IdentityCredential = readCredential(secret); secret.Present() && !field.Get("identityProvider").Present() {
		secret.AtKey().Invalidf("needs identityProvider under oauth")
	}
	if !field.Present() {
		needs(root, "header", "credential")
		return
	}
	field.Mapping("tokenUrl", "authorizeUrl", "clientId", "scopes", "audience", "grant", "identityProvider")
	c.OAuth = &OAuth{
		TokenURL: readURL(field.Get("tokenUrl")), AuthorizeURL: readURL(field.Get("authorizeUrl")),
		ClientID: readClientID(field.Get("clientId")), Scopes: readScopes(field.Get("scopes")), Audience: field.Get("audience").Text(),
		Grant: field.Get("grant").OneOf(AuthorizationCode, ClientCredentials),
	}
	if provider := field.Get("identityProvider"); provider.Present() {
		provider.Mapping("issuer", "clientId")
		c.OAuth.IdentityProvider = &IdentityProvider{Issuer: readURL(provider.Get("issuer").Required()), ClientID: readClientID(provider.Get("clientId").Required())}
	}
	if c.Kind == OpenAPI {
		field.Get("tokenUrl").Required()
	}
	if field.Failed() {
		return
	}
	if err := c.OAuth.Check(!root.Get("credential").Missing()); err != nil {
		field.Invalidf("%v", err)
	}
}

// readClientID also takes digits without quotes, which is how some providers' ids are pasted.
func readClientID(field *yamldoc.Field) string {
	if field.Is(yamldoc.Number) {
		return field.Node.Text
	}
	return strings.TrimSpace(field.Text())
}

// readScopes also takes one text with spaces, which is how providers' manuals write scopes.
func readScopes(field *yamldoc.Field) []string {
	if field.Is(yamldoc.String) {
		return strings.Fields(field.Node.Text)
	}
	return field.Strings()
}

// Check finds settings that do not go together. Its error follows the word oauth in a sentence.
func (o *OAuth) Check(hasSecret bool) error {
	lacks := func(what, why string) error { return fmt.Errorf("needs %s, %s", what, why) }
	switch {
	case o.CrossApp() && (o.IdentityProvider.Issuer == "" || o.IdentityProvider.ClientID == ""):
		return lacks("issuer and clientId under identityProvider", "as the identity provider shows them for your application")
	case o.CrossApp() && (o.AuthorizeURL != "" || o.Grant != ""):
		return lacks("no authorizeUrl and no grant", "since a person signs in with its identityProvider")
	case o.CrossApp() && o.TokenURL != "" && o.Audience == "":
		return lacks("audience", "the issuer URL of the provider at tokenUrl, by which the identityProvider knows it")
	case o.AuthorizeURL != "" && o.TokenURL == "":
		return lacks("tokenUrl", "since it has authorizeUrl")
	case o.AuthorizeURL != "" && o.Grant == ClientCredentials:
		return lacks("no authorizeUrl", "since nobody signs in under the grant "+ClientCredentials)
	case o.TokenURL != "" && o.AuthorizeURL == "" && o.Grant == AuthorizationCode:
		return lacks("authorizeUrl", "where a person signs in")
	case o.ClientID == "" && (o.TokenURL != "" || hasSecret || !o.SignsIn() || o.CrossApp()):
		return lacks("clientId", "which the provider gave you when you registered the application")
	case !o.SignsIn() && !hasSecret:
		return lacks("the client's secret beside it", "as a connection's credential or a kit's clientSecret, or else authorizeUrl for a person to sign in")
	}
	return nil
}
