package oauth

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/archmax/archmax/internal/runtime/toolhttp"
)

const (
	// LongestRenewal is how long a provider has to give a token.
	LongestRenewal = 20 * time.Second
	// A token is renewed for the last quarter of its life, but no earlier than this before its end.
	longestMargin = 5 * time.Minute
)

// A refusal is a provider's no, which asking again will not change.
type refusal struct{ who, said string }

func (r *refusal) Error() string { return r.who + " refused to give a token (" + r.said + ")" }

// An unanswered request for a token may succeed later.
type unanswered struct {
	who, said string
	cause     error
}

func (u *unanswered) Error() string { return u.who + " gave no token: " + u.said }

// Unwrap lets a caller find that the address is forbidden.
func (u *unanswered) Unwrap() error { return u.cause }

// httpClient follows no redirect to another origin, where a secret would go along.
func (c *Client) httpClient() *http.Client {
	return &http.Client{Transport: cmp.Or(c.Transport, toolhttp.DefaultTransport()), CheckRedirect: toolhttp.CheckRedirect}
}

// A tokenEndpoint is a provider, with the secret that it gets and its name in errors.
type tokenEndpoint struct {
	*Provider
	who, secret string
}

// ask sends a form to the token endpoint, and puts the answer into the grant.
func (c *Client) ask(ctx context.Context, g *Grant, form url.Values) error {
	secret, err := c.secret(g.Provider)
	if err != nil {
		return err
	}
	g.SecretDigest = digest(secret)
	form.Set("resource", g.Provider.Resource)
	token, err := c.post(ctx, tokenEndpoint{&g.Provider, "the provider", secret}, form, g.AccessToken, g.RefreshToken)
	if err == nil {
		g.take(token, c.now())
	}
	return err
}

// post gets a token, and notes in the provider how that takes the secret. Its error shows no secret of the form, and none of held.
func (c *Client) post(ctx context.Context, to tokenEndpoint, form url.Values, held ...string) (token *oauth2.Token, err error) {
	p, secret := to.Provider, to.secret
	maps.DeleteFunc(form, func(_ string, values []string) bool { return values[0] == "" })
	var hidden toolhttp.Secrets
	hidden.Add(held...)
	hidden.Add(secret, form.Get("code"), form.Get("code_verifier"), form.Get("subject_token"), form.Get("assertion"),
		base64.StdEncoding.EncodeToString([]byte(url.QueryEscape(p.ClientID)+":"+url.QueryEscape(secret))))
	if isPrivateKey(secret) {
		if err := addAssertion(form, *p, secret, c.now()); err != nil {
			return nil, err
		}
		hidden.Add(form.Get("client_assertion"))
		secret = ""
	}
	// The library's own search for the style would send a refresh token twice. We search once, and keep what worked.
	styles := []oauth2.AuthStyle{p.AuthStyle}
	if secret == "" {
		styles[0] = oauth2.AuthStyleInParams
	} else if p.AuthStyle == oauth2.AuthStyleAutoDetect {
		styles = []oauth2.AuthStyle{oauth2.AuthStyleInHeader, oauth2.AuthStyleInParams}
	}
	for _, style := range styles {
		// This part of the library is the one that takes any form, such as a refresh with a resource.
		config := clientcredentials.Config{ClientID: p.ClientID, ClientSecret: secret, TokenURL: p.TokenURL, EndpointParams: form, AuthStyle: style}
		if token, err = config.Token(context.WithValue(ctx, oauth2.HTTPClient, c.httpClient())); err == nil {
			p.AuthStyle = style
			return token, nil
		}
		if _, answered := errors.AsType[*oauth2.RetrieveError](err); !answered {
			break
		}
	}
	return nil, failure(to.who, err, &hidden)
}

func (g *Grant) take(token *oauth2.Token, now time.Time) {
	g.AccessToken, g.RefreshToken, g.Refusal = token.AccessToken, token.RefreshToken, ""
	g.RenewAt, g.ExpiresAt = time.Time{}, time.Time{}
	if !token.Expiry.IsZero() {
		life := time.Until(token.Expiry).Round(time.Second) // the library goes by the machine's clock
		g.ExpiresAt = now.Add(life)
		g.RenewAt = g.ExpiresAt.Add(-min(life/4, longestMargin))
	}
}

// failure never quotes an answer's body, which may hold a token that we do not know.
func failure(who string, err error, hidden *toolhttp.Secrets) error {
	answer, answered := errors.AsType[*oauth2.RetrieveError](err)
	if !answered {
		return &unanswered{who, hidden.Shown(withoutURL(err).Error()), err}
	}
	said := hidden.Shown(strings.TrimSuffix(cmp.Or(answer.ErrorCode, "status "+answer.Response.Status)+": "+answer.ErrorDescription, ": "))
	// Some providers refuse with a 200, and many have error codes of their own.
	status := answer.Response.StatusCode
	refuses := status == http.StatusBadRequest || status == http.StatusUnauthorized || answer.ErrorCode != "" && (status == http.StatusOK || status == http.StatusForbidden)
	if refuses && !slices.Contains([]string{"temporarily_unavailable", "server_error", "slow_down"}, answer.ErrorCode) {
		return &refusal{who, said}
	}
	return &unanswered{who: who, said: said}
}

func withoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}
