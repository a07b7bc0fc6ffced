// Package assemble is the only place that configures an engine.
//
// A [Setup] joins a [Host], which says where sessions run, with an [Agent], which
// says what runs. The library and the command line get theirs from [OpenLocal], and
// the server from [New] and a [Router]. Test cases, rehearsals and replays
// change a copy of one. The design agent keeps the Host and brings another Agent.
package assemble

import (
	"context"
	"io/fs"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A Host has what does not depend on the agent. Store and Models are needed to run a session.
type Host struct {
	Store  session.Store
	Models Models
	// OnEvent is called for one session at a time, but for many sessions at once.
	OnEvent func(engine.Event)
	// Now defaults to time.Now.
	Now func() time.Time
	// Tracing is nil for no spans.
	Tracing trace.TracerProvider
	// Without Launch or StartHere, the sessions that workflows start are not real.
	Launch    engine.Launcher
	StartHere bool
}

// An Agent is a set of workflows with their tools and limits. Only Files is
// required. [engine.Config] explains the fields that have no comment here.
type Agent struct {
	// Files holds workflows/, AGENTS.md and .platform/.
	Files fs.FS
	// SkillSources are paths inside the mounts. If nil, it is "skills".
	SkillSources []string

	Tools         []engine.Tool
	ToolsFor      func(context.Context, *workflow.Workflow) ([]engine.Tool, error)
	ToolsRevision func(context.Context, *workflow.Workflow) int64
	Intercept     func(ctx context.Context, tool engine.Tool, call engine.ToolCall, run func() (string, error)) (string, error)
	Mocks         []engine.Mock
	Rules         []policy.Rule
	HookKinds     map[string]engine.HookKind

	SystemPrompt      string
	PromptClock       time.Time
	Cache             engine.Cache
	Images            *engine.Images
	SessionPath       value.Path
	VerbatimArguments bool

	RecursionLimit        int
	MaxDepth, MaxChildren int
	ToolTimeout           time.Duration
}

// A Setup is all that an engine is made from. It is a value: to vary one, set
// fields of a copy, and the engines of the original are not affected.
type Setup struct {
	Host
	Agent
	mounts    []workspace.Mount
	workspace *workspace.Workspace
}

// New checks the mounts and reads the skills in them. The mounts are all that the agent sees beyond its session's own folder.
func New(host Host, agent Agent, mounts []workspace.Mount) (Setup, error) {
	return Setup{Host: host, Agent: agent}.WithMounts(mounts)
}

// WithMounts gives a copy that has other mounts.
func (s Setup) WithMounts(mounts []workspace.Mount) (Setup, error) {
	opened, err := workspace.Open(mounts, s.SkillSources)
	if err != nil {
		return Setup{}, err
	}
	s.mounts, s.workspace = mounts, opened
	return s, nil
}

// Mounts gives those that the setup was made with. The caller must not change them.
func (s Setup) Mounts() []workspace.Mount { return s.mounts }

// Workspace gives the mounts as one tree.
func (s Setup) Workspace() *workspace.Workspace { return s.workspace }

// WithAnswers gives a copy in which only the tools that runs accepts are called.
// The calls of all others go to answer. The engine's built-in tools always run.
func (s Setup) WithAnswers(runs func(engine.Tool) bool, answer func(engine.Tool, engine.ToolCall) (string, error)) Setup {
	next := s.Intercept
	s.Intercept = func(ctx context.Context, tool engine.Tool, call engine.ToolCall, run func() (string, error)) (string, error) {
		switch {
		case !runs(tool):
			return answer(tool, call)
		case next != nil:
			return next(ctx, tool, call, run)
		}
		return run()
	}
	return s
}

// Engine makes a new engine. Keep it to run many workflows or sessions, since it loads each workflow once.
func (s Setup) Engine() (*engine.Engine, error) {
	return engine.New(engine.Config{
		Store: s.Store, OnEvent: s.OnEvent, Now: s.Now, Tracing: s.Tracing, Launch: s.Launch, StartHere: s.StartHere,
		Models: s.Models.For, CacheDefault: s.Models.Cache,
		Authored: s.Files, Workspace: s.workspace, SkillSources: s.SkillSources,
		Tools: s.Tools, ToolsFor: s.ToolsFor, ToolsRevision: s.ToolsRevision, Intercept: s.Intercept, Mocks: s.Mocks, Rules: s.Rules, HookKinds: s.HookKinds,
		SystemPrompt: s.SystemPrompt, PromptClock: s.PromptClock, Cache: s.Cache, Images: s.Images,
		SessionPath: s.SessionPath, VerbatimArguments: s.VerbatimArguments,
		RecursionLimit: s.RecursionLimit, MaxDepth: s.MaxDepth, MaxChildren: s.MaxChildren, ToolTimeout: s.ToolTimeout,
	})
}

// Bind gives an engine that shares the workflows which shared has loaded. Shared must come from a setup that differs
// from this one only in Store, Models, OnEvent, Launch, Intercept and the functions of Tools.
func (s Setup) Bind(shared *engine.Engine) *engine.Engine {
	return shared.With(engine.Binding{
		Store: s.Store, Models: s.Models.For, OnEvent: s.OnEvent, Intercept: s.Intercept, Tools: s.Tools, Launch: s.Launch,
	})
}

// Load readies one workflow on a new engine.
func (s Setup) Load(ctx context.Context, slug string) (*engine.Executor, error) {
	e, err := s.Engine()
	if err != nil {
		return nil, err
	}
	return e.Load(ctx, slug)
}
