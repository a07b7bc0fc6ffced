// Package openai talks to OpenAI-compatible endpoints. They disagree in detail,
// so it sends little, accepts much, and learns from what a server refuses.
package openai

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/archmax/archmax/internal/runtime/model"
)

// An Endpoint says where requests go.
type Endpoint struct {
	// BaseURL is the part of the address before /chat/completions.
	BaseURL string
	// Key is sent as a bearer token, unless it is empty.
	Key string
	// NoStreaming asks for each answer in one piece.
	NoStreaming bool
	// HTTPClient defaults to one that all endpoints share.
	HTTPClient *http.Client
	// Meter, if set, is asked before each attempt. Its error is the call's.
	Meter func(ctx context.Context, modelID string, requestBytes int64) (Settle, error)
}

// A Settle hears how an attempt ended.
type Settle func(Consumed)

// Consumed is what is known of an attempt's cost.
type Consumed struct {
	// Billable is false if the endpoint failed before its model had produced anything.
	Billable bool
	// Usage is nil unless the endpoint reported it.
	Usage *model.Usage
	// BrokeOff is set if the answer did not come to its end. OutputBytes is then how much of it had come.
	BrokeOff    bool
	OutputBytes int64
}

// Sampling holds what is sent only when it is set. MaxTokens 0 is not set.
type Sampling struct {
	Temperature *float64
	MaxTokens   int
}

// A Client serves the models of one endpoint. It is safe for concurrent use.
type Client struct {
	http         *http.Client
	key          string
	stream       bool
	host         string
	address      string // the base URL without credentials or query
	chatURL      string
	responsesURL string
	secrets      []string
	meter        func(context.Context, string, int64) (Settle, error)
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
	base.Path = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), "/chat/completions")
	password, _ := base.User.Password()
	client := &Client{
		http:         endpoint.HTTPClient,
		meter:        endpoint.Meter,
		key:          key,
		stream:       !endpoint.NoStreaming,
		host:         base.Host,
		address:      base.Scheme + "://" + base.Host + base.Path,
		chatURL:      base.JoinPath("chat/completions").String(),
		responsesURL: base.JoinPath("responses").String(),
		secrets:      []string{key, password, base.RawQuery},
	}
	if client.http == nil {
		client.http = sharedHTTPClient()
	}
	return client, nil
}

var sharedHTTPClient = sync.OnceValue(func() *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
			ForceAttemptHTTP2:   true,
			TLSHandshakeTimeout: 10 * time.Second,
			IdleConnTimeout:     90 * time.Second,
			MaxIdleConnsPerHost: 1024, // one for each running session
			// Without pings, every retry would reuse a connection that died silently.
			HTTP2: &http.HTTP2Config{SendPingTimeout: time.Minute},
		},
		// Following would turn the POST into a GET, or take the conversation to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
})

// Model returns the endpoint's model of that id, which is cheap.
func (c *Client) Model(id string, sampling Sampling) model.Model {
	return &remote{client: c, id: id, sampling: sampling, origin: shortHash(c.address + " " + id)}
}

type remote struct {
	client   *Client
	id       string
	sampling Sampling
	origin   string // stands for the endpoint and the model, also in stored sessions
	system   atomic.Pointer[encodedSystem]
}

func (m *remote) Info() model.Info { return model.Info{ID: m.id} }

// service names the model in an outage. One model of an endpoint can be down while the others work.
func (m *remote) service() string { return "model " + m.id + " at " + m.client.host }

// shown makes a server's words fit for an error message: one short line,
// without the secrets that it may have echoed.
func (c *Client) shown(text string) string {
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
