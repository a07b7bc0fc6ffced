package runner

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/gate"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/resources"
	"github.com/archmax/archmax/internal/service/sessions"
)

type setupKey struct {
	environmentID string
	commit        git.Hash
}

// OpenSetup gives the setup of a commit, or of the draft if commit is zero. Release it after use.
// Finding out whether the cached one is still current takes many reads, so sessions that start together share them.
func (s *Service) OpenSetup(ctx context.Context, place sessions.Place, commit git.Hash) (*SharedSetup, error) {
	shared, err := s.setupReads.Do(setupKey{place.EnvironmentID, commit}, func() (*SharedSetup, error) {
		shared, err := s.readSetup(context.WithoutCancel(ctx), place, commit)
		if err == nil {
			shared.Release() // the cache keeps it open
		}
		return shared, err
	})
	if err != nil || shared.retain() {
		return shared, err
	}
	return s.readSetup(ctx, place, commit)
}

func (s *Service) readSetup(ctx context.Context, place sessions.Place, commit git.Hash) (shared *SharedSetup, err error) {
	err = s.DB.Read(ctx, func(tx *db.Tx) error {
		env, err := s.Content.LoadPlace(tx, place)
		if err != nil {
			return err
		}
		if shared, err = s.SetupFor(env, commit); err == nil && !commit.IsZero() {
			shared.published.Store(commit == env.Draft.Head)
		}
		return err
	})
	return shared, err
}

// SetupFor is OpenSetup inside a transaction. The holds apply in addition to those that gates have on the files.
func (s *Service) SetupFor(env *content.EnvironmentTx, commit git.Hash, holds ...gate.Hold) (*SharedSetup, error) {
	files, err := env.FilesAt(commit)
	if err != nil {
		return nil, err
	}
	var in inputs
	if in.Resources, err = resources.For(env, files); err != nil {
		return nil, err
	}
	if in.restraint, err = s.Gate.RestraintOn(env, in.Resources, files, commit, nil, holds...); err != nil {
		return nil, err
	}
	key := in.fingerprint(env.ID, files.Tree, env.RecursionLimit)
	s.setupsMu.Lock()
	known, found := s.setups.Get(key)
	s.setupsMu.Unlock()
	if found && known.retain() {
		return known, nil
	}
	shared, err := s.newSetup(env, files, commit.IsZero(), in)
	if err != nil {
		return nil, err
	}
	s.setupsMu.Lock()
	defer s.setupsMu.Unlock()
	if known, found := s.setups.Get(key); found && known.retain() {
		return known, nil
	}
	shared.retain() // for the cache
	s.setups.Add(key, shared)
	return shared, nil
}

// fingerprint changes whenever a setup must be built anew.
func (in inputs) fingerprint(more ...any) [sha256.Size]byte {
	text := fmt.Appendln(nil, more, in.Folders, in.Link, in.Kit.Revision, in.Kit.Variables, in.Sandbox, in.restraint)
	for _, slug := range slices.Sorted(maps.Keys(in.Connections)) {
		c := in.Connections[slug]
		text = fmt.Appendln(text, slug, c.Hash, c.Document, in.Credentials[c.Credential].Sealed, in.Credentials[c.IdentityCredential].Sealed, in.SignIns[slug])
	}
	return sha256.Sum256(text)
}

// forget takes a setup that has failed out of the cache, since the cause may pass.
func (s *Service) forget(shared *SharedSetup) {
	s.setupsMu.Lock()
	defer s.setupsMu.Unlock()
	for _, key := range s.setups.Keys() {
		if cached, _ := s.setups.Peek(key); cached == shared {
			s.setups.Remove(key)
		}
	}
}

// OpenCandidateSetup gives the setup for one check of a release candidate. It is not cached. Release it after use.
func (s *Service) OpenCandidateSetup(ctx context.Context, place sessions.Place, candidateID, check string) (shared *SharedSetup, err error) {
	err = s.DB.Read(ctx, func(tx *db.Tx) error {
		env, err := s.Content.LoadPlace(tx, place)
		if err != nil {
			return err
		}
		shared, err = s.candidateSetup(env, candidateID, check)
		return err
	})
	return shared, err
}

func (s *Service) candidateSetup(env *content.EnvironmentTx, candidateID, check string) (*SharedSetup, error) {
	proposal, err := s.Gate.FindProposal(env, candidateID)
	if err != nil {
		return nil, err
	}
	in, candidate := inputs{rehearsing: check == gate.Rehearsal}, proposal.Candidate
	if in.Resources, err = resources.For(env, proposal.Files); err != nil {
		return nil, err
	}
	if candidate.Content.KitID != candidate.Base.KitID {
		if in.Equipment, err = kits.EquipmentWith(env.Tx, env.ID, candidate.Content.KitID); err != nil {
			return nil, err
		}
	}
	if in.restraint, err = s.Gate.RestraintOn(env, in.Resources, proposal.Files, candidate.Commit, proposal); err != nil {
		return nil, err
	}
	return s.newSetup(env, proposal.Files, false, in)
}

// openSessionSetup gives the setup for a session's firing. Release it after use.
//
// A testing session follows the draft, so a draft that a gate holds could choose the session's approvers
// and then be discarded. Such a session is marked, and stays held once it has a decision.
func (s *Service) openSessionSetup(ctx context.Context, row sessions.Row) (shared *SharedSetup, err error) {
	if !row.Commit.IsZero() {
		return s.OpenSetup(ctx, row.Place, row.Commit)
	}
	var marked bool
	err = s.DB.Read(ctx, func(tx *db.Tx) (err error) {
		if marked, err = row.WasHeld(tx); err != nil {
			return err
		}
		env, err := s.Content.LoadPlace(tx, row.Place)
		if err != nil {
			return err
		}
		var holds []gate.Hold
		if marked {
			if holds, err = gate.HoldsOnDecisions(env, row); err != nil {
				return err
			}
		}
		shared, err = s.SetupFor(env, row.Commit, holds...)
		return err
	})
	if err != nil || marked || shared.inputs.restraint.IsEmpty() {
		return shared, err
	}
	if err := s.DB.Write(ctx, row.MarkHeld); err != nil {
		shared.Release()
		return nil, err
	}
	return shared, nil
}
