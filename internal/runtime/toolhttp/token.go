package toolhttp

import (
	"context"
	"errors"
	"net/http"
)

// A TokenSource gives the access tokens of one connection. It is asked for every request.
type TokenSource interface {
	Token(ctx context.Context) (string, error)
	// Rejected hears of a 401 or a 403 to a request with a token. It gives another token to try, or "" to let the answer stand.
	Rejected(ctx context.Context, token string, answer *http.Response) (string, error)
}

// A noToken is the failure of a TokenSource.
type noToken struct{ error }

func (e noToken) Unwrap() error { return e.error }

// LacksToken reports a request that failed for want of a token. It was not sent, or the service turned it away.
func LacksToken(err error) bool {
	_, lacks := errors.AsType[noToken](err)
	return lacks
}

func (a Authorizer) token(ctx context.Context) (string, error) {
	return a.noted(a.Tokens.Token(ctx))
}

func (a Authorizer) noted(token string, err error) (string, error) {
	if err != nil {
		return "", noToken{err}
	}
	if token != "" {
		a.Secrets.addToken(token)
	}
	return token, nil
}

// retryWithNewToken sends a request once more if its token was rejected and there is another.
func (a Authorizer) retryWithNewToken(request *http.Request, rejected string, answer *http.Response) (*http.Response, error) {
	if answer.StatusCode != http.StatusUnauthorized && answer.StatusCode != http.StatusForbidden {
		return answer, nil
	}
	token, err := a.noted(a.Tokens.Rejected(request.Context(), rejected, answer))
	if err == nil && (token == "" || request.ContentLength != 0 && request.GetBody == nil) {
		return answer, nil
	}
	answer.Body.Close()
	if err != nil {
		return nil, err
	}
	again := request.Clone(request.Context())
	if request.GetBody != nil {
		if again.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
	return a.send(again, token)
}
