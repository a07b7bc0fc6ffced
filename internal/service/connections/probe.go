package connections

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/runtime/mcptools"
	"github.com/archmax/archmax/internal/runtime/model/scripted"
	"github.com/archmax/archmax/internal/runtime/resttools"
	"github.com/archmax/archmax/internal/runtime/toolhttp"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/gate"
	"github.com/archmax/archmax/internal/service/resources"
	"github.com/archmax/archmax/internal/spec/connection"
	"github.com/archmax/archmax/internal/spec/openapi"
)

const probeTimeout = 15 * time.Second

var errSlow = errors.New("the service did not answer within 15 seconds")

// A ConnectionTest is what came of calling a connection.
type ConnectionTest struct {
	OK      bool     `json:"ok"`
	Message string   `json:"message"`
	Tools   []string `json:"tools,omitempty" doc:"The full names of its tools, if they are known."`
	Models  []string `json:"models,omitempty" doc:"The ids of the models that the endpoint lists."`
}

// A probe is a request that changes nothing. It says in a sentence what it has found.
type probe func(context.Context, *ConnectionTest) (string, error)

// Test calls one of the draft's connections with its credential, in a way that changes nothing and costs no tokens.
func (s *Service) Test(ctx context.Context, ref *content.EnvironmentRef, slug string) (result ConnectionTest, err error) {
	call, err := content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (probe, error) { return s.probeOf(env, slug) })
	if err != nil {
		return result, err
	}
	timed, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	result.Message, err = call(timed, &result)
	if err != nil && timed.Err() != nil {
		err = errSlow
	}
	if result.OK = err == nil; !result.OK {
		result.Message = problem.Sentence(err)
	}
	return result, nil
}

func failing(err error) probe {
	return func(context.Context, *ConnectionTest) (string, error) { return "", err }
}

// A drafted connection is one of the draft, with what it may use.
type drafted struct {
	content.Connection
	draft     versions.Snapshot
	resources resources.Resources
	restraint gate.Restraint
}

func (s *Service) inDraft(env *content.EnvironmentTx, slug string) (d drafted, err error) {
	if d.draft, err = env.Draft.Snapshot(); err != nil {
		return d, err
	}
	if d.resources, err = resources.For(env, d.draft); err != nil {
		return d, err
	}
	var found bool
	if d.Connection, found = d.resources.Connections[slug]; !found {
		return d, problem.NotFound("connection", slug)
	}
	d.restraint, err = s.Gate.RestraintOn(env, d.resources, d.draft, git.Hash{}, nil)
	return d, err
}

// probeOf reads all that the probe needs, so that no transaction stays open during the call.
func (s *Service) probeOf(env *content.EnvironmentTx, slug string) (probe, error) {
	d, err := s.inDraft(env, slug)
	if err != nil {
		return nil, err
	}
	c, draft, res, restraint := d.Connection, d.draft, d.resources, d.restraint
	why := restraint.Redirected[slug]
	if c.Kind == connection.OpenAPI { // its document chooses what is called
		why = cmp.Or(why, restraint.Everything, restraint.Connections[slug])
	}
	if why != "" {
		return failing(errors.New("the connection was not called, because " + why)), nil
	}
	source := func(context.Context, *connection.Connection) (string, error) {
		return c.Secret(s.Vault, res.Credentials)
	}
	var tokens toolhttp.TokenSource
	if c.OAuth != nil {
		tokens = s.Content.OAuthClient(c, res.TokenHolder(slug, env.ID), res.Credentials)
	}
	switch c.Kind {
	case connection.OpenAPI:
		document, err := c.LoadDocument(draft.Repo)
		if err != nil {
			return failing(err), nil
		}
		return s.apiProbe(&c.Connection, document, source, tokens), nil
	case connection.MCP:
		return s.mcpProbe(&c.Connection, source, tokens), nil
	case connection.LLM:
		file, isScript := scripted.File(c.Address())
		if !isScript {
			return s.modelProbe(&c.Connection, func() (string, error) { return c.Secret(s.Vault, res.Credentials) }), nil
		}
		_, err := scripted.Load(draft.FS(), file)
		return func(context.Context, *ConnectionTest) (string, error) {
			return "The scripted model's replies can be read.", err
		}, nil
	}
	return nil, problem.Invalid("connection.untestable", "Only connections of the kinds llm, mcp and openapi can be tested.")
}

func (s *Service) apiProbe(c *connection.Connection, document *openapi.Document, source toolhttp.CredentialSource, tokens toolhttp.TokenSource) probe {
	return func(ctx context.Context, result *ConnectionTest) (string, error) {
		for _, name := range document.Names() {
			result.Tools = append(result.Tools, c.ToolName(name))
		}
		api := resttools.API{Connection: c, Source: source, Tokens: tokens, Transport: s.Outbound}
		return api.Probe(ctx, document)
	}
}

func (s *Service) mcpProbe(c *connection.Connection, source toolhttp.CredentialSource, tokens toolhttp.TokenSource) probe {
	return func(ctx context.Context, result *ConnectionTest) (_ string, err error) {
		pool := mcptools.NewPool(mcptools.Host{
			Connections: []*connection.Connection{c}, Transport: s.Outbound, Credential: source,
			Tokens: func(*connection.Connection) toolhttp.TokenSource { return tokens },
		})
		defer pool.Close()
		result.Tools, err = pool.ToolNames(ctx)
		return "The server answered, and listed its tools.", err
	}
}
