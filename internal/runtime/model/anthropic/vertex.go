package anthropic

import (
	"cmp"
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/jwt"

	"github.com/archmax/archmax/internal/runtime/model/transport"
)

const (
	vertexPublisher = "/publishers/anthropic"
	vertexExample   = "https://aiplatform.googleapis.com/v1/projects/<project>/locations/global" + vertexPublisher
	vertexVersion   = "vertex-2023-10-16"
)

func isVertexHost(host string) bool {
	return strings.HasSuffix(host, ".googleapis.com") && strings.Contains(host, "aiplatform.")
}

// vertexPath ends a path after the publisher, since users also paste the whole address of one model.
func vertexPath(path string) (string, error) {
	location, _, _ := strings.Cut(path, vertexPublisher)
	if !strings.Contains(location, "/projects/") || !strings.Contains(location, "/locations/") {
		return "", errors.New("the base URL names no project and location: write it like " + vertexExample)
	}
	return location + vertexPublisher, nil
}

func vertexURL(base url.URL, id string, stream bool) string {
	method := ":rawPredict"
	if stream {
		method = ":streamRawPredict"
	}
	return base.JoinPath("models", url.PathEscape(id)+method).String()
}

// serviceAccount trades a service account's key file for access tokens, and keeps each until it is about to expire.
func serviceAccount(file string, client *http.Client) (authorizer, error) {
	var account struct {
		Type     string `json:"type"`
		Email    string `json:"client_email"`
		KeyID    string `json:"private_key_id"`
		Key      string `json:"private_key"`
		TokenURL string `json:"token_uri"`
	}
	// Google's other kinds of file name programs to run and addresses to ask, which a key must not do.
	if json.Unmarshal([]byte(file), &account) != nil || account.Type != "service_account" || account.Email == "" {
		return nil, errors.New(`the key is not a service account's whole JSON file, which has "type": "service_account"`)
	}
	if block, _ := pem.Decode([]byte(account.Key)); block == nil {
		return nil, errors.New("the service account's private_key is damaged: copy the JSON file again")
	}
	config := &jwt.Config{
		Email: account.Email, PrivateKey: []byte(account.Key), PrivateKeyID: account.KeyID,
		TokenURL: cmp.Or(account.TokenURL, "https://oauth2.googleapis.com/token"),
		Scopes:   []string{"https://www.googleapis.com/auth/cloud-platform"},
	}
	// Whoever holds the token may renew it. Unlike a mutex, a channel lets a cancelled call stop waiting.
	held := make(chan *oauth2.Token, 1)
	held <- nil
	return func(ctx context.Context, request *transport.Request) (_ []string, err error) {
		var token *oauth2.Token
		select {
		case token = <-held:
			defer func() { held <- token }()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if !token.Valid() {
			if token, err = fetchToken(ctx, config, *client); err != nil {
				return nil, err
			}
		}
		request.Header.Set("Authorization", "Bearer "+token.AccessToken)
		return []string{token.AccessToken}, nil
	}, nil
}

func fetchToken(ctx context.Context, config *jwt.Config, client http.Client) (*oauth2.Token, error) {
	client.Transport = boundTransport{ctx, client.Transport}
	token, err := config.TokenSource(context.WithValue(ctx, oauth2.HTTPClient, &client)).Token()
	refused, isRefusal := errors.AsType[*oauth2.RetrieveError](err)
	if !isRefusal {
		return token, err
	}
	status := refused.Response.StatusCode
	if status == http.StatusBadRequest { // OAuth's status for a key that is no longer valid
		status = http.StatusUnauthorized
	}
	failed := transport.ParseFailure(status, refused.Body)
	failed.Message = "Google gave no access token for the service account: " + failed.Message
	return nil, failed
}

// A boundTransport gives requests a context, which the jwt package does not.
type boundTransport struct {
	ctx  context.Context
	next http.RoundTripper
}

func (t boundTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	return t.next.RoundTrip(request.WithContext(t.ctx))
}
