package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/kits"
)

// heldWidenings rolls back a write that widened the surroundings of gated environments without their approval.
type heldWidenings struct {
	all []heldWidening
	// authors is empty if the change is the caller's own.
	authors []string
}

type heldWidening struct {
	place     Place
	candidate Candidate
	// gate is agent/environment, and first is the first of its widenings.
	gate, first string
}

func (h *heldWidenings) Error() string { return h.refusal().Error() }

func (h *heldWidenings) refusal() error {
	const most = 20
	refusal := problem.Conflict("gate.blocked", "This widens what a gated environment may do, and needs the approval of a second member.")
	for _, w := range h.all[:min(len(h.all), most)] {
		refusal.Detail += fmt.Sprintf(" The gate of %s holds the candidate %s: %s", w.gate, w.candidate.ID(), w.first)
	}
	if len(h.all) > most {
		refusal.Detail += fmt.Sprintf(" So do %d more gates.", len(h.all)-most)
	}
	refusal.Candidate, refusal.Gate = h.all[0].candidate.ID(), h.all[0].gate
	return refusal
}

// HoldWidenings runs work, and compares the surroundings of each gated environment within reach before and after.
// It spends the approvals of what has widened, or else fails with a *heldWidenings, which [Caller.refuseHeld] takes.
func (s *Service) HoldWidenings(tx *db.Tx, caller *identity.Caller, reach Reach, work func() error) error {
	if reach.KitID != "" {
		if err := tx.Lock("kits", reach.KitID); err != nil { // so that no link is made meanwhile
			return err
		}
	}
	places, err := reach.Guarded(tx)
	if err != nil {
		return err
	}
	before, bases := make([]surroundings, len(places)), make([]Content, len(places))
	for i, place := range places {
		env, err := s.Content.LoadEnvironment(tx, caller, place.AgentID, place.EnvironmentID)
		if err == nil {
			before[i], err = s.surroundingsOf(env)
		}
		if err == nil {
			bases[i], err = LiveContent(env)
		}
		if err != nil {
			return err
		}
	}
	if err := work(); err != nil {
		return err
	}
	held := &heldWidenings{}
	for i, place := range places {
		env, err := s.Content.LoadEnvironment(tx, caller, place.AgentID, place.EnvironmentID)
		if err != nil {
			return err
		}
		more, err := s.judgeSurroundings(env, bases[i], before[i])
		if held.all = append(held.all, more...); err != nil {
			return err
		}
	}
	if len(held.all) > 0 {
		return held
	}
	return nil
}

func (s *Service) judgeSurroundings(env *content.EnvironmentTx, base Content, before surroundings) ([]heldWidening, error) {
	after, err := s.surroundingsOf(env)
	if err != nil {
		return nil, err
	}
	found, err := s.inheritedWidenings(env, before, after)
	if err != nil {
		return nil, err
	}
	c := Candidate{EnvironmentID: env.ID, Base: base, Content: base, Way: ByParent, Source: env.Parent}
	if len(found) == 0 {
		equipment, err := kits.EquipmentOf(env.Tx, env.ID)
		if err != nil {
			return nil, err
		}
		if c.Way, c.Source = ByKitEdit, equipment.Kit.Slug; equipment.Sandbox.KitID == "" && digest(after.Kit.Tools) == digest(before.Kit.Tools) && slices.Equal(before.Outsiders, after.Outsiders) {
			c.Way, c.Source = ByTerminal, ""
		}
	}
	if found = slices.Concat(found, after.Kit.wideningsSince(before.Kit), outsiderWidenings(env, before, after)); len(found) == 0 {
		return nil, nil
	}
	c.Surroundings = Surroundings{Before: digest(before), After: digest(after), Widenings: string(value.JSON(found))}
	approved, err := approves(env, c)
	if err != nil || !approved {
		return []heldWidening{{Place{AgentID: env.Agent.ID, EnvironmentID: env.ID}, c, env.Agent.Slug + "/" + env.Name, found[0].Message}}, err
	}
	if err := c.Delete(env.Tx); err != nil {
		return nil, err
	}
	return nil, env.Audit("candidate.release", c.ID())
}

// storeHeld makes candidates of what was held. With a reason, it overrides their gates.
func (s *Service) storeHeld(ctx context.Context, caller *identity.Caller, held *heldWidenings, reason string) error {
	if len(held.authors) == 0 {
		held.authors = []string{caller.Email}
	}
	for _, w := range held.all {
		err := s.DB.Write(ctx, func(tx *db.Tx) error {
			if err := tx.Lock("agents", w.place.AgentID); err != nil {
				return err
			}
			env, err := s.Content.LoadEnvironment(tx, caller, w.place.AgentID, w.place.EnvironmentID)
			if err != nil {
				return err
			}
			p := &Proposal{env, w.candidate, versions.Snapshot{Repo: env.Repo.Repo, Tree: w.candidate.Content.Tree}, s}
			p.Candidate.Authors.V = held.authors
			if err := p.store(); err != nil || reason == "" {
				return err
			}
			return p.sign(reason)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// RefuseHeld stores the candidates of a write that was held, and gives the refusal. Any other error passes through.
func (s *Service) RefuseHeld(ctx context.Context, caller *identity.Caller, err error) error {
	held, is := errors.AsType[*heldWidenings](err)
	if !is {
		return err
	}
	if err := s.storeHeld(ctx, caller, held, ""); err != nil {
		return err
	}
	return held.refusal()
}
