package oauth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/archmax/archmax/internal/runtime/toolhttp"
)

const (
	maxMetadataBytes = 1 << 20
	maxScopes        = 200
)

// findProvider takes the provider from the connection's file, or else asks the MCP server. Only then is there metadata.
//
// The SDK's own handler keeps a sign-in in one goroutine's memory, and ours must be able to end on another node. So
// this uses the parts below that handler.
func (c *Client) findProvider(ctx context.Context) (Provider, *oauthex.AuthServerMeta, error) {
	o := c.settings()
	p := Provider{AuthorizeURL: o.AuthorizeURL, TokenURL: o.TokenURL, ClientID: o.ClientID, Scopes: o.Scopes}
	if o.TokenURL != "" {
		return p, nil, nil
	}
	meta, err := c.discover(ctx, &p)
	if err != nil {
		return p, nil, &undiscovered{withoutURL(err)}
	}
	p.describe(meta)
	return p, meta, nil
}

func (p *Provider) describe(meta *oauthex.AuthServerMeta) {
	p.Issuer, p.AuthorizeURL, p.TokenURL = meta.Issuer, meta.AuthorizationEndpoint, meta.TokenEndpoint
	p.NamesItself = meta.AuthorizationResponseIssParameterSupported
	p.AuthStyle = styleOf(meta.TokenEndpointAuthMethodsSupported...)
}

// An undiscovered provider is the MCP server's fault or the network's.
type undiscovered struct{ cause error }

func (u *undiscovered) Error() string {
	return "the server's OAuth provider was not found: " + new(toolhttp.Secrets).Shown(u.cause.Error())
}

func (u *undiscovered) Unwrap() error { return u.cause }

func styleOf(methods ...string) oauth2.AuthStyle {
	switch {
	case slices.Contains(methods, "client_secret_post"), slices.Equal(methods, []string{"none"}):
		return oauth2.AuthStyleInParams
	case slices.Contains(methods, "client_secret_basic"):
		return oauth2.AuthStyleInHeader
	}
	return oauth2.AuthStyleAutoDetect
}

// discover also sets the provider's resource, and its scopes if it has none.
func (c *Client) discover(ctx context.Context, p *Provider) (*oauthex.AuthServerMeta, error) {
	server, err := url.Parse(c.Connection.Address())
	if err != nil {
		return nil, err
	}
	challenge, err := c.challenge(ctx)
	if err != nil {
		return nil, err
	}
	if len(p.Scopes) == 0 {
		p.Scopes = strings.Fields(challenge["scope"])
	}
	origin := server.Scheme + "://" + server.Host
	wellKnown := origin + "/.well-known/oauth-protected-resource"
	for _, address := range slices.Compact([]string{challenge["resource_metadata"], wellKnown + strings.TrimSuffix(server.EscapedPath(), "/"), wellKnown}) {
		var described oauthex.ProtectedResourceMetadata
		if found, err := c.fetch(ctx, address, &described); err != nil {
			return nil, err
		} else if !found || len(described.AuthorizationServers) == 0 {
			continue
		}
		if !covers(described.Resource, server) {
			return nil, fmt.Errorf("the server asks for tokens that are meant for %s", described.Resource)
		}
		if p.Resource = described.Resource; len(p.Scopes) == 0 {
			p.Scopes = described.ScopesSupported
		}
		return c.metadataOf(ctx, described.AuthorizationServers[0])
	}
	p.Resource = origin + server.EscapedPath()
	return c.ownProvider(ctx, origin)
}

// ownProvider is for a server of MCP's version 2025-03-26, which is its own provider.
func (c *Client) ownProvider(ctx context.Context, origin string) (*oauthex.AuthServerMeta, error) {
	address := origin + "/.well-known/oauth-authorization-server"
	var said struct{ Issuer string }
	if found, err := c.fetch(ctx, address, &said); err != nil || !found {
		return &oauthex.AuthServerMeta{Issuer: origin, AuthorizationEndpoint: origin + "/authorize", TokenEndpoint: origin + "/token", RegistrationEndpoint: origin + "/register"}, err
	}
	// Its issuer may have a path. One at another origin is believed only by its own metadata.
	if strings.HasPrefix(said.Issuer+"/", origin+"/") {
		return required(oauthex.GetAuthServerMeta(ctx, address, said.Issuer, c.httpClient()))
	}
	return c.metadataOf(ctx, said.Issuer)
}

func (c *Client) metadataOf(ctx context.Context, issuer string) (*oauthex.AuthServerMeta, error) {
	return required(auth.GetAuthServerMetadata(ctx, strings.TrimSuffix(issuer, "/"), c.httpClient()))
}

// required makes an error of the SDK's way to say that there is no metadata.
func required(meta *oauthex.AuthServerMeta, err error) (*oauthex.AuthServerMeta, error) {
	if err == nil && (meta == nil || meta.TokenEndpoint == "") {
		err = errors.New("the provider that it names has no metadata with a token endpoint; give tokenUrl and authorizeUrl under oauth")
	}
	return meta, err
}

// covers reports whether a resource is the server or lies above it. Otherwise the server could get another's tokens.
func covers(resource string, server *url.URL) bool {
	named, err := url.Parse(resource)
	return err == nil && named.Scheme == server.Scheme && strings.EqualFold(named.Host, server.Host) &&
		strings.HasPrefix(server.Path+"/", strings.TrimSuffix(named.Path, "/")+"/")
}

// challenge asks the MCP server for its tools without a token, to hear how it wants one.
func (c *Client) challenge(ctx context.Context) (map[string]string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.Connection.Address(), strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "User-Agent": {"archmax"}}
	answer, err := c.httpClient().Do(request)
	if err != nil {
		return nil, err
	}
	defer answer.Body.Close()
	return challengeOf(answer), nil
}

// challengeOf gives the parameters of an answer's demand for a bearer token.
func challengeOf(answer *http.Response) map[string]string {
	challenges, _ := oauthex.ParseWWWAuthenticate(answer.Header.Values("WWW-Authenticate")) // a malformed one says nothing
	for _, challenge := range challenges {
		if challenge.Scheme == "bearer" {
			return challenge.Params
		}
	}
	return nil
}

// fetch reads a document of metadata, if there is one at the address.
func (c *Client) fetch(ctx context.Context, address string, into any) (found bool, _ error) {
	if address == "" {
		return false, nil
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return false, err
	}
	answer, err := c.httpClient().Do(request)
	if err != nil {
		return false, err
	}
	defer answer.Body.Close()
	if answer.StatusCode >= http.StatusInternalServerError {
		return false, fmt.Errorf("%s answered with status %d", address, answer.StatusCode)
	}
	return answer.StatusCode == http.StatusOK && json.NewDecoder(io.LimitReader(answer.Body, maxMetadataBytes)).Decode(into) == nil, nil
}
