package archmax

import (
	"errors"
	"fmt"

	"github.com/archmax/archmax/internal/assemble"
	"github.com/archmax/archmax/internal/base/value"
)

// open reads the environment, and gives the workflow's slug with all that its engine needs.
func (c Config) open() (slug string, local *assemble.Local, err error) {
	if slug, err = c.slug(); err != nil {
		return "", nil, err
	}
	env, err := c.environment()
	if err != nil {
		return "", nil, err
	}
	if err := c.check(); err != nil {
		return "", nil, err
	}
	if env, err = c.withModelOptions(env); err != nil {
		return "", nil, err
	}
	host := assemble.Host{Store: c.store(), Models: c.models(), OnEvent: c.OnEvent, Now: c.Now, Tracing: c.Tracing}
	agent := assemble.Agent{
		Files: c.authored(), SkillSources: c.SkillSources, Tools: c.Tools, Rules: c.Rules, HookKinds: c.HookKinds,
		SystemPrompt: c.SystemPrompt, Cache: c.PromptCache, Images: c.Images,
		RecursionLimit: c.RecursionLimit, MaxDepth: c.MaxDepth, MaxChildren: c.MaxChildren, ToolTimeout: c.ToolTimeout,
	}
	if c.SessionPath != "" {
		if agent.SessionPath, err = value.ParsePath(c.SessionPath); err != nil {
			return "", nil, fmt.Errorf("Config.SessionPath: %w", err)
		}
	}
	local, err = assemble.OpenLocal(env, c.root(), host, agent, c.mounts())
	return slug, local, err
}

func (c Config) check() error {
	switch ttl := c.PromptCache.TTL; {
	case c.Model != nil && c.ModelFactory != nil:
		return errors.New("set Config.Model or Config.ModelFactory, not both")
	case ttl != "" && ttl != "5m" && ttl != "1h":
		return fmt.Errorf(`Config.PromptCache.TTL is %q; use "5m" or "1h"`, ttl)
	case min(c.RecursionLimit, c.MaxDepth, c.MaxChildren) < 0 || c.ToolTimeout < 0:
		return errors.New("Config.RecursionLimit, MaxDepth, MaxChildren and ToolTimeout must not be negative")
	}
	return nil
}
