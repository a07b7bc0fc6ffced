package runner

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/archmax/archmax/internal/assemble"
	"github.com/archmax/archmax/internal/base/once"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/gate"
	"github.com/archmax/archmax/internal/service/resources"
	"github.com/archmax/archmax/internal/service/sessions"
)

// A SharedSetup is what the sessions of one version have in common in one environment: loaded
// workflows, mounts, and connections to tool servers. It is replaced when any of its inputs changes.
// [Run.CompleteSetup] adds the parts that belong to one firing.
type SharedSetup struct {
	inputs inputs
	// builtInTools only describe the tools. Each run has its own functions for them.
	builtInTools []engine.Tool
	servers      toolSource
	// isAssistant means that its workflow grants the tools that the servers listed when it was built.
	isAssistant bool

	// build succeeds once, outside the transaction that read the inputs, and sets the fields below.
	build  func(context.Context) error
	setup  assemble.Setup
	models modelSetup
	engine *engine.Engine

	// published says whether its files were the published ones when it was last opened.
	published atomic.Bool

	mu sync.Mutex
	// users counts the cache as one.
	users int
}

// inputs are all that a SharedSetup is built from, beside its files.
type inputs struct {
	resources.Resources
	// restraint is what gates keep from files that they have not approved.
	restraint gate.Restraint
	// rehearsing means that no tool server may be contacted.
	rehearsing bool
}

// Resources gives the connections, credentials and kit that the setup was built from.
func (shared *SharedSetup) Resources() resources.Resources { return shared.inputs.Resources }

// retain fails if the setup has been closed.
func (shared *SharedSetup) retain() bool {
	shared.mu.Lock()
	defer shared.mu.Unlock()
	if shared.users > 0 {
		shared.users++
	}
	return shared.users > 0
}

// Release closes the connections to tool servers if nobody else uses the setup.
func (shared *SharedSetup) Release() {
	shared.mu.Lock()
	shared.users--
	last := shared.users == 0
	shared.mu.Unlock()
	if last {
		go shared.servers.pool.Close() // which may wait for a server
	}
}

// newSetup does only the work that needs the transaction, and leaves the rest to build.
func (s *Service) newSetup(env *content.EnvironmentTx, files versions.Snapshot, ofDraft bool, in inputs) (_ *SharedSetup, err error) {
	// The files must stay readable after this transaction, and after the draft has changed.
	repository := versions.Open(s.DB.Live(context.Background()), env.Agent.ID)
	files.Repo = repository.Repo
	if ofDraft {
		if files, err = env.Draft.Freeze(repository); err != nil {
			return nil, err
		}
	}
	shared := &SharedSetup{users: 1, inputs: in, builtInTools: s.builtInTools(in.Equipment, nil)}
	if shared.servers, err = s.toolSource(env, in, files.Repo); err != nil {
		return nil, err
	}
	place := env.Place()
	shared.isAssistant = env.Agent.Kind == agents.KindAssistant
	agent := assemble.Agent{
		Tools: shared.builtInTools, ToolsFor: shared.servers.ToolsFor, ToolsRevision: shared.servers.pool.Revision,
		RecursionLimit: env.RecursionLimit, Images: engine.DefaultImages(),
	}
	var built once.Map[bool, bool]
	shared.build = func(ctx context.Context) error {
		_, err := built.Get(ctx, true, func() (bool, error) { return true, s.buildShared(ctx, shared, agent, place, files) })
		return err
	}
	return shared, nil
}

func (s *Service) buildShared(ctx context.Context, shared *SharedSetup, agent assemble.Agent, place sessions.Place, files versions.Snapshot) error {
	in := shared.inputs
	chosen, err := content.ModelsIn(files)
	if err != nil {
		return err
	}
	mounts, err := s.mounts(in, place, files)
	if err != nil {
		return err
	}
	if err := in.redirected(chosen.Agent.Connection); err != nil {
		return err
	}
	mounts, hasKnowledge := s.withKnowledge(mounts, in.Equipment, place)
	if mounts, err = withholdMounts(in, mounts, files); err != nil {
		return err
	}
	if shared.isAssistant {
		if files, err = shared.withChatWorkflow(ctx, files, hasKnowledge); err != nil {
			return err
		}
	}
	agent.Files = files.FS()
	shared.models = s.modelSetupOf(in, chosen, agent.Files, place)
	host := assemble.Host{Now: s.Now, Tracing: s.Tracing}
	if shared.setup, err = assemble.New(host, agent, append(workspace.DefaultMounts(agent.Files), mounts...)); err != nil {
		return err
	}
	shared.engine, err = shared.setup.Engine()
	return err
}

// CompleteSetup completes a shared setup for this run. These five fields are all the ways in which an engine calls the run.
func (r *Run) CompleteSetup(ctx context.Context, shared *SharedSetup) (assemble.Setup, error) {
	if err := shared.build(ctx); err != nil {
		return assemble.Setup{}, err
	}
	setup := shared.setup
	setup.Store = r.store()
	setup.Models = r.modelsOf(shared.models)
	setup.OnEvent = r.relay
	setup.Intercept = r.withholding(shared.inputs)
	setup.Tools = r.service.builtInTools(shared.inputs.Equipment, r)
	return setup, nil
}

// store writes under the run's lease.
func (r *Run) store() sessions.Store {
	return sessions.Store{Node: r.service.Node, Place: r.Lease.Place, Lease: r.Lease}
}

// loadWorkflow reuses what earlier runs on the same setup have loaded.
func (r *Run) loadWorkflow(ctx context.Context, shared *SharedSetup, slug string, launch engine.Launcher) (*engine.Executor, error) {
	var executor *engine.Executor
	setup, err := r.CompleteSetup(ctx, shared)
	if err == nil {
		setup.Launch = launch
		executor, err = setup.Bind(shared.engine).Load(ctx, slug)
	}
	if err != nil && ctx.Err() == nil || err == nil && shared.isAssistant && shared.servers.pool.Revision(ctx, executor.Workflow) > 0 {
		r.service.forget(shared)
	}
	return executor, err
}
