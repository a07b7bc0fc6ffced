// Package anthropic talks to Claude through the Messages API: at Anthropic, on
// Amazon Bedrock, on Google's Vertex AI, or at a gateway that has the same API.
package anthropic

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strings"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/outgoing"
	"github.com/archmax/archmax/internal/runtime/model/transport"
)

// A Client serves the models of one endpoint. It is safe for concurrent use.
type Client struct {
	transport *transport.Client
	stream    bool
	// base is the address before /v1/messages or, on Vertex, before /models.
	base     url.URL
	provider string
	// authorize is nil if the key goes into a header as it is.
	authorize authorizer
	prompts   *outgoing.PromptMemo
}

// An authorizer adds the headers that prove who sends a request. It returns the secrets that an error must not repeat.
type authorizer func(context.Context, *transport.Request) (secrets []string, err error)

// The providers, as OpenTelemetry spells them.
const (
	direct  = "anthropic"
	bedrock = "aws.bedrock"
	vertex  = "gcp.vertex_ai"
)

// Serves reports whether an address is one of the Messages API.
func Serves(baseURL string) bool {
	base, err := url.Parse(strings.TrimSpace(baseURL))
	if err != nil {
		return false
	}
	host, path := strings.ToLower(base.Hostname()), strings.TrimRight(base.Path, "/")
	switch {
	case host == "api.anthropic.com", strings.Contains(path, vertexPublisher):
		return true
	case strings.HasSuffix(path, "/anthropic/v1"): // some gateways have /chat/completions there too
		return bedrockScope(host) != nil || strings.HasSuffix(host, ".services.ai.azure.com")
	}
	return strings.HasSuffix(path, "/anthropic") || strings.HasSuffix(path, "/v1/messages")
}

// New checks the endpoint without contacting it. The base URL may end in /v1 or in /v1/messages, or in neither.
func New(endpoint transport.Endpoint) (*Client, error) {
	key := strings.TrimSpace(strings.TrimPrefix(endpoint.Key, "\uFEFF"))
	isAccount, isKeyPair := strings.HasPrefix(key, "{"), isAWSKeyPair(key)
	if endpoint.Key = key; isAccount || isKeyPair {
		endpoint.Key = "" // neither is ever sent
	}
	shared, err := transport.New(endpoint)
	if err != nil {
		return nil, err
	}
	c := &Client{transport: shared, stream: !endpoint.NoStreaming, base: shared.BaseURL, provider: direct, prompts: outgoing.NewPromptMemo()}
	host := strings.ToLower(c.base.Hostname())
	c.base.Path = strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(c.base.Path, "/"), "/messages"), "/v1")
	scope := bedrockScope(host)
	switch {
	case scope != nil:
		c.provider, c.base.Path = bedrock, cmp.Or(c.base.Path, "/anthropic")
	case isVertexHost(host) || strings.Contains(c.base.Path, vertexPublisher):
		c.provider = vertex
		if c.base.Path, err = vertexPath(c.base.Path); err != nil {
			return nil, err
		}
	}
	switch {
	case isKeyPair && scope == nil:
		err = errors.New("the key is an AWS access key, which needs a base URL like https://bedrock-runtime.us-east-1.amazonaws.com/anthropic")
	case isKeyPair:
		c.authorize, err = awsSigner(key, *scope)
	case isAccount && c.provider != vertex:
		err = errors.New("the key is a JSON file, which needs a base URL like " + vertexExample)
	case isAccount:
		c.authorize, err = serviceAccount(key, shared.HTTP)
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

// Model returns the endpoint's model of that id, which is cheap.
func (c *Client) Model(id string, options transport.Options) model.Model {
	m := &remote{client: c, id: id, generation: generationOf(id), options: options, origin: outgoing.ShortHash(c.base.Host + c.base.Path + " messages " + id)}
	m.options.MaxTokens = cmp.Or(options.MaxTokens, m.generation.maxTokens()) // the API demands a limit
	return m
}

type remote struct {
	client     *Client
	id         string
	generation generation
	options    transport.Options
	origin     string // stands for the endpoint and the model, also in stored sessions
}

func (m *remote) Info() model.Info {
	window := cmp.Or(m.options.ContextWindow, m.generation.window())
	return model.Info{ID: m.id, Provider: m.client.provider, InputWindow: max(window-m.options.MaxTokens, window/2)}
}

// request gives a body its address and its headers.
func (m *remote) request(b *body) transport.Request {
	c := m.client
	request := transport.Request{Body: b.Reader, Size: b.Size()}
	if c.provider == vertex {
		request.URL, request.Header = vertexURL(c.base, m.id, c.stream), c.transport.KeyHeader("Authorization")
	} else {
		request.URL, request.Header = c.base.JoinPath("v1/messages").String(), c.transport.KeyHeader("X-Api-Key")
		request.Header.Set("Anthropic-Version", apiVersion)
	}
	if b.narrowed {
		request.Header.Set("Anthropic-Beta", toolChangesBeta)
	}
	return request
}

// apiVersion is not the newest one, which Bedrock serves for some models only.
const apiVersion = "2023-06-01"
