// Package openai talks to OpenAI-compatible endpoints. They disagree in detail,
// so it sends little, accepts much, and learns from what a server refuses.
package openai

import (
	"net/http"
	"strings"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/outgoing"
	"github.com/archmax/archmax/internal/runtime/model/transport"
)

// A Client serves the models of one endpoint. It is safe for concurrent use.
type Client struct {
	transport     *transport.Client
	header        http.Header
	stream        bool
	host          string
	address       string // the base URL without credentials or query
	chatURL       string
	responsesURL  string
	embeddingsURL string
	prompts       *outgoing.PromptMemo
}

// New checks the endpoint without contacting it. The base URL is the part of the
// address before /chat/completions, and the key is sent as a bearer token.
func New(endpoint transport.Endpoint) (*Client, error) {
	shared, err := transport.New(endpoint)
	if err != nil {
		return nil, err
	}
	base := shared.BaseURL
	base.Path = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), "/chat/completions")
	client := &Client{
		transport:     shared,
		stream:        !endpoint.NoStreaming,
		host:          base.Host,
		address:       base.Scheme + "://" + base.Host + base.Path,
		chatURL:       base.JoinPath("chat/completions").String(),
		responsesURL:  base.JoinPath("responses").String(),
		embeddingsURL: base.JoinPath("embeddings").String(),
		prompts:       outgoing.NewPromptMemo(),
	}
	if shared.Key != "" {
		client.header = http.Header{"Authorization": {"Bearer " + shared.Key}}
	}
	return client, nil
}

// Model returns the endpoint's model of that id, which is cheap.
func (c *Client) Model(id string, options transport.Options) model.Model {
	return &remote{client: c, id: id, options: options, origin: outgoing.ShortHash(c.address + " " + id)}
}

type remote struct {
	client  *Client
	id      string
	options transport.Options
	origin  string // stands for the endpoint and the model, also in stored sessions
}

func (m *remote) Info() model.Info { return model.Info{ID: m.id} }
