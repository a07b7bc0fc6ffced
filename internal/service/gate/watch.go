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

// HoldWidenings runs work, and compares the surroundings of each gated environment within reach before and after.
// If work has widened them, it uses up the approval of that change. If there is no approval, it fails so that the
// transaction is rolled back. The caller must then pass the error to [Service.RefuseHeld], outside the transaction.
func (s *Service) HoldWidenings(tx *db.Tx, caller *identity.Caller, reach Reach, work func() error) error {
	if reach.KitID != "" {
		// The lock keeps other environments from linking to the kit in the meantime.
		if err := tx.Lock("kits", reach.KitID); err != nil {
			return err
		}
	}
	places, err := reach.gated(tx)
	if err != nil {
		return err
	}
	before, bases := make([]surroundings, len(places)), make([]Content, len(places))
	for i, at := range places {
		env, err := s.Content.LoadEnvironment(tx, caller, at.agentID, at.environmentID)
		if err != nil {
			return err
		}
		if before[i], err = s.surroundingsOf(env); err != nil {
			return err
		}
		if bases[i], err = liveContent(env); err != nil {
			return err
		}
	}
	if err := work(); err != nil {
		return err
	}
	held := &heldWidenings{}
	for i, at := range places {
		env, err := s.Content.LoadEnvironment(tx, caller, at.agentID, at.environmentID)
		if err != nil {
			return err
		}
		unapproved, err := s.judgeSurroundings(env, bases[i], before[i])
		if err != nil {
			return err
		}
		if unapproved != nil {
			held.all = append(held.all, *unapproved)
		}
	}
	if len(held.all) > 0 {
		return held
	}
	return nil
}

// WatchKit is [Service.HoldWidenings] for the environments that are linked to a kit.
func (s *Service) WatchKit(tx *db.Tx, caller *identity.Caller, kitID string, change func() error) error {
	return s.HoldWidenings(tx, caller, Reach{KitID: kitID}, change)
}

// RefuseHeld takes the error of a transaction that called [Service.HoldWidenings]. If a gate held the change, RefuseHeld
// stores the candidates and returns a problem that names them. It returns any other error, or nil, as it is.
func (s *Service) RefuseHeld(ctx context.Context, caller *identity.Caller, err error) error {
	held, isHeld := errors.AsType[*heldWidenings](err)
	if !isHeld {
		return err
	}
	if err := s.storeHeld(ctx, caller, held, ""); err != nil {
		return err
	}
	return held.refusal()
}

// A Reach is the set of environments that a change can affect: those of an agent, or those linked to a kit.
type Reach struct{ AgentID, KitID string }

// A place identifies an environment.
type place struct{ agentID, environmentID string }

// gated lists the environments within reach whose gates need an approval for a widening.
func (r Reach) gated(tx *db.Tx) (places []place, err error) {
	type row struct {
		AgentID, EnvironmentID string
		Settings               db.JSON[Gate]
	}
	err = db.Each(tx, func(found row) error {
		if found.Settings.V.withDefaults().needsApproval() {
			places = append(places, place{found.AgentID, found.EnvironmentID})
		}
		return nil
	}, `SELECT e.agent_id, g.environment_id, g.settings FROM gates g JOIN environments e ON e.id = g.environment_id
		WHERE e.agent_id = $1 OR e.id IN (SELECT id FROM kit_links WHERE kit_id = $2) ORDER BY e.id`, r.AgentID, r.KitID)
	return places, err
}

// judgeSurroundings compares the environment's surroundings with those before a write. It returns nil if they have not
// widened, or if the widening has been approved. In that case it uses up the approval.
func (s *Service) judgeSurroundings(env *content.EnvironmentTx, base Content, before surroundings) (*heldWidening, error) {
	after, err := s.surroundingsOf(env)
	if err != nil {
		return nil, err
	}
	inherited, err := s.inheritedWidenings(env, before, after)
	if err != nil {
		return nil, err
	}
	c := Candidate{EnvironmentID: env.ID, Base: base, Content: base, Way: ByParent, Source: env.Parent}
	if len(inherited) == 0 {
		equipment, err := kits.EquipmentOf(env.Tx, env.ID)
		if err != nil {
			return nil, err
		}
		sameKit := digest(after.Kit.Tools) == digest(before.Kit.Tools) && after.Kit.EmbeddingURL == before.Kit.EmbeddingURL &&
			slices.Equal(before.Outsiders, after.Outsiders)
		if sameKit && equipment.Sandbox.KitID == "" {
			c.Way, c.Source = ByTerminal, ""
		} else {
			c.Way, c.Source = ByKitEdit, equipment.Kit.Slug
		}
	}
	found := slices.Concat(inherited, after.Kit.wideningsSince(before.Kit), outsiderWidenings(env, before, after))
	if len(found) == 0 {
		return nil, nil
	}
	c.SurroundingsChange = SurroundingsChange{Before: digest(before), After: digest(after), Widenings: string(value.JSON(found))}
	approved, err := isSignedOff(env, c)
	if err != nil {
		return nil, err
	}
	if !approved {
		return &heldWidening{place: place{env.Agent.ID, env.ID}, candidate: c, gate: env.Agent.Slug + "/" + env.Name, first: found[0].Message}, nil
	}
	if err := c.delete(env.Tx); err != nil {
		return nil, err
	}
	return nil, env.Audit("candidate.release", c.ID())
}

// heldWidenings is the error that rolls back a write which widened the surroundings of gated environments without approval.
type heldWidenings struct {
	all []heldWidening
	// authors is empty if the change is the caller's own.
	authors []string
}

// A heldWidening is the part of such a write that one environment's gate holds.
type heldWidening struct {
	place     place
	candidate Candidate
	// gate names the environment as agent/environment. first describes the first of the widenings.
	gate, first string
}

func (h *heldWidenings) Error() string { return h.refusal().Error() }

// refusal returns the problem that tells the user which gates hold the write.
func (h *heldWidenings) refusal() error {
	const maxListed = 20
	refusal := problem.Conflict("gate.blocked", "This widens what a gated environment may do, and needs the approval of a second member.")
	for _, w := range h.all[:min(len(h.all), maxListed)] {
		refusal.Detail += fmt.Sprintf(" The gate of %s holds the candidate %s: %s", w.gate, w.candidate.ID(), w.first)
	}
	if len(h.all) > maxListed {
		refusal.Detail += fmt.Sprintf(" So do %d more gates.", len(h.all)-maxListed)
	}
	refusal.Candidate, refusal.Gate = h.all[0].candidate.ID(), h.all[0].gate
	return refusal
}

// storeHeld stores a candidate for each held widening. If there is a reason, it also overrides their gates.
func (s *Service) storeHeld(ctx context.Context, caller *identity.Caller, held *heldWidenings, reason string) error {
	if len(held.authors) == 0 {
		held.authors = []string{caller.Email}
	}
	for _, w := range held.all {
		err := s.DB.Write(ctx, func(tx *db.Tx) error {
			if err := tx.Lock("agents", w.place.agentID); err != nil {
				return err
			}
			env, err := s.Content.LoadEnvironment(tx, caller, w.place.agentID, w.place.environmentID)
			if err != nil {
				return err
			}
			files := versions.Snapshot{Repo: env.Repo.Repo, Tree: w.candidate.Content.Tree}
			p := &Proposal{Candidate: w.candidate, Files: files, env: env, service: s}
			p.Candidate.Authors.V = held.authors
			if err := p.store(); err != nil {
				return err
			}
			if reason != "" {
				return p.sign(reason)
			}
			review, err := p.Review(false)
			if err != nil || !review.awaitsApproval() {
				return err
			}
			return s.notifyOf(env, review)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
