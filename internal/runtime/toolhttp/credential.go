package toolhttp

import (
	"context"
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"

	"github.com/archmax/archmax/internal/spec/connection"
)

// A CredentialSource gives a connection's secret, or says how to supply it. It is asked for every request.
type CredentialSource func(context.Context, *connection.Connection) (string, error)

// An Authorizer is the transport that puts a connection's credential into its requests. Nothing else does.
type Authorizer struct {
	Connection *connection.Connection
	Source     CredentialSource
	// Tokens takes the place of Source for a connection that has oauth.
	Tokens    TokenSource
	Placement connection.Placement
	// Secrets learns every secret that is sent.
	Secrets *Secrets
	Via     http.RoundTripper
}

// Secret gives what the next request would carry. It is empty if the connection has no credential.
func (a Authorizer) Secret(ctx context.Context) (string, error) {
	if a.Tokens != nil {
		return a.token(ctx)
	}
	if a.Connection.Credential == "" {
		return "", nil
	}
	secret, err := a.Source(ctx, a.Connection)
	a.Secrets.Add(secret)
	return secret, err
}

// RoundTrip implements http.RoundTripper.
func (a Authorizer) RoundTrip(request *http.Request) (*http.Response, error) {
	secret, err := a.Secret(request.Context())
	if err != nil {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, err
	}
	response, err := a.send(request, secret)
	if err == nil && a.Tokens != nil && a.Placement.As != connection.AsNothing {
		return a.retryWithNewToken(request, secret, response)
	}
	return response, err
}

func (a Authorizer) send(request *http.Request, secret string) (*http.Response, error) {
	if secret != "" {
		request = request.Clone(request.Context())
		a.place(request, secret)
	}
	return a.Via.RoundTrip(request)
}

func (a Authorizer) place(request *http.Request, secret string) {
	switch name := a.Placement.Name; a.Placement.As {
	case connection.AsBearer:
		request.Header.Set("Authorization", "Bearer "+strings.TrimPrefix(secret, "Bearer "))
	case connection.AsBasic:
		encoded, isEncoded := strings.CutPrefix(secret, "Basic ")
		if !isEncoded {
			user, password, _ := strings.Cut(secret, ":") // a key alone is a user without a password
			encoded = base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
			a.Secrets.Add(encoded, password)
			if len(password) < shortestSecret { // as in "key:" or "key:X", where the user is the secret
				a.Secrets.Add(user)
			}
		}
		request.Header.Set("Authorization", "Basic "+encoded)
	case connection.AsHeader:
		request.Header.Set(name, secret)
	case connection.AsCookie:
		request.AddCookie(&http.Cookie{Name: name, Value: secret})
	case connection.AsQuery:
		if pair := url.QueryEscape(name) + "=" + url.QueryEscape(secret); request.URL.Query().Get(name) != secret {
			request.URL.RawQuery = strings.TrimPrefix(request.URL.RawQuery+"&"+pair, "&")
		}
	case connection.AsNothing:
	}
}
