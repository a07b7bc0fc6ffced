// Package oauth gets the access tokens of connections, and keeps them fresh.
//
// client.go decides when a token is renewed, and token.go asks the provider for one. signin.go is the part that a person
// takes, and discovery.go finds an MCP server's provider. crossapp.go goes through a company's identity provider. The host brings the [Store].
package oauth

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/runtime/toolhttp"
	"github.com/archmax/archmax/internal/spec/connection"
)

// A Client gets the tokens of one connection that has oauth. It is safe for concurrent use.
type Client struct {
	Connection *connection.Connection
	Store      Store
	// Secret gives the client's secret for a request to tokenURL, or refuses. It is nil if the connection names none.
	Secret func(tokenURL string) (string, error)
	// IdentitySecret is the same for the identity provider.
	IdentitySecret func(tokenURL string) (string, error)
	// HowToSignIn ends an error, as in "run archmax connection login crm".
	HowToSignIn string
	// Transport and Now have the usual defaults.
	Transport http.RoundTripper
	Now       func() time.Time

	renewing singleflight.Group
}

var _ toolhttp.TokenSource = (*Client)(nil)

// errLeft tells those who shared a renewal that its caller stopped waiting.
var errLeft = errors.New("the renewal was given up")

func (c *Client) settings() *connection.OAuth { return c.Connection.OAuth }

func (c *Client) now() time.Time {
	if c.Now != nil {
		return c.Now()
	}
	return time.Now()
}

func (c *Client) needsSignIn(why string) error {
	if why == "" {
		return fmt.Errorf("it needs a sign-in: %s", c.HowToSignIn)
	}
	return fmt.Errorf("it needs a new sign-in, because %s; %s", why, c.HowToSignIn)
}

func (c *Client) secret(p Provider) (string, error) {
	if c.Secret == nil {
		return p.ClientSecret, nil
	}
	return c.Secret(p.TokenURL)
}

func digest(secret string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(secret))) }

// Token implements toolhttp.TokenSource. It reads the store each time, so that a sign-out takes effect at once.
func (c *Client) Token(ctx context.Context) (string, error) { return c.tokenOtherThan(ctx, "") }

// Rejected implements toolhttp.TokenSource.
func (c *Client) Rejected(ctx context.Context, token string, answer *http.Response) (string, error) {
	switch said := challengeOf(answer); {
	case said["error"] == "insufficient_scope":
		return "", c.noteWanted(ctx, strings.Fields(said["scope"]))
	case answer.StatusCode == http.StatusUnauthorized:
		return c.tokenOtherThan(ctx, token)
	}
	return "", nil
}

func (c *Client) tokenOtherThan(ctx context.Context, rejected string) (string, error) {
	g, err := c.Store.Load(ctx)
	if err != nil {
		return "", err
	}
	if due, err := c.due(g, rejected); err != nil {
		return "", err
	} else if !due {
		return g.AccessToken, nil
	}
	for {
		token, err, _ := c.renewing.Do(rejected, func() (any, error) { return c.renewInTurn(ctx, rejected) })
		if !errors.Is(err, errLeft) {
			return token.(string), err
		}
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
	}
}

// due reports whether the provider must be asked. It fails if that cannot help.
func (c *Client) due(g Grant, rejected string) (bool, error) {
	signsIn := c.settings().SignsIn()
	if !g.Exists() && signsIn {
		return false, c.needsSignIn("")
	} else if !g.Exists() {
		return true, nil
	}
	ofService, ofIdentity, err := c.secrets(g)
	if err != nil {
		return false, err
	}
	renewable := !signsIn || g.RefreshToken != ""
	if renewable && digest(ofService+ofIdentity) != g.SecretDigest {
		return true, nil
	}
	if why := g.Lapse(c.now()); why != "" && signsIn {
		return false, c.needsSignIn(why)
	}
	return g.AccessToken == rejected || renewable && !g.RenewAt.IsZero() && !c.now().Before(g.RenewAt), nil
}

// renewInTurn looks again once it has its turn, since another may have renewed the token meanwhile.
func (c *Client) renewInTurn(ctx context.Context, rejected string) (token string, failure error) {
	err := c.Store.Change(ctx, func(g *Grant) (store bool) {
		var due bool
		if due, failure = c.due(*g, rejected); due {
			store, failure = c.renew(g, rejected)
		}
		token = g.AccessToken
		return store
	})
	if err != nil && ctx.Err() != nil {
		return "", errLeft
	}
	if err = cmp.Or(err, failure); err != nil {
		return "", err
	}
	return token, nil
}

// renew takes no context, because a refresh that is cut off can lose the only refresh token.
func (c *Client) renew(g *Grant, rejected string) (changed bool, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), LongestRenewal)
	defer cancel()
	signsIn, before := c.settings().SignsIn(), *g
	switch {
	case !signsIn:
		err = c.askAsClient(ctx, g)
	case g.RefreshToken == "":
		g.Refusal = "the service has rejected its access token, and the provider gave no refresh token"
		return true, c.needsSignIn(g.Refusal)
	default:
		err = c.askAsPerson(ctx, g, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.RefreshToken}})
	}
	_, isRefusal := errors.AsType[*refusal](err)
	_, isDown := errors.AsType[*unanswered](err)
	switch {
	case err == nil:
		return true, nil
	case isRefusal && signsIn:
		g.Refusal = err.Error()
		return true, c.needsSignIn(g.Refusal)
	case isRefusal:
		return false, fmt.Errorf("%w; check the client's id, its secret and the scopes", err)
	case isDown && g.Exists() && g.Refusal == "" && g.AccessToken != rejected && !g.expired(c.now()):
		err = nil // the old token serves until the provider is back
	}
	// An identity provider may have replaced the refresh token before a later step failed.
	g.SecretDigest = before.SecretDigest
	return g.RefreshToken != before.RefreshToken, err
}

// askAsPerson gets an access token for a code or a refresh token.
func (c *Client) askAsPerson(ctx context.Context, g *Grant, proof url.Values) error {
	if c.settings().CrossApp() {
		return c.askThroughIdentity(ctx, g, proof)
	}
	return c.ask(ctx, g, proof)
}

// askAsClient is the client-credentials grant.
func (c *Client) askAsClient(ctx context.Context, g *Grant) (err error) {
	if !g.Exists() {
		if g.Provider, _, err = c.findProvider(ctx); err != nil {
			return err
		}
	}
	form := url.Values{"grant_type": {"client_credentials"}, "scope": {strings.Join(g.Provider.Scopes, " ")}, "audience": {c.settings().Audience}}
	return c.ask(ctx, g, form)
}

// noteWanted has the next sign-in ask for more scopes. It does nothing if the connection's file chooses the scopes, or
// if they have been asked for already. Calls that need no more than they have go on.
func (c *Client) noteWanted(ctx context.Context, scopes []string) error {
	if o := c.settings(); !o.SignsIn() || o.TokenURL != "" || len(o.Scopes) > 0 || len(scopes) > maxScopes {
		return nil
	}
	var lacking []string
	err := c.Store.Change(ctx, func(g *Grant) bool {
		lacking = lists.Filter(scopes, func(scope string) bool { return !slices.Contains(g.Provider.Scopes, scope) })
		before := len(g.Wanted)
		g.Wanted = lists.SortedSet(slices.Concat(g.Wanted, lacking))
		return g.Exists() && before < len(g.Wanted) && len(g.Wanted) <= maxScopes
	})
	if err != nil || len(lacking) == 0 {
		return err
	}
	return c.needsSignIn(MoreScopes(lacking))
}

// MoreScopes says that a server wants scopes which the sign-in did not ask for.
func MoreScopes(scopes []string) string {
	return "the server asks for more scopes (" + new(toolhttp.Secrets).Shown(strings.Join(scopes, ", ")) + ")"
}
