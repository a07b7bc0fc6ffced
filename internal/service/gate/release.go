package gate

import (
	"context"
	"errors"
	"fmt"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/names"
)

// A Pass lets one candidate through.
type Pass struct {
	candidateID string
	gate        string
	Signatures
}

// An Overriding lets an administrator release what the gate holds.
type Overriding struct {
	Override string `json:"override,omitempty" doc:"An administrator's reason for releasing it whatever the gate says. It is stored with the version."`
}

// WriteAgent runs a write that may release, or may widen what a gated environment inherits. The write can run more than once.
func (s *Service) WriteAgent(ctx context.Context, opened *identity.OpenedAgent, in Overriding, propose func(*content.AgentTx) (*Proposal, error), write func(*content.AgentTx, Pass) error) error {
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
	err = s.throughGate(ctx, opened, reason, propose, watched)
	held, is := errors.AsType[*heldWidenings](err)
	if !is {
		return err
	}
	if propose != nil {
		held.authors = s.authorsOf(ctx, opened, propose)
	}
	if err := s.storeHeld(ctx, opened.Caller, held, reason); err != nil {
		return err
	}
	if reason == "" {
		return held.refusal()
	}
	return s.RefuseHeld(ctx, opened.Caller, s.throughGate(ctx, opened, reason, propose, watched))
}

// authorsOf gives none for a write that turns out to release nothing, such as a change of parent.
func (s *Service) authorsOf(ctx context.Context, opened *identity.OpenedAgent, propose func(*content.AgentTx) (*Proposal, error)) (authors []string) {
	_ = s.Content.ReadAgent(ctx, opened, func(agent *content.AgentTx) error {
		p, err := propose(agent)
		if err == nil {
			authors = p.Candidate.Authors.V
		}
		return err
	})
	return authors
}

// throughGate runs a write. If the environment's own gate holds that, it stores the candidate, judges it outside any
// write since that takes time, and if it passes runs the write again. The write must check by [site.passGate].
func (s *Service) throughGate(ctx context.Context, opened *identity.OpenedAgent, reason string, propose func(*content.AgentTx) (*Proposal, error), write func(*content.AgentTx, Pass) error) error {
	withoutPass := func(agent *content.AgentTx) error { return write(agent, Pass{}) }
	if err := s.Content.WriteAgent(ctx, opened, withoutPass); !errors.Is(err, errHeld) {
		return err
	}
	var held *Proposal
	err := s.Content.WriteAgent(ctx, opened, func(agent *content.AgentTx) (err error) {
		if held, err = propose(agent); err == nil {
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
	target := content.RefTo(opened, held.ID)
	review, err := s.Review(ctx, target, held.Candidate.ID(), false)
	if err != nil {
		return err
	}
	if review.Blocked {
		return s.refuse(ctx, target, review)
	}
	return s.Content.WriteAgent(ctx, opened, func(agent *content.AgentTx) error {
		return write(agent, Pass{review.ID, fmt.Sprint(review.Gate), review.Signatures})
	})
}

// WriteEnvironment is WriteAgent for a write to one environment.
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

var (
	errHeld       = problem.Conflict("gate.moved", "The environment, the candidate or the gate changed during the checks. Try again.")
	errNoOverride = problem.Forbidden("Overriding the gate needs %s, from the role %s or above.", access.GateAgent, access.GateAgent.Least())
)

// Admit is on every way into an environment. It gives the signatures that let the content in, which are then spent.
func (s *Service) Admit(env *content.EnvironmentTx, pass Pass, next func(Content) Content) (none Signatures, err error) {
	gate, err := Of(env.Tx, env.ID)
	if err != nil || !gate.Enforced() {
		return none, err
	}
	base, err := LiveContent(env)
	c := Candidate{EnvironmentID: env.ID, Base: base, Content: next(base)}
	if err == nil {
		err = s.bindToKit(env, &c)
	}
	switch {
	case err != nil || c.Content == base:
		return none, err
	case pass.candidateID != c.ID() || pass.gate != fmt.Sprint(gate):
		return none, errHeld
	}
	return pass.Signatures, c.Delete(env.Tx)
}

// refuse starts the checks that have not run, unless a quick one has failed already.
func (s *Service) refuse(ctx context.Context, ref *content.EnvironmentRef, r Review) error {
	var unrun []string
	for _, check := range r.Checks {
		if check.Required && check.Status == checkFailed {
			unrun = nil
			break
		}
		if check.Required && check.Status == checkPending && check.Name != Approval {
			unrun = append(unrun, check.Name)
		}
	}
	if unrun != nil {
		var err error
		if r, err = s.RunChecks(ctx, ref, r.ID, CheckRun{unrun}, false); err != nil {
			return err
		}
	}
	refusal := problem.Conflict("gate.blocked", "The gate of %s holds the candidate %s.", r.Environment, r.ID)
	for _, check := range r.Checks {
		if check.holds() {
			refusal.Detail += " " + check.Detail
		}
	}
	refusal.Candidate, refusal.Gate = r.ID, ref.Agent.Agent.Slug+"/"+r.Environment
	return refusal
}
