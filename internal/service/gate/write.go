package gate

import (
	"context"
	"errors"
	"fmt"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/names"
)

// WriteAgent runs a write that a gate may hold: one that brings new content into an environment, or one that changes
// what a gated environment inherits.
//
// The write must hand its Pass to [Service.Admit] before it changes an environment's content. It can run several times,
// each time in a new transaction, and only the last run is committed. propose describes the same change as a candidate.
// It may be nil if the write never calls Admit.
//
// If a gate holds the change, WriteAgent stores the candidate and returns a gate.blocked problem that names it.
func (s *Service) WriteAgent(ctx context.Context, opened *identity.OpenedAgent, in Overriding,
	propose func(*content.AgentTx) (*Proposal, error), write func(*content.AgentTx, Pass) error) error {
	reason, err := names.Text("reason", in.Override, content.MaxDescription)
	if err != nil {
		return err
	}
	if reason != "" && !opened.Role.Grants(access.GateAgent) {
		return errNoOverride
	}
	watched := func(agent *content.AgentTx, pass Pass) error {
		return s.HoldWidenings(agent.Tx, opened.Caller, Reach{AgentID: opened.Agent.ID}, func() error { return write(agent, pass) })
	}
	err = s.writeThroughGate(ctx, opened, reason, propose, watched)
	held, isHeld := errors.AsType[*heldWidenings](err)
	if !isHeld {
		return err
	}

	// The write was rolled back because it widens the surroundings of a gated environment.
	if propose != nil {
		held.authors = s.proposedAuthors(ctx, opened, propose)
	}
	if err := s.storeHeld(ctx, opened.Caller, held, reason); err != nil {
		return err
	}
	if reason == "" {
		return held.refusal()
	}
	// storeHeld has overridden those gates, so the write can go through now.
	return s.RefuseHeld(ctx, opened.Caller, s.writeThroughGate(ctx, opened, reason, propose, watched))
}

// WriteEnvironment is [Service.WriteAgent] for a write to one environment.
func (s *Service) WriteEnvironment(ctx context.Context, ref *content.EnvironmentRef, in Overriding,
	propose func(*content.EnvironmentTx) (*Proposal, error), write func(*content.EnvironmentTx, Pass) error) error {
	writeAgent := func(agent *content.AgentTx, pass Pass) error {
		env, err := agent.LoadReady(ref.Name)
		if err != nil {
			return err
		}
		return write(env, pass)
	}
	if propose == nil {
		return s.WriteAgent(ctx, ref.Agent, in, nil, writeAgent)
	}
	return s.WriteAgent(ctx, ref.Agent, in, func(agent *content.AgentTx) (*Proposal, error) {
		env, err := agent.LoadReady(ref.Name)
		if err != nil {
			return nil, err
		}
		return propose(env)
	}, writeAgent)
}

// Relink changes the environment's kit by calling write, if the gate allows it. find returns the new kit, or a kit
// without an ID to unlink the current one. override is an administrator's reason for overriding the gate, or empty.
func (s *Service) Relink(ctx context.Context, ref *content.EnvironmentRef, override string,
	find func(*content.EnvironmentTx) (kits.Row, error), write func(*content.EnvironmentTx, kits.Row) error) error {
	propose := func(env *content.EnvironmentTx) (*Proposal, error) {
		kit, err := find(env)
		if err != nil {
			return nil, err
		}
		p, err := s.propose(env, ByKit, kit.Slug, env.Published())
		if err != nil {
			return nil, err
		}
		p.Candidate.Content.KitID = kit.ID
		return p, nil
	}
	return s.WriteEnvironment(ctx, ref, Overriding{Override: override}, propose, func(env *content.EnvironmentTx, pass Pass) error {
		kit, err := find(env)
		if err != nil {
			return err
		}
		if _, err := s.Admit(env, pass, func(c Content) Content { return Content{Tree: c.Tree, KitID: kit.ID} }); err != nil {
			return err
		}
		return write(env, kit)
	})
}

// An Overriding is the part of a request by which an administrator releases what the gate would hold.
type Overriding struct {
	Override string `json:"override,omitempty" doc:"An administrator's reason for releasing it whatever the gate says. It is stored with the version."`
}

// A Pass shows that one candidate has passed its review. The zero Pass is enough only where no gate is enforced.
type Pass struct {
	candidateID string
	// gate is the gate's settings at the time of the review. The Pass is void if they have changed since.
	gate       string
	signatures Signatures
}

var (
	// errNoPass is how Admit refuses. After a write's first run it means that the change needs a review. It reaches the
	// user only if the write fails again with a Pass, and is worded for that case.
	errNoPass     = problem.Conflict("gate.moved", "The environment, the candidate or the gate changed during the checks. Try again.")
	errNoOverride = problem.Forbidden("Overriding the gate needs %s, from the role %s or above.", access.GateAgent, access.GateAgent.Least())
)

// Admit checks that the environment's content may change to what next makes of it. Under an enforced gate, that takes
// a Pass for exactly this change. Admit returns the signatures that let the change in. It deletes the candidate, so
// that they cannot be used again.
func (s *Service) Admit(env *content.EnvironmentTx, pass Pass, next func(Content) Content) (Signatures, error) {
	gate, err := gateOf(env.Tx, env.ID)
	if err != nil || !gate.Enforced() {
		return Signatures{}, err
	}
	base, err := liveContent(env)
	if err != nil {
		return Signatures{}, err
	}
	c := Candidate{EnvironmentID: env.ID, Base: base, Content: next(base)}
	if err := s.bindToKit(env, &c); err != nil {
		return Signatures{}, err
	}
	if c.Content == base {
		return Signatures{}, nil
	}
	if pass.candidateID != c.ID() || pass.gate != fmt.Sprint(gate) {
		return Signatures{}, errNoPass
	}
	return pass.signatures, c.delete(env.Tx)
}

// writeThroughGate first tries the write without a Pass. If Admit refuses, it stores the candidate and reviews it.
// The review takes time, so it runs outside any write. If the candidate passes, the write runs again with a Pass.
func (s *Service) writeThroughGate(ctx context.Context, opened *identity.OpenedAgent, reason string,
	propose func(*content.AgentTx) (*Proposal, error), write func(*content.AgentTx, Pass) error) error {
	err := s.Content.WriteAgent(ctx, opened, func(agent *content.AgentTx) error { return write(agent, Pass{}) })
	if !errors.Is(err, errNoPass) {
		return err
	}
	var candidate Candidate
	err = s.Content.WriteAgent(ctx, opened, func(agent *content.AgentTx) error {
		p, err := propose(agent)
		if err != nil {
			return err
		}
		if err := p.store(); err != nil {
			return err
		}
		candidate = p.Candidate
		if reason == "" {
			return nil
		}
		return p.sign(reason)
	})
	if err != nil {
		return err
	}
	target := content.RefTo(opened, candidate.EnvironmentID)
	review, err := s.Review(ctx, target, candidate.ID(), false)
	if err != nil {
		return err
	}
	if review.Blocked {
		return s.refuseBlocked(ctx, target, review)
	}
	pass := Pass{candidateID: review.ID, gate: fmt.Sprint(review.Gate), signatures: review.Signatures}
	return s.Content.WriteAgent(ctx, opened, func(agent *content.AgentTx) error { return write(agent, pass) })
}

// refuseBlocked returns the problem that says why a candidate is blocked. First it asks for the approval and starts
// the checks that have not run, so that a later attempt can pass.
func (s *Service) refuseBlocked(ctx context.Context, ref *content.EnvironmentRef, r Review) error {
	if err := s.askForApproval(ctx, ref, r); err != nil {
		return err
	}
	if checks := r.checksToStart(); checks != nil {
		var err error
		if r, err = s.RunChecks(ctx, ref, r.ID, CheckRun{Checks: checks}, false); err != nil {
			return err
		}
	}
	refusal := problem.Conflict("gate.blocked", "The gate of %s holds the candidate %s.", r.Environment, r.ID)
	for _, check := range r.Checks {
		if check.blocks() {
			refusal.Detail += " " + check.Detail
		}
	}
	refusal.Candidate, refusal.Gate = r.ID, ref.Agent.Agent.Slug+"/"+r.Environment
	return refusal
}

// proposedAuthors returns the authors of what propose proposes. It returns none if propose fails, as it may for a write
// that brings no new files, such as a change of parent.
func (s *Service) proposedAuthors(ctx context.Context, opened *identity.OpenedAgent, propose func(*content.AgentTx) (*Proposal, error)) (authors []string) {
	_ = s.Content.ReadAgent(ctx, opened, func(agent *content.AgentTx) error {
		p, err := propose(agent)
		if err != nil {
			return err
		}
		authors = p.Candidate.Authors.V
		return nil
	})
	return authors
}
