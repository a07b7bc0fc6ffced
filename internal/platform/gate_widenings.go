package platform

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/platform/gates"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/identity/audit"
	"github.com/archmax/archmax/internal/service/kits"
)

// heldWidenings rolls back a write that widened the surroundings of gated environments without their approval.
type heldWidenings struct {
	all []heldWidening
	// authors is empty if the change is the caller's own.
	authors []string
}

type heldWidening struct {
	place     gates.Place
	candidate gates.Candidate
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

// siteAt reads an environment anew, whatever role the caller has on its agent.
func (c *Caller) siteAt(tx *db.Tx, place gates.Place) (*site, error) {
	b, err := c.openBench(tx, agents.Agent{ID: place.AgentID})
	if err != nil {
		return nil, err
	}
	return b.readySite(place.EnvironmentID)
}

// holdWidenings runs work, and compares the surroundings of each gated environment within reach before and after.
// It spends the approvals of what has widened, or else fails with a *heldWidenings, which [Caller.refuseHeld] takes.
func (c *Caller) holdWidenings(tx *db.Tx, reach gates.Reach, work func() error) error {
	if reach.KitID != "" {
		if err := tx.Lock("kits", reach.KitID); err != nil { // so that no link is made meanwhile
			return err
		}
	}
	places, err := reach.Guarded(tx)
	if err != nil {
		return err
	}
	before, bases := make([]surroundings, len(places)), make([]gates.Content, len(places))
	for i, place := range places {
		s, err := c.siteAt(tx, place)
		if err == nil {
			before[i], err = s.surroundings()
		}
		if err == nil {
			bases[i], err = s.liveContent()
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
		s, err := c.siteAt(tx, place)
		if err != nil {
			return err
		}
		more, err := s.judgeSurroundings(bases[i], before[i])
		if held.all = append(held.all, more...); err != nil {
			return err
		}
	}
	if len(held.all) > 0 {
		return held
	}
	return nil
}

func (s *site) judgeSurroundings(base gates.Content, before surroundings) ([]heldWidening, error) {
	after, err := s.surroundings()
	if err != nil {
		return nil, err
	}
	found, err := s.inheritedWidenings(before, after)
	if err != nil {
		return nil, err
	}
	c := gates.Candidate{EnvironmentID: s.ID, Base: base, Content: base, Way: gates.ByParent, Source: s.Parent}
	if len(found) == 0 {
		o, err := outfitOf(s.tx, s.ID)
		if err != nil {
			return nil, err
		}
		if c.Way, c.Source = gates.ByKitEdit, o.kit.Slug; o.sandbox.KitID == "" && digest(after.Kit.Tools) == digest(before.Kit.Tools) && slices.Equal(before.Outsiders, after.Outsiders) {
			c.Way, c.Source = gates.ByTerminal, ""
		}
	}
	if found = slices.Concat(found, after.Kit.wideningsSince(before.Kit), s.outsiderWidenings(before, after)); len(found) == 0 {
		return nil, nil
	}
	c.Surroundings = gates.Surroundings{Before: digest(before), After: digest(after), Widenings: string(value.JSON(found))}
	approved, err := s.approves(c)
	if err != nil || !approved {
		return []heldWidening{{gates.Place{AgentID: s.agent.ID, EnvironmentID: s.ID}, c, s.agent.Slug + "/" + s.Name, found[0].Message}}, err
	}
	if err := c.Delete(s.tx); err != nil {
		return nil, err
	}
	return nil, s.record("candidate.release", c.ID())
}

// storeHeld makes candidates of what was held. With a reason, it overrides their gates.
func (c *Caller) storeHeld(ctx context.Context, held *heldWidenings, reason string) error {
	if len(held.authors) == 0 {
		held.authors = []string{c.Email}
	}
	for _, w := range held.all {
		err := c.p.db.Write(ctx, func(tx *db.Tx) error {
			if err := tx.Lock("agents", w.place.AgentID); err != nil {
				return err
			}
			s, err := c.siteAt(tx, w.place)
			if err != nil {
				return err
			}
			p := &proposal{s, w.candidate, versions.Snapshot{Repo: s.repo.Repo, Tree: w.candidate.Content.Tree}}
			p.candidate.Authors.V = held.authors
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

// refuseHeld stores the candidates of a write that was held, and gives the refusal. Any other error passes through.
func (c *Caller) refuseHeld(ctx context.Context, err error) error {
	held, is := errors.AsType[*heldWidenings](err)
	if !is {
		return err
	}
	if err := c.storeHeld(ctx, held, ""); err != nil {
		return err
	}
	return held.refusal()
}

// changingGatedKit is changingKit for a change that the gates of the linked environments may hold.
func changingGatedKit[T any](ctx context.Context, k *KitScope, action string, work func(*db.Tx, kits.Kit, *audit.Entry) (T, error)) (T, error) {
	result, err := changingKit(ctx, k, action, func(tx *db.Tx, kit kits.Kit, entry *audit.Entry) (result T, err error) {
		err = k.caller.holdWidenings(tx, gates.Reach{KitID: kit.ID}, func() (err error) {
			result, err = work(tx, kit, entry)
			return err
		})
		return result, err
	})
	return result, k.caller.refuseHeld(ctx, err)
}
