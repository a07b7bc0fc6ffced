package runner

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
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/gate"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/resources"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A Setup is an engine for some content in an environment as it is now. Sessions
// share it until anything that it was built from changes.
type Setup struct {
	// build runs once, outside the transaction that read the parts.
	Build func() (*engine.Engine, error)
	// setting is what it was built from.
	Resources Inputs
	// config and mounts are whole once it is built.
	Config engine.Config
	mounts []workspace.Mount
	Judge  func(workflow.Judge) (model.Model, error)
	Tools  toolSource
	// users counts the cache as one.
	mu    sync.Mutex
	users int
}

func (s *Setup) retain() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.users > 0 {
		s.users++
	}
	return s.users > 0
}

func (s *Setup) Release() {
	s.mu.Lock()
	s.users--
	last := s.users == 0
	s.mu.Unlock()
	if last {
		go s.Tools.Close() // which may wait for a server
	}
}

// OpenSetup gives one to leave after use.
func (s *Service) OpenSetup(ctx context.Context, place sessions.Place, commit git.Hash) (setup *Setup, err error) {
	err = s.DB.Read(ctx, func(tx *db.Tx) error {
		return s.Content.AtPlace(tx, place, func(env *content.EnvironmentTx) (err error) {
			setup, err = s.SetupFor(env, commit)
			return err
		})
	})
	return setup, err
}

// SetupFor takes any holds that apply beside those on the content.
func (s *Service) SetupFor(env *content.EnvironmentTx, commit git.Hash, more ...gate.Hold) (*Setup, error) {
	files, err := env.FilesAt(commit)
	var res Inputs
	if err == nil {
		res.Resources, err = resources.For(env, files)
	}
	if err == nil {
		res.Restraint, err = s.Gate.RestraintOn(env, res.Resources, files, commit, nil, more...)
	}
	if err != nil {
		return nil, err
	}
	key := fingerprint(res, env.ID, files.Tree, env.RecursionLimit)
	s.setupsMu.Lock()
	known, found := s.setups.Get(key)
	s.setupsMu.Unlock()
	if found && known.retain() {
		return known, nil
	}
	setup, err := s.newSetup(env, files, commit.IsZero(), res)
	if err != nil {
		return nil, err
	}
	s.setupsMu.Lock()
	defer s.setupsMu.Unlock()
	if known, found := s.setups.Get(key); found && known.retain() {
		return known, nil
	}
	s.setups.Add(key, setup)
	return setup, nil
}

func fingerprint(res Inputs, more ...any) [sha256.Size]byte {
	text := fmt.Appendln(nil, more, res.Folders, res.Link, res.Kit.Revision, res.Kit.Variables, res.Sandbox, res.Restraint)
	for _, slug := range slices.Sorted(maps.Keys(res.Connections)) {
		c := res.Connections[slug]
		text = fmt.Appendln(text, slug, c.Hash, res.Credentials[c.Parsed.Credential].Sealed)
	}
	return sha256.Sum256(text)
}

func (s *Service) newSetup(env *content.EnvironmentTx, files versions.Snapshot, ofDraft bool, res Inputs) (_ *Setup, err error) {
	place := env.Place()
	lasting := versions.Open(s.DB.Live(context.Background()), env.Agent.ID)
	if files.Repo = lasting.Repo; ofDraft {
		if files, err = env.Draft.Freeze(lasting); err != nil {
			return nil, err
		}
	}
	setup := &Setup{users: 2, Resources: res}
	if setup.Tools, err = s.toolSource(env, res); err != nil {
		return nil, err
	}
	assistant := env.Agent.Kind == agents.KindAssistant
	setup.Config = engine.Config{
		Store:          sessions.Store{Node: s.Node, Place: place, Leased: leaseIn},
		RecursionLimit: env.RecursionLimit, Now: s.Now, Tracing: s.Tracing, Tools: s.builtInTools(res.Equipment), ToolsFor: setup.Tools.ToolsFor,
		Intercept: res.withhold, OnEvent: func(event engine.Event) { s.runs.relay(place.EnvironmentID, event) },
	}
	setup.Build = sync.OnceValues(func() (_ *engine.Engine, err error) {
		model, err := content.ModelIn(files)
		mounts, failed := mounts(res, s, place, files)
		if err = cmp.Or(err, failed); err != nil {
			return nil, err
		}
		if why := res.Restraint.Redirected[model.Connection]; why != "" {
			return nil, fmt.Errorf("%w: the model's connection %s is not used, because %s", engine.ErrRefused, model.Connection, why)
		}
		mounts, knowledge := s.withKnowledge(mounts, res.Equipment, place)
		if mounts, err = withholdMounts(res, mounts, files); err != nil {
			return nil, err
		}
		if assistant {
			if files, err = setup.withChatWorkflow(files, knowledge); err != nil {
				return nil, err
			}
		}
		setup.Config.Authored = files.FS()
		setup.Config.Models, setup.Config.Prices = models(res, s, model, setup.Config.Authored)
		setup.Judge = judge(res, s, model, setup.Config.Authored)
		setup.mounts = append(workspace.DefaultMounts(setup.Config.Authored), mounts...)
		if setup.Config.Workspace, err = workspace.Open(setup.mounts, nil); err != nil {
			return nil, err
		}
		return engine.New(setup.Config)
	})
	return setup, nil
}

// loadWorkflow forgets a stage that failed, since the cause may pass.
func (s *Service) loadWorkflow(ctx context.Context, setup *Setup, slug string) (*engine.Executor, error) {
	e, err := setup.Build()
	if err == nil {
		var m *engine.Executor
		if m, err = e.Load(ctx, slug); err == nil {
			return m, nil
		}
	}
	s.forget(setup)
	return nil, err
}

func (s *Service) forget(setup *Setup) {
	s.setupsMu.Lock()
	defer s.setupsMu.Unlock()
	for _, key := range s.setups.Keys() {
		if cached, _ := s.setups.Peek(key); cached == setup {
			s.setups.Remove(key)
		}
	}
}

// OpenCandidateSetup gives the stage of a candidate's check, to leave after use.
func (s *Service) OpenCandidateSetup(ctx context.Context, place sessions.Place, candidateID, check string) (setup *Setup, err error) {
	err = s.DB.Read(ctx, func(tx *db.Tx) error {
		return s.Content.AtPlace(tx, place, func(env *content.EnvironmentTx) error {
			trial, err := s.Gate.FindProposal(env, candidateID)
			if err != nil {
				return err
			}
			var res Inputs
			res.Resources, err = resources.For(env, trial.Files)
			if c := trial.Candidate; err == nil && c.Content.KitID != c.Base.KitID {
				res.Equipment, err = kits.EquipmentWith(tx, env.ID, c.Content.KitID)
			}
			if res.rehearsing = check == gate.Rehearsal; err == nil {
				res.Restraint, err = s.Gate.RestraintOn(env, res.Resources, trial.Files, trial.Candidate.Commit, trial)
			}
			if err == nil {
				setup, err = s.newSetup(env, trial.Files, false, res)
			}
			if err == nil {
				setup.Release() // for the cache, which does not get it
			}
			return err
		})
	})
	return setup, err
}

// openSessionSetup gives the stage for a session's firing, to leave after use. A testing session follows the draft,
// so a held draft could choose its approvers and then be discarded. Such a session is marked, and stays held once it has a decision.
func (s *Service) openSessionSetup(ctx context.Context, row sessions.Row) (setup *Setup, err error) {
	if !row.Commit.IsZero() {
		return s.OpenSetup(ctx, row.Place, row.Commit)
	}
	var marked bool
	err = s.DB.Read(ctx, func(tx *db.Tx) (err error) {
		if marked, err = row.WasHeld(tx); err != nil {
			return err
		}
		return s.Content.AtPlace(tx, row.Place, func(env *content.EnvironmentTx) (err error) {
			var holds []gate.Hold
			if marked {
				if holds, err = gate.HoldsOnDecisions(env, row); err != nil {
					return err
				}
			}
			setup, err = s.SetupFor(env, row.Commit, holds...)
			return err
		})
	})
	if err != nil || marked || setup.Resources.Restraint.IsEmpty() {
		return setup, err
	}
	if err := s.DB.Write(ctx, row.MarkHeld); err != nil {
		setup.Release()
		return nil, err
	}
	return setup, nil
}

// Inputs are all that a Setup is built from, beside its files.
type Inputs struct {
	resources.Resources
	Restraint gate.Restraint
	// rehearsing asks no tool server for its tools.
	rehearsing bool
}
