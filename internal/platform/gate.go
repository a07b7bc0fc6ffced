package platform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/platform/gates"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/names"
)

// Gate gives the environment's.
func (e *EnvironmentScope) Gate(ctx context.Context) (gates.Gate, error) {
	return reading(ctx, e, func(s *site) (gates.Gate, error) { return gates.Of(s.tx, s.ID) })
}

// SetGate takes effect at once, and a fork does not copy it.
func (e *EnvironmentScope) SetGate(ctx context.Context, g gates.Gate) (gates.Gate, error) {
	return writing(ctx, e, func(s *site) (gates.Gate, error) {
		g, err := g.Save(s.tx, s.ID)
		return g, cmp.Or(err, s.record("gate.set", g.Mode+": "+strings.Join(g.Checks, ", ")))
	})
}

// A proposal is a candidate for an environment, with the files that it names.
type proposal struct {
	*site
	candidate gates.Candidate
	files     versions.Snapshot
}

func (s *site) liveContent() (gates.Content, error) {
	link, _, err := kits.Of(s.tx, s.ID)
	if errors.Is(err, kits.ErrUnlinked) {
		err = nil
	}
	return gates.Content{Tree: s.draft.Published, KitID: link.KitID}, err
}

// propose takes the caller for the author if no other is known.
func (s *site) propose(way, source string, files versions.Snapshot, authors ...string) (*proposal, error) {
	base, err := s.liveContent()
	c := gates.Candidate{EnvironmentID: s.ID, Base: base, Content: gates.Content{Tree: files.Tree, KitID: base.KitID}, Way: way, Source: source}
	if c.Authors.V = authors; len(authors) == 0 {
		c.Authors.V = []string{s.caller.Email}
	}
	return &proposal{s, c, files}, err
}

func (s *site) proposeDraft() (*proposal, error) {
	files, err := s.draft.Snapshot()
	if err != nil {
		return nil, err
	}
	editors, err := gates.Editors(s.tx, s.ID)
	if err != nil {
		return nil, err
	}
	return s.propose(gates.ByPublish, "", files, editors...)
}

func (s *site) proposePromote() (*proposal, error) {
	plan, err := s.planPromotion()
	if err != nil {
		return nil, err
	}
	return plan.propose()
}

// proposeCommit is the caller's work, and that of whoever published part of it in another environment.
func (s *site) proposeCommit(way, source string, commit git.Hash) (*proposal, error) {
	files, err := s.repo.At(commit)
	if err != nil {
		return nil, err
	}
	authors, err := s.authorsOfNewWork(commit)
	if err != nil {
		return nil, err
	}
	return s.propose(way, source, files, sortedOnce(append(authors, s.caller.Email))...)
}

func (p *promotion) propose() (*proposal, error) {
	authors, err := p.child.authorsFor(p.parent, p.child.draft.Head)
	if err != nil {
		return nil, err
	}
	return p.parent.propose(gates.ByPromote, p.child.Name, p.result, authors...)
}

// store keeps the files in a commit that no branch has, where any node's checks find them.
func (p *proposal) store() (err error) {
	c := &p.candidate
	if err := p.bindToKit(c); err != nil {
		return err
	}
	if *c, err = c.Known(p.tx); err == nil && c.Commit.IsZero() {
		if c.Way == gates.ByPublish {
			_, err = p.draft.Stage()
		}
		c.Commit, c.CreatedAt = p.repo.StageCommit(git.Commit{Tree: c.Content.Tree, Message: "Candidate"}, p.author()), p.tx.Now
		err = cmp.Or(err, p.repo.Store(c.Commit))
	}
	if err != nil {
		return err
	}
	return c.Save(p.tx)
}

// A clearance lets one candidate through.
type clearance struct {
	candidateID string
	gate        string
	gates.Signatures
}

// An Overriding lets an administrator release what the gate holds.
type Overriding struct {
	Override string `json:"override,omitempty" doc:"An administrator's reason for releasing it whatever the gate says. It is stored with the version."`
}

// gated runs a write that may release, or may widen what a gated environment inherits. The write can run more than once.
func (a *AgentScope) gated(ctx context.Context, in Overriding, propose func(*bench) (*proposal, error), write func(*bench) error) error {
	reason, err := names.Text("reason", in.Override, maxDescription)
	if err != nil {
		return err
	}
	if reason != "" && !a.role.Grants(access.GateAgent) {
		return errNoOverride
	}
	watched := func(b *bench) error {
		return a.caller.holdWidenings(b.tx, gates.Reach{AgentID: a.agent.ID}, func() error { return write(b) })
	}
	err = a.throughGate(ctx, reason, propose, watched)
	held, is := errors.AsType[*heldWidenings](err)
	if !is {
		return err
	}
	if propose != nil {
		held.authors = a.authorsOf(ctx, propose)
	}
	if err := a.caller.storeHeld(ctx, held, reason); err != nil {
		return err
	}
	if reason == "" {
		return held.refusal()
	}
	return a.caller.refuseHeld(ctx, a.throughGate(ctx, reason, propose, watched))
}

// authorsOf gives none for a write that turns out to release nothing, such as a change of parent.
func (a *AgentScope) authorsOf(ctx context.Context, propose func(*bench) (*proposal, error)) (authors []string) {
	_ = a.read(ctx, func(b *bench) error {
		p, err := propose(b)
		if err == nil {
			authors = p.candidate.Authors.V
		}
		return err
	})
	return authors
}

// throughGate runs a write. If the environment's own gate holds that, it stores the candidate, judges it outside any
// write since that takes time, and if it passes runs the write again. The write must check by [site.passGate].
func (a *AgentScope) throughGate(ctx context.Context, reason string, propose func(*bench) (*proposal, error), write func(*bench) error) error {
	if err := a.write(ctx, write); !errors.Is(err, errHeld) {
		return err
	}
	var held *proposal
	err := a.write(ctx, func(b *bench) (err error) {
		if held, err = propose(b); err == nil {
			err = held.store()
		}
		if err == nil && reason != "" {
			err = held.sign(reason)
		}
		return err
	})
	if err != nil {
		return err
	}
	target := a.Environment(held.ID)
	review, err := target.Review(ctx, held.candidate.ID(), false)
	if err != nil {
		return err
	}
	if review.Blocked {
		return target.refuse(ctx, review)
	}
	return a.write(ctx, func(b *bench) error {
		b.cleared = clearance{review.ID, fmt.Sprint(review.Gate), review.Signatures}
		return write(b)
	})
}

// gated is the agent's, on this environment.
func (e *EnvironmentScope) gated(ctx context.Context, in Overriding, propose func(*site) (*proposal, error), write func(*site) error) error {
	if propose == nil {
		return e.agent.gated(ctx, in, nil, e.onSite(write))
	}
	return e.agent.gated(ctx, in, func(b *bench) (*proposal, error) {
		s, err := b.readySite(e.name)
		if err != nil {
			return nil, err
		}
		return propose(s)
	}, e.onSite(write))
}

var (
	errHeld       = problem.Conflict("gate.moved", "The environment, the candidate or the gate changed during the checks. Try again.")
	errNoOverride = problem.Forbidden("Overriding the gate needs %s, from the role %s or above.", access.GateAgent, access.GateAgent.Least())
)

// passGate is on every way into an environment. It gives the signatures that let the content in, which are then spent.
func (s *site) passGate(next func(gates.Content) gates.Content) (none gates.Signatures, err error) {
	gate, err := gates.Of(s.tx, s.ID)
	if err != nil || !gate.Enforced() {
		return none, err
	}
	base, err := s.liveContent()
	c := gates.Candidate{EnvironmentID: s.ID, Base: base, Content: next(base)}
	if err == nil {
		err = s.bindToKit(&c)
	}
	switch {
	case err != nil || c.Content == base:
		return none, err
	case s.cleared.candidateID != c.ID() || s.cleared.gate != fmt.Sprint(gate):
		return none, errHeld
	}
	return s.cleared.Signatures, c.Delete(s.tx)
}

// refuse starts the checks that have not run, unless a quick one has failed already.
func (e *EnvironmentScope) refuse(ctx context.Context, r Review) error {
	var unrun []string
	for _, check := range r.Checks {
		if check.Required && check.Status == checkFailed {
			unrun = nil
			break
		}
		if check.Required && check.Status == checkPending && check.Name != gates.Approval {
			unrun = append(unrun, check.Name)
		}
	}
	if unrun != nil {
		var err error
		if r, err = e.RunChecks(ctx, r.ID, CheckRun{unrun}, false); err != nil {
			return err
		}
	}
	refusal := problem.Conflict("gate.blocked", "The gate of %s holds the candidate %s.", r.Environment, r.ID)
	for _, check := range r.Checks {
		if check.holds() {
			refusal.Detail += " " + check.Detail
		}
	}
	refusal.Candidate, refusal.Gate = r.ID, e.agent.agent.Slug+"/"+r.Environment
	return refusal
}
