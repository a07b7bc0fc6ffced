package assemble

import (
	"context"

	"github.com/archmax/archmax/internal/runtime/config"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/mcptools"
	"github.com/archmax/archmax/internal/runtime/oauth"
	"github.com/archmax/archmax/internal/runtime/telemetry"
	"github.com/archmax/archmax/internal/runtime/toolhttp"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/spec/connection"
)

// A Local is a Setup for a workspace on this machine. It must be closed.
type Local struct {
	Setup
	// Scripted means that a file of replies stands in for the models.
	Scripted bool
	// ModelKey is the environment's key for the model endpoint.
	ModelKey string

	servers *mcptools.Pool
	// spans is nil unless they are exported from here.
	spans *telemetry.Provider
}

// OpenLocal completes a host and an agent from the environment. The model settings come from
// there, and so do Models.Make, Models.Prices and Tracing if they are nil. The agent gets the
// tools of the MCP connections in its files, and their commands start in dir.
func OpenLocal(env config.Env, dir string, host Host, agent Agent, mounts []workspace.Mount) (*Local, error) {
	settings, err := env.Settings()
	if err != nil {
		return nil, err
	}
	setup, err := New(host, agent, mounts)
	if err != nil {
		return nil, err
	}
	if err := setup.workspace.Protect(agent.Files); err != nil {
		return nil, err
	}
	l := &Local{Setup: setup, ModelKey: settings.APIKey}

	l.Models.Default = settings.Model
	l.Models.Cache = engine.Cache{Enabled: &settings.PromptCache, TTL: settings.PromptCacheTTL}
	if l.Models.Prices == nil {
		l.Models.Prices = settings.Prices
	}
	if l.Models.Make == nil {
		l.useEndpoints(env, settings)
	} else {
		l.Models.Make = withSampling(l.Models.Make, settings)
	}

	credential := func(_ context.Context, c *connection.Connection) (string, error) { return env.Credential(c.Credential) }
	tokens := func(c *connection.Connection) toolhttp.TokenSource { return LocalOAuth(env, dir, c) }
	l.servers = mcptools.NewPool(mcptools.Host{Authored: agent.Files, Dir: dir, Credential: credential, Tokens: tokens})
	l.ToolsFor, l.ToolsRevision = l.servers.ToolsFor, l.servers.Revision

	if l.Tracing == nil {
		if l.spans = telemetry.Open(env); l.spans != nil {
			l.Tracing = l.spans
		}
	}
	return l, nil
}

// LocalOAuth gives the OAuth client of a connection in the workspace at dir. Only a sign-in is kept on disk, since
// other tokens can be had again at any time.
func LocalOAuth(env config.Env, dir string, c *connection.Connection) *oauth.Client {
	client := &oauth.Client{Connection: c, Store: &oauth.Memory{}, HowToSignIn: "run archmax connection login " + c.Slug}
	if c.Credential != "" {
		client.Secret = func(string) (string, error) { return env.Credential(c.Credential) }
	}
	if c.IdentityCredential != "" {
		client.IdentitySecret = func(string) (string, error) { return env.Credential(c.IdentityCredential) }
	}
	if c.OAuth.SignsIn() {
		client.Store = oauth.File{Folder: env.Get("ARCHMAX_OAUTH_DIR"), Workspace: dir, Key: c.TokenKey()}
	}
	return client
}

// Close ends the MCP connections and sends the last spans.
func (l *Local) Close() {
	l.servers.Close()
	if l.spans != nil {
		l.spans.Close()
	}
}
