package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/runtime/toolhttp"
)

const (
	// CallbackPath is where a provider sends the browser back to.
	CallbackPath = "/auth/connections/callback"
	// AttemptLifetime is how long a person has to sign in.
	AttemptLifetime = 10 * time.Minute
)

// An Attempt is a sign-in that waits for the provider's answer. It holds secrets.
type Attempt struct {
	// Provider and Identity are as in a Grant.
	Provider, Identity           Provider
	State, Verifier, RedirectURL string
}

// asked is the provider that the person signs in with.
func (a Attempt) asked() Provider {
	if a.Identity.TokenURL != "" {
		return a.Identity
	}
	return a.Provider
}

// Begin starts a sign-in, and gives the address that the person is to open.
func (c *Client) Begin(ctx context.Context, redirectURL string) (a Attempt, address string, err error) {
	ctx, cancel := context.WithTimeout(ctx, LongestRenewal)
	defer cancel()
	p, meta, err := c.findProvider(ctx)
	if err != nil {
		return a, "", err
	}
	crossApp := c.settings().CrossApp()
	if a.Provider = p; crossApp {
		if a.Identity, err = c.findIdentityProvider(ctx); err != nil {
			return a, "", err
		}
	}
	if page := a.asked().AuthorizeURL; !strings.HasPrefix(page, "https://") && !strings.HasPrefix(page, "http://") {
		return a, "", errors.New("the provider has no page to sign in on; if it takes a client's secret alone, add grant: client-credentials under oauth")
	}
	if meta != nil && len(c.settings().Scopes) == 0 {
		earlier, _ := c.Store.Load(ctx) // one that is damaged is about to be replaced
		p.Scopes = lists.SortedSet(slices.Concat(p.Scopes, earlier.Provider.Scopes, earlier.Wanted))
	}
	// Alone, offline_access would take the place of the provider's default scopes.
	if meta != nil && !crossApp && len(p.Scopes) > 0 && slices.Contains(meta.ScopesSupported, "offline_access") {
		p.Scopes = lists.SortedSet(append(slices.Clone(p.Scopes), "offline_access"))
	}
	if p.ClientID == "" {
		if err := c.register(ctx, &p, meta, redirectURL); err != nil {
			return a, "", err
		}
	}
	if _, _, err := c.secrets(Grant{Provider: p, Identity: a.Identity}); err != nil { // before the person has done their part in vain
		return a, "", err
	}
	a.Provider, a.State, a.Verifier, a.RedirectURL = p, rand.Text(), oauth2.GenerateVerifier(), redirectURL
	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(a.Verifier)}
	for name, given := range map[string]string{"resource": p.Resource, "audience": c.settings().Audience} {
		if given != "" && !crossApp {
			options = append(options, oauth2.SetAuthURLParam(name, given))
		}
	}
	asked := a.asked()
	config := oauth2.Config{ClientID: asked.ClientID, Endpoint: oauth2.Endpoint{AuthURL: asked.AuthorizeURL}, RedirectURL: redirectURL, Scopes: asked.Scopes}
	return a, config.AuthCodeURL(a.State, options...), nil
}

func (c *Client) register(ctx context.Context, p *Provider, meta *oauthex.AuthServerMeta, redirectURL string) error {
	byHand := "register an application there with the redirect URL " + redirectURL + ", and give its clientId under oauth"
	if meta.RegistrationEndpoint == "" {
		return errors.New("the provider does not let clients register themselves; " + byHand)
	}
	client := &oauthex.ClientRegistrationMetadata{
		ClientName: "archmax", RedirectURIs: []string{redirectURL}, Scope: strings.Join(p.Scopes, " "), ApplicationType: applicationType(redirectURL),
		GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
	}
	for _, method := range []string{"none", "client_secret_basic", "client_secret_post"} { // the last that it takes
		if slices.Contains(meta.TokenEndpointAuthMethodsSupported, method) {
			client.TokenEndpointAuthMethod = method
		}
	}
	registered, err := oauthex.RegisterClient(ctx, meta.RegistrationEndpoint, client, c.httpClient())
	if err != nil {
		return fmt.Errorf("archmax could not register with the provider (%s); check that the server takes OAuth, or %s", new(toolhttp.Secrets).Shown(withoutURL(err).Error()), byHand)
	}
	p.ClientID, p.ClientSecret = registered.ClientID, registered.ClientSecret
	p.AuthStyle = styleOf(cmp.Or(registered.TokenEndpointAuthMethod, client.TokenEndpointAuthMethod))
	return nil
}

// applicationType matters to providers of OpenID Connect, which take a loopback address only from a native one.
func applicationType(redirectURL string) string {
	if address, err := url.Parse(redirectURL); err == nil && (address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback()) {
		return "native"
	}
	return "web"
}

// IsAnsweredBy reports whether the query of a request to the redirect URL belongs to this attempt.
func (a Attempt) IsAnsweredBy(query url.Values) bool {
	return subtle.ConstantTimeCompare([]byte(a.State), []byte(query.Get("state"))) == 1
}

// Finish turns the provider's answer into a grant, which the caller stores.
func (c *Client) Finish(ctx context.Context, a Attempt, answer url.Values) (Grant, error) {
	ctx, cancel := context.WithTimeout(ctx, LongestRenewal)
	defer cancel()
	issuer, expected := strings.TrimSuffix(answer.Get("iss"), "/"), strings.TrimSuffix(a.asked().Issuer, "/")
	switch {
	case !a.IsAnsweredBy(answer):
		return Grant{}, errors.New("the answer belongs to another sign-in")
	case expected != "" && issuer != expected && (issuer != "" || a.asked().NamesItself):
		return Grant{}, errors.New("the answer does not come from the provider that was asked")
	case answer.Get("error") != "" || answer.Get("code") == "":
		said := cmp.Or(answer.Get("error"), "it sent no code") + " " + answer.Get("error_description")
		return Grant{}, fmt.Errorf("the provider refused the sign-in (%s)", new(toolhttp.Secrets).Shown(said))
	}
	g := Grant{Provider: a.Provider, Identity: a.Identity}
	err := c.askAsPerson(ctx, &g, url.Values{"grant_type": {"authorization_code"}, "code": {answer.Get("code")}, "code_verifier": {a.Verifier}, "redirect_uri": {a.RedirectURL}})
	return g, err
}
