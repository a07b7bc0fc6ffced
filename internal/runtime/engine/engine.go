// Package engine runs workflows as enforced state machines. It knows no host:
// it is handed authored files, a session store, models, tools and a clock.
//
// A message travels through the files in this order: invoke.go takes the
// session, boundary.go opens the turn, loop.go calls the model, batch.go and
// call.go govern and run its tool calls, and run.go stores every change. Off that
// path lie the checks on the agent (hooks.go, rubric.go), the states that run
// without it (automated.go) and its sub-workflows (delegate.go, child.go).
// start.go starts the sessions that run by themselves.
package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/archmax/archmax/internal/base/once"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

const (
	defaultRecursionLimit = 400
	defaultToolTimeout    = 5 * time.Minute
	defaultMaxChildren    = 4
)

// DefaultMaxDepth is how deep sub-workflows nest unless the host says otherwise.
const DefaultMaxDepth = 3

// Config is what a host supplies. The first four fields are required,
// but Store and Models may come later, through [Engine.With].
type Config struct {
	// Authored holds workflows/, AGENTS.md and .platform/.
	Authored  fs.FS
	Workspace *workspace.Workspace
	Store     session.Store
	// Models is asked once for each purpose (agent, rubric or grader) and id.
	// The id is empty where the workflow names none.
	Models func(purpose model.Purpose, id string) (model.Model, error)

	// SkillSources is what Workspace was opened with.
	SkillSources []string
	Tools        []Tool
	// ToolsFor, if set, gives a workflow more tools when it is loaded. It is called concurrently.
	ToolsFor func(context.Context, *workflow.Workflow) ([]Tool, error)
	// ToolsRevision, if set, is asked at each Load. When its number has changed, ToolsFor is asked again.
	ToolsRevision func(context.Context, *workflow.Workflow) int64
	Rules         []policy.Rule
	HookKinds     map[string]HookKind
	SystemPrompt  string
	// Images is nil where the agent is shown no pictures.
	Images *Images
	// Cache outranks a workflow's prompt_cache settings, which outrank CacheDefault.
	Cache, CacheDefault Cache
	// SessionPath finds the session id of a firing that names no other way.
	SessionPath value.Path
	// OnEvent is called for one session at a time, but for many sessions at once.
	OnEvent func(Event)
	Now     func() time.Time
	// Tracing is nil for no spans.
	Tracing trace.TracerProvider

	// VerbatimArguments leaves ${{…}} in a call as it is written, for an agent that writes workflows.
	VerbatimArguments bool
	// Mocks answer in place of tools; the first that fits a call wins.
	Mocks []Mock
	// Intercept, if set, gets each allowed call of a host's tool that no mock
	// answers. The tool runs only if it calls run. It is called concurrently.
	Intercept func(ctx context.Context, tool Tool, call ToolCall, run func() (string, error)) (string, error)
	// Launch stores the sessions that workflows start. A host that has no background work sets StartHere instead:
	// the starter's invocation then runs them before it returns. With neither, a start succeeds and starts nothing.
	Launch    Launcher
	StartHere bool
	// PromptClock, unless zero, is the time that prompts state and conditions see.
	PromptClock time.Time

	// RecursionLimit bounds an invocation's steps; 0 derives it from the workflow.
	RecursionLimit int
	// ToolTimeout bounds a host tool's call; 0 is five minutes.
	ToolTimeout time.Duration
	// MaxDepth bounds how deep sub-workflows nest, and MaxChildren how many of
	// one session's run at once. 0 is 3 and 4.
	MaxDepth, MaxChildren int
}

// Cache configures prompt caching. A zero field leaves the choice to the next level.
type Cache struct {
	Enabled *bool
	// TTL is "5m" or "1h".
	TTL string
}

// A Tool is the host's own. A state may call it only if the workflow grants it.
type Tool struct {
	Name        string
	Description string
	// Parameters is the JSON Schema of the arguments; nil takes any object.
	Parameters json.RawMessage
	// Paths declares the arguments that name workspace paths, so that the rules
	// about files apply to them.
	Paths []policy.PathArg
	// Connection tells apart tools of one name, for a grant to choose among.
	Connection string
	// AlwaysOn grants the tool to every state of every workflow. A workflow can still grant it with when or ask, and those then hold.
	AlwaysOn bool
	// ReadOnly promises that the tool changes nothing. Any other tool changes: behind a
	// human state it needs a standing approval.
	ReadOnly bool
	// Idempotent promises that calls with the same IdempotencyKey take effect once. After a timeout, a crash or
	// ErrUnknownEffect, the engine repeats a call of a tool that is ReadOnly or Idempotent, and of no other.
	Idempotent bool
	// Outside marks a tool that reaches beyond the host's own data, as an MCP server's does.
	Outside bool
	// Run's error is shown to the model, and does not fail the state.
	Run func(ctx context.Context, call ToolCall) (string, error)
}

// A ToolCall is what a host tool is called with, once governance has allowed it.
type ToolCall struct {
	SessionID string
	// CallID is unique in the session.
	CallID string
	// IdempotencyKey is the same each time that this call is made, also after a crash, and no other call has it.
	// It is empty for a tool that is ReadOnly.
	IdempotencyKey string
	// Repeated means that an earlier attempt at this call may have taken effect.
	Repeated bool
	State    string
	Args     json.RawMessage
	// Files holds the files that the call's declared path arguments name, and no others.
	Files fs.FS

	// structured is nil unless the tool sets a fact.
	structured *atomic.Pointer[json.RawMessage]
}

// An Engine runs the workflows of one workspace version. It is safe for
// concurrent use.
type Engine struct {
	config Config
	tracer trace.Tracer
	models memo[modelKey, speaker]
	// boundTools are those of the Binding, if With made this engine.
	boundTools []Tool

	// origin is the engine that New made, which may be this one. The fields below are used only there.
	origin    *Engine
	seq       atomic.Int64
	workflows memo[string, *workflow.Workflow]
	// A load may wait for a tool server, and must not hold up other workflows meanwhile.
	executors once.Map[string, *Executor]
}

// A memo makes each value once, and tries again after an error.
type memo[K comparable, V any] struct {
	mu   sync.Mutex
	made map[K]V
}

func (m *memo[K, V]) get(key K, create func() (V, error)) (V, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if known, ok := m.made[key]; ok {
		return known, nil
	}
	created, err := create()
	if err == nil {
		if m.made == nil {
			m.made = map[K]V{}
		}
		m.made[key] = created
	}
	return created, err
}

type modelKey struct {
	purpose model.Purpose
	id      string
}

// New checks the host's tools and reads nothing yet.
func New(config Config) (*Engine, error) {
	if err := checkHostTools(config.Tools); err != nil {
		return nil, err
	}
	session.PrepareEncoding()
	if config.Now == nil {
		config.Now = time.Now
	}
	config.ToolTimeout = cmp.Or(config.ToolTimeout, defaultToolTimeout)
	config.MaxDepth, config.MaxChildren = cmp.Or(config.MaxDepth, DefaultMaxDepth), cmp.Or(config.MaxChildren, defaultMaxChildren)
	if config.Intercept == nil {
		config.Intercept = func(_ context.Context, _ Tool, _ ToolCall, run func() (string, error)) (string, error) { return run() }
	}
	if config.Tracing == nil {
		config.Tracing = noop.NewTracerProvider()
	}
	e := &Engine{config: config, tracer: config.Tracing.Tracer(tracerName)}
	e.origin = e
	return e, nil
}

func checkHostTools(tools []Tool) error {
	seen := map[[2]string]bool{}
	for _, tool := range tools {
		key := [2]string{tool.Name, tool.Connection}
		switch {
		case tool.Name == "" || tool.Run == nil:
			return fmt.Errorf("tool %q needs a name and a function", tool.Name)
		case builtIn(tool.Name):
			return fmt.Errorf("tool %q: the built-in tools' names and the prefix archmax_ are reserved", tool.Name)
		case len(tool.Parameters) > 0 && !json.Valid(tool.Parameters):
			return fmt.Errorf("tool %q: its parameters are not JSON", tool.Name)
		case seen[key]:
			return fmt.Errorf("tool %q is given twice", tool.Name)
		}
		seen[key] = true
	}
	return nil
}

func builtIn(name string) bool {
	return strings.HasPrefix(name, "archmax_") || workflow.IsBuiltIn(name)
}

// Load returns a workflow that is ready to run, or a *LoadError.
func (e *Engine) Load(ctx context.Context, slug string) (*Executor, error) {
	create := func() (*Executor, error) { return e.origin.newExecutor(ctx, slug) }
	shared, err := e.origin.executors.Get(ctx, slug, create)
	if err == nil && shared.toolsRevision != e.origin.toolsRevision(ctx, shared.Workflow) {
		e.origin.executors.Forget(slug)
		shared, err = e.origin.executors.Get(ctx, slug, create)
	}
	if err != nil {
		return nil, err
	}
	bound := *shared
	bound.engine = e
	return &bound, nil
}

func (e *Engine) workflow(slug string) (*workflow.Workflow, error) {
	return e.origin.workflows.get(slug, func() (*workflow.Workflow, error) { return LoadWorkflow(e.config.Authored, slug) })
}

// A speaker is a model with what is known of it.
type speaker struct {
	model.Model
	model.Info
}

func (e *Engine) speaker(purpose model.Purpose, id string) (speaker, error) {
	return e.models.get(modelKey{purpose, id}, func() (speaker, error) {
		made, err := e.config.Models(purpose, id)
		if err != nil {
			return speaker{}, err
		}
		info := model.InfoOf(made)
		info.ID = cmp.Or(info.ID, id)
		return speaker{made, info}, nil
	})
}

// CleanID checks a session id that came from outside.
func CleanID(id string, mounts []policy.Mount) (string, error) {
	clean, err := session.CleanID(id, func(segment string) bool {
		return policy.Reserved(segment) || slices.ContainsFunc(mounts, func(m policy.Mount) bool { return m.Name == segment })
	})
	if err != nil {
		return "", kindError{ErrInvalid, err}
	}
	return clean, nil
}
