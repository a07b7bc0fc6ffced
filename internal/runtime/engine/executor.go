package engine

import (
	"cmp"
	"context"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// An Executor runs the sessions of one workflow. It holds what they share: the policy, the tools and the prompt.
type Executor struct {
	Workflow *workflow.Workflow

	engine *Engine
	policy *policy.Policy
	tools  *toolbox
	// toolsRevision is what Config.ToolsRevision said before the tools were listed.
	toolsRevision           int64
	rootPrompt, childPrompt func() staticPrompt
	// scripts is keyed by the path in the workflow's folder.
	scripts map[string]func() (string, error)
	// owners maps a variable to the one state that may write it.
	owners map[string]string
	facts  map[string]*declaredFact
	// cacheTTL is empty when prompt caching is off.
	cacheTTL      string
	snapshotSaved *atomic.Bool
	// rootOffers keeps the tool lists of any root session.
	rootOffers *sync.Map
}

// LoadWorkflow reads a workflow, or fails with a *LoadError.
func LoadWorkflow(authored fs.FS, slug string) (*workflow.Workflow, error) {
	w, findings := workflow.Load(authored, slug)
	if w == nil {
		errs := slices.DeleteFunc(findings, func(d diag.Diagnostic) bool { return d.Severity != diag.Error })
		return nil, &LoadError{Workflow: slug, Diagnostics: errs}
	}
	return w, nil
}

func (e *Engine) newExecutor(ctx context.Context, slug string) (*Executor, error) {
	w, err := e.workflow(slug)
	if err != nil {
		return nil, err
	}
	revision := e.toolsRevision(ctx, w)
	host, err := e.hostTools(ctx, w)
	if err != nil {
		return nil, err
	}
	x := &Executor{
		Workflow: w, engine: e, policy: policy.New(w, e.policyHost()), cacheTTL: e.cacheTTL(w.Settings),
		tools: newToolbox(e.delegateTools(w), host), scripts: readScripts(e.config.Authored, w), owners: map[string]string{},
		snapshotSaved: new(atomic.Bool), rootOffers: new(sync.Map), facts: declareFacts(w), toolsRevision: revision,
	}
	for _, state := range w.States {
		for _, name := range state.Locks {
			x.owners[name] = state.Slug
		}
	}
	x.rootPrompt, x.childPrompt, err = x.readStaticPrompts()
	return x, err
}

func (e *Engine) toolsRevision(ctx context.Context, w *workflow.Workflow) int64 {
	if e.config.ToolsFor == nil || e.config.ToolsRevision == nil {
		return 0
	}
	return e.config.ToolsRevision(ctx, w)
}

// Current gives the executor with the tools that the host has now. If those cannot be had, it gives x.
func (x *Executor) Current(ctx context.Context) *Executor {
	if current, err := x.engine.Load(ctx, x.Workflow.Slug); err == nil {
		return current
	}
	return x
}

func (e *Engine) hostTools(ctx context.Context, w *workflow.Workflow) ([]Tool, error) {
	tools := slices.Clone(e.config.Tools)
	if e.config.ToolsFor != nil {
		more, err := e.config.ToolsFor(ctx, w)
		if err != nil {
			return nil, err
		}
		tools = append(tools, more...)
	}
	return withStandIns(tools, e.config.Mocks), checkHostTools(tools)
}

func (e *Engine) policyHost() policy.Host {
	c := e.config
	return policy.Host{Mounts: c.Workspace.Mounts(), Skills: c.Workspace.Skills(), SkillSources: c.SkillSources, AlwaysOn: AlwaysOn(c.Tools), Rules: c.Rules}
}

// AlwaysOn names the tools that need no grant.
func AlwaysOn(tools []Tool) (names []string) {
	for _, tool := range tools {
		if tool.AlwaysOn {
			names = append(names, tool.Name)
		}
	}
	return names
}

func (e *Engine) cacheTTL(settings workflow.Settings) string {
	if !*cmp.Or(e.config.Cache.Enabled, settings.PromptCache, e.config.CacheDefault.Enabled, new(true)) {
		return ""
	}
	if cmp.Or(e.config.Cache.TTL, settings.PromptCacheTTL, e.config.CacheDefault.TTL) == "1h" {
		return "1h"
	}
	return "5m"
}

// modelID is empty where the host's default model runs the state.
func (x *Executor) modelID(state *workflow.State) string {
	return cmp.Or(state.Model, x.Workflow.Settings.Model)
}

func (x *Executor) recursionLimit() int {
	return cmp.Or(x.engine.config.RecursionLimit, max(defaultRecursionLimit, 2*x.Workflow.MaxModelCalls))
}
