// Package openai talks to OpenAI-compatible endpoints. They disagree in detail,
// so it sends little, accepts much, and learns from what a server refuses.
package openai

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/outgoing"
	"github.com/archmax/archmax/internal/runtime/model/toolschema"
	"github.com/archmax/archmax/internal/runtime/model/transport"
)

// A Client serves the models of one endpoint. It is safe for concurrent use.
type Client struct {
	transport *transport.Client
	header    http.Header
	stream    bool
	// api is empty if the model and the server's refusals decide.
	api           transport.API
	host          string
	known         host
	address       string // the base URL without credentials or query
	chatURL       string
	responsesURL  string
	embeddingsURL string
	prompts       *outgoing.PromptMemo
}

// New checks the endpoint without contacting it. The base URL is the part of the address before
// /chat/completions or /responses, and may include either. Its query, such as Azure's api-version, is kept.
func New(endpoint transport.Endpoint) (*Client, error) {
	shared, err := transport.New(endpoint)
	if err != nil {
		return nil, err
	}
	base, api := shared.BaseURL, endpoint.API
	base.Path = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), "/chat/completions")
	if path, found := strings.CutSuffix(base.Path, "/responses"); found {
		base.Path, api = path, cmp.Or(api, transport.Responses)
	}
	// Azure's older addresses name the deployment for every API but Responses.
	responsesBase := base
	if prefix, _, found := strings.Cut(base.Path, "/openai/deployments/"); found {
		responsesBase.Path = prefix + "/openai"
	}
	return &Client{
		transport:     shared,
		header:        shared.KeyHeader("Authorization"),
		stream:        !endpoint.NoStreaming,
		api:           api,
		host:          base.Host,
		known:         hostOf(base.Hostname()),
		address:       base.Scheme + "://" + base.Host + base.Path,
		chatURL:       base.JoinPath("chat/completions").String(),
		responsesURL:  responsesBase.JoinPath("responses").String(),
		embeddingsURL: base.JoinPath("embeddings").String(),
		prompts:       outgoing.NewPromptMemo(),
	}, nil
}

// Model returns the endpoint's model of that id, which is cheap.
func (c *Client) Model(id string, options transport.Options) model.Model {
	m := &remote{client: c, id: id, options: options, origin: outgoing.ShortHash(c.address + " " + id), known: c.known.quirksOf(id)}
	if c.api == transport.Responses {
		m.known |= responsesOnly
	}
	if model.NeedsCacheMarkers(id) {
		m.dialect = toolschema.PlainNames
	}
	return m
}

type remote struct {
	client  *Client
	id      string
	options transport.Options
	origin  string // stands for the endpoint and the model, also in stored sessions
	// known are the quirks that need no learning.
	known   quirks
	dialect toolschema.Dialect
}

func (m *remote) Info() model.Info {
	window := m.options.ContextWindow
	if m.options.MaxTokens < window {
		window -= m.options.MaxTokens
	}
	return model.Info{ID: m.id, InputWindow: window, Provider: m.client.known.provider}
}
