package platform

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content/storage"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A stage is an engine for some content in an environment as it is now. Sessions
// share it until anything that it was built from changes.
type stage struct {
	// build runs once, outside the transaction that read the parts.
	build func() (*engine.Engine, error)
	// setting is what it was built from.
	setting setting
	// config and mounts are whole once it is built.
	config engine.Config
	mounts []workspace.Mount
	judge  func(workflow.Judge) (model.Model, error)
	tools  toolSource
	// users counts the cache as one.
	mu    sync.Mutex
	users int
}

func (s *stage) join() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.users > 0 {
		s.users++
	}
	return s.users > 0
}

func (s *stage) leave() {
	s.mu.Lock()
	s.users--
	last := s.users == 0
	s.mu.Unlock()
	if last {
		go s.tools.Close() // which may wait for a server
	}
}

// openStage gives one to leave after use.
func (p *Platform) openStage(ctx context.Context, place sessions.Place, commit git.Hash) (st *stage, err error) {
	err = p.db.Read(ctx, func(tx *db.Tx) error {
		return p.onPlace(tx, place, func(s *site) (err error) {
			st, err = s.stage(commit)
			return err
		})
	})
	return st, err
}

// setting is all that a stage is built from, beside its files.
type setting struct {
	connections map[string]Connection
	credentials map[string]Credential
	folders     []storage.Folder
	outfit
	restraint restraint
	// rehearsing asks no tool server for its tools.
	rehearsing bool
}

func (s *site) settingFor(content versions.Snapshot) (in setting, err error) {
	if in.connections, err = s.connectionsFor(content); err == nil {
		in.credentials, err = s.credentials()
	}
	if err == nil {
		in.folders, err = storage.Folders(s.tx, s.ID)
	}
	if err == nil {
		in.outfit, err = outfitOf(s.tx, s.ID)
	}
	return in, err
}

// stage takes any holds that apply beside those on the content.
func (s *site) stage(commit git.Hash, more ...hold) (*stage, error) {
	content, err := s.executed(commit)
	var in setting
	if err == nil {
		in, err = s.settingFor(content)
	}
	if err == nil {
		err = s.restrain(&in, content, commit, nil, more...)
	}
	if err != nil {
		return nil, err
	}
	p, key := s.caller.p, in.fingerprint(s.ID, content.Tree, s.RecursionLimit)
	p.staging.Lock()
	known, found := p.stages.Get(key)
	p.staging.Unlock()
	if found && known.join() {
		return known, nil
	}
	st, err := s.newStage(content, commit.IsZero(), in)
	if err != nil {
		return nil, err
	}
	p.staging.Lock()
	defer p.staging.Unlock()
	if known, found := p.stages.Get(key); found && known.join() {
		return known, nil
	}
	p.stages.Add(key, st)
	return st, nil
}

func (in setting) fingerprint(more ...any) [sha256.Size]byte {
	text := fmt.Appendln(nil, more, in.folders, in.link, in.kit.Revision, in.kit.Variables, in.sandbox, in.restraint)
	for _, slug := range slices.Sorted(maps.Keys(in.connections)) {
		c := in.connections[slug]
		text = fmt.Appendln(text, slug, c.Hash, in.credentials[c.parsed.Credential].Sealed)
	}
	return sha256.Sum256(text)
}

func (s *site) newStage(content versions.Snapshot, ofDraft bool, in setting) (_ *stage, err error) {
	p, place := s.caller.p, s.place()
	lasting := versions.Open(p.db.Live(context.Background()), s.agent.ID)
	if content.Repo = lasting.Repo; ofDraft {
		if content, err = s.draft.Freeze(lasting); err != nil {
			return nil, err
		}
	}
	st := &stage{users: 2, setting: in}
	if st.tools, err = s.toolSource(in); err != nil {
		return nil, err
	}
	assistant := s.agent.Kind == agents.KindAssistant
	st.config = engine.Config{
		Store:          sessions.Store{Node: p.node, Place: place, Leased: leaseIn},
		RecursionLimit: s.RecursionLimit, Now: p.config.Now, Tracing: p.config.Tracing, Tools: p.builtInTools(in.outfit), ToolsFor: st.tools.ToolsFor,
		Intercept: in.withhold, OnEvent: func(event engine.Event) { p.runs.relay(place.EnvironmentID, event) },
	}
	st.build = sync.OnceValues(func() (_ *engine.Engine, err error) {
		model, err := modelIn(content)
		mounts, failed := in.mounts(p, place, content)
		if err = cmp.Or(err, failed); err != nil {
			return nil, err
		}
		if why := in.restraint.redirected[model.Connection]; why != "" {
			return nil, fmt.Errorf("%w: the model's connection %s is not used, because %s", engine.ErrRefused, model.Connection, why)
		}
		mounts, knowledge := p.withKnowledge(mounts, in.outfit, place)
		if mounts, err = in.withholdMounts(mounts, content); err != nil {
			return nil, err
		}
		if assistant {
			if content, err = st.withChatWorkflow(content, knowledge); err != nil {
				return nil, err
			}
		}
		st.config.Authored = content.FS()
		st.config.Models, st.config.Prices = in.models(p, model, st.config.Authored)
		st.judge = in.judge(p, model, st.config.Authored)
		st.mounts = append(workspace.DefaultMounts(st.config.Authored), mounts...)
		if st.config.Workspace, err = workspace.Open(st.mounts, nil); err != nil {
			return nil, err
		}
		return engine.New(st.config)
	})
	return st, nil
}

// machine forgets a stage that failed, since the cause may pass.
func (p *Platform) machine(ctx context.Context, st *stage, slug string) (*engine.Executor, error) {
	e, err := st.build()
	if err == nil {
		var m *engine.Executor
		if m, err = e.Load(ctx, slug); err == nil {
			return m, nil
		}
	}
	p.forget(st)
	return nil, err
}

func (p *Platform) forget(st *stage) {
	p.staging.Lock()
	defer p.staging.Unlock()
	for _, key := range p.stages.Keys() {
		if cached, _ := p.stages.Peek(key); cached == st {
			p.stages.Remove(key)
		}
	}
}
