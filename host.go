package archmax

import (
	"errors"
	"fmt"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/config"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/mcptools"
	"github.com/archmax/archmax/internal/runtime/telemetry"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/spec/connection"
)

// A host is a Config with its environment read: all that an engine needs.
type host struct {
	slug   string
	engine engine.Config
	models *models
	// connections serves the MCP tools of every workflow that the engine loads.
	connections *mcptools.Pool
	// spans is nil unless the host exports them itself.
	spans *telemetry.Provider
}

func newHost(c Config) (*host, error) {
	slug, err := c.slug()
	if err != nil {
		return nil, err
	}
	env, err := c.environment()
	if err != nil {
		return nil, err
	}
	settings, err := env.Settings()
	if err != nil {
		return nil, err
	}
	h := &host{slug: slug, models: newModels(c, settings)}
	if h.engine, err = c.forEngine(settings); err != nil {
		return nil, err
	}
	credential := func(c *connection.Connection) (string, error) { return env.Credential(c.Credential) }
	h.connections = mcptools.NewPool(mcptools.Host{Authored: c.authored(), Dir: c.root(), Credential: credential})
	h.engine.Models, h.engine.ToolsFor = h.models.forEngine, h.connections.ToolsFor
	if c.Tracing == nil {
		if h.spans = telemetry.Open(env); h.spans != nil {
			h.engine.Tracing = h.spans
		}
	}
	return h, nil
}

func (h *host) close() {
	h.connections.Close()
	if h.spans != nil {
		h.spans.Close()
	}
}

func (c Config) forEngine(settings config.Settings) (engine.Config, error) {
	switch ttl := c.PromptCache.TTL; {
	case c.Model != nil && c.ModelFactory != nil:
		return engine.Config{}, errors.New("set Config.Model or Config.ModelFactory, not both")
	case ttl != "" && ttl != "5m" && ttl != "1h":
		return engine.Config{}, fmt.Errorf(`Config.PromptCache.TTL is %q; use "5m" or "1h"`, ttl)
	case min(c.RecursionLimit, c.MaxDepth, c.MaxChildren) < 0 || c.ToolTimeout < 0:
		return engine.Config{}, errors.New("Config.RecursionLimit, MaxDepth, MaxChildren and ToolTimeout must not be negative")
	}
	tree, err := workspace.Open(c.mounts(), c.SkillSources)
	if err == nil {
		err = tree.Protect(c.authored())
	}
	if err != nil {
		return engine.Config{}, err
	}
	made := engine.Config{
		Authored: c.authored(), Workspace: tree, Store: c.store(), SkillSources: c.SkillSources,
		Tools: c.Tools, ToolTimeout: c.ToolTimeout, Rules: c.Rules, SystemPrompt: c.SystemPrompt, Prices: c.Pricing,
		Cache: c.PromptCache, CacheDefault: PromptCache{Enabled: &settings.PromptCache, TTL: settings.PromptCacheTTL},
		HookKinds: c.HookKinds, Images: c.Images, RecursionLimit: c.RecursionLimit, MaxDepth: c.MaxDepth, MaxChildren: c.MaxChildren,
		OnEvent: c.OnEvent, Tracing: c.Tracing, Now: c.Now,
	}
	if made.Prices == nil {
		made.Prices = settings.Prices
	}
	if c.SessionPath != "" {
		if made.SessionPath, err = value.ParsePath(c.SessionPath); err != nil {
			return engine.Config{}, fmt.Errorf("Config.SessionPath: %w", err)
		}
	}
	return made, nil
}
