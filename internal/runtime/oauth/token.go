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
type refusal struct{ said string }

func (r *refusal) Error() string { return "the provider refused to give a token (" + r.said + ")" }

// An unanswered request for a token may succeed later.
type unanswered struct {
	said  string
	cause error
}

func (u *unanswered) Error() string { return "the provider gave no token: " + u.said }

// Unwrap lets a caller find that the address is forbidden.
func (u *unanswered) Unwrap() error { return u.cause }

// httpClient follows no redirect to another origin, where a secret would go along.
func (c *Client) httpClient() *http.Client {
	return &http.Client{Transport: cmp.Or(c.Transport, toolhttp.DefaultTransport()), CheckRedirect: toolhttp.CheckRedirect}
}

// ask sends a form to the token endpoint, and puts the answer into the grant.
func (c *Client) ask(ctx context.Context, g *Grant, form url.Values) error {
	p := g.Provider
	secret, err := c.secret(p)
	if err != nil {
		return err
	}
	g.SecretDigest = digest(secret)
	form.Set("resource", p.Resource)
	maps.DeleteFunc(form, func(_ string, values []string) bool { return values[0] == "" })
	var hidden toolhttp.Secrets
	hidden.Add(secret, g.AccessToken, g.RefreshToken, form.Get("code"), form.Get("code_verifier"),
		base64.StdEncoding.EncodeToString([]byte(url.QueryEscape(p.ClientID)+":"+url.QueryEscape(secret))))
	if isPrivateKey(secret) {
		if err := addAssertion(form, p, secret, c.now()); err != nil {
			return err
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
		var token *oauth2.Token
		if token, err = config.Token(context.WithValue(ctx, oauth2.HTTPClient, c.httpClient())); err == nil {
			g.Provider.AuthStyle = style
			g.take(token, c.now())
			return nil
		}
		if _, answered := errors.AsType[*oauth2.RetrieveError](err); !answered {
			break
		}
	}
	return failure(err, &hidden)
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
func failure(err error, hidden *toolhttp.Secrets) error {
	answer, answered := errors.AsType[*oauth2.RetrieveError](err)
	if !answered {
		return &unanswered{hidden.Shown(withoutURL(err).Error()), err}
	}
	said := hidden.Shown(strings.TrimSuffix(cmp.Or(answer.ErrorCode, "status "+answer.Response.Status)+": "+answer.ErrorDescription, ": "))
	// Some providers refuse with a 200, and many have error codes of their own.
	status := answer.Response.StatusCode
	refuses := status == http.StatusBadRequest || status == http.StatusUnauthorized || answer.ErrorCode != "" && (status == http.StatusOK || status == http.StatusForbidden)
	if refuses && !slices.Contains([]string{"temporarily_unavailable", "server_error", "slow_down"}, answer.ErrorCode) {
		return &refusal{said}
	}
	return &unanswered{said: said}
}

func withoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}
