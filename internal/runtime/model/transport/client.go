// Package transport is what every model provider shares: retries and outages
// (retry.go), the spend meter (meter.go), the sorting of errors (failure.go), HTTP
// (http.go) and server-sent events (events.go).
//
// A provider encodes a request, decodes the answer, and hands both to [Client.Do]
// as a [Call]. One that is built on an SDK turns off the SDK's own retries, gives
// it [Client.HTTP], and passes a refused response to [Refusal].
package transport

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strings"
)

// An Endpoint says where requests go.
type Endpoint struct {
	BaseURL string
	// Key is empty if the endpoint needs none.
	Key string
	// KeyHeader names the header that carries the key. If it is empty, the API's usual one does.
	KeyHeader string
	// API is empty if it is left to the address, and to what the server says.
	API API
	// NoStreaming asks for each answer in one piece.
	NoStreaming bool
	// Transport defaults to one that all endpoints share.
	Transport http.RoundTripper
}

// An API is a form of request.
type API string

// The APIs.
const (
	Chat      API = "chat"      // OpenAI's Chat Completions
	Responses API = "responses" // OpenAI's Responses
	Messages  API = "messages"  // Anthropic's Messages
)

// Options apply to every call of one model. Zero values are not set, and are not sent.
type Options struct {
	Temperature *float64
	MaxTokens   int
	// MaxTokensSetting is where a user sets MaxTokens, for messages that advise raising it.
	MaxTokensSetting string
	// ContextWindow is the most tokens that the model takes, its answer included.
	ContextWindow   int
	ReasoningEffort string
	Meter           Meter
}

// RaiseOutputLimit is the advice for an answer that reached MaxTokens.
func (o Options) RaiseOutputLimit() string {
	return "raise " + cmp.Or(o.MaxTokensSetting, "the output limit")
}

// A Client makes the calls to one endpoint. It is safe for concurrent use.
type Client struct {
	BaseURL url.URL
	Key     string
	// HTTP follows no redirects.
	HTTP *http.Client

	keyHeader string
	secrets   []string
}

// New checks the endpoint without contacting it. Its errors repeat neither the
// key nor the URL, which may hold credentials.
func New(endpoint Endpoint) (*Client, error) {
	base, err := url.Parse(strings.TrimSpace(endpoint.BaseURL))
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Hostname() == "" {
		return nil, errors.New("the model endpoint's base URL is malformed: write it like https://openrouter.ai/api/v1 or http://localhost:11434/v1")
	}
	key := strings.TrimSpace(endpoint.Key)
	if strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return nil, errors.New("the model endpoint's key holds a line break, a curly quote or another character that cannot go in a header: copy the key again")
	}
	keyHeader := strings.TrimSpace(endpoint.KeyHeader)
	if strings.Trim(strings.ToLower(keyHeader), "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
		return nil, errors.New("the header for the model endpoint's key must be a name alone, such as api-key")
	}
	roundTripper := endpoint.Transport
	if roundTripper == nil {
		roundTripper = sharedTransport()
	}
	password, _ := base.User.Password()
	return &Client{
		BaseURL: *base, Key: key, HTTP: &http.Client{Transport: roundTripper, CheckRedirect: refuseRedirect},
		keyHeader: keyHeader, secrets: []string{key, password, base.RawQuery},
	}, nil
}

// KeyHeader carries the key under the name that the endpoint states, or else under the API's usual one.
// In Authorization the key is a bearer token. Without a key, the header is empty.
func (c *Client) KeyHeader(usual string) http.Header {
	header := http.Header{}
	switch name := cmp.Or(c.keyHeader, usual); {
	case c.Key == "":
	case strings.EqualFold(name, "Authorization"):
		header.Set(name, "Bearer "+c.Key)
	default:
		header.Set(name, c.Key)
	}
	return header
}

// redact makes a server's words fit for an error message: one short line,
// without the secrets that it may have echoed.
func (c *Client) redact(text string) string {
	const shortestSecret, longest = 4, 800
	for _, secret := range c.secrets {
		if len(secret) >= shortestSecret {
			text = strings.ReplaceAll(text, secret, "[hidden]")
		}
	}
	if len(text) > longest {
		text = text[:longest] + "…"
	}
	return strings.Join(strings.Fields(strings.ToValidUTF8(text, "")), " ")
}
