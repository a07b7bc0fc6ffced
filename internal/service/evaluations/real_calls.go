package evaluations

import (
	"context"
	"fmt"
	"slices"

	"github.com/archmax/archmax/internal/analysis/cases"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/decisions"
	"github.com/archmax/archmax/internal/service/gate"
	"github.com/archmax/archmax/internal/service/identity/audit"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/resources"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// admitRealCall decides whether a case may call a tool that acts, and writes the call to the audit log before it runs.
// It also notes the case, which the next node must not run again.
func (s *Service) admitRealCall(ctx context.Context, p *progress, res resources.Resources, call cases.RealCall) error {
	member := p.Actor
	return s.DB.Write(ctx, func(tx *db.Tx) error {
		if err := p.run.Lease.Check(tx); err != nil {
			return err
		}
		env, err := s.Content.LoadPlace(tx, p.run.Lease.Place)
		if err != nil {
			return err
		}
		why, err := whyNotAfterDecide(env, res, member, call)
		if err != nil {
			return err
		}
		if why != "" {
			return fmt.Errorf("%s was not called, because a case's decide is nobody's approval, and %s. "+
				"Mock the call, or have an approver run the case in an environment with test credentials of its own", call.Tool.Name, why)
		}
		if err := p.noteRealCall(tx, call.Case); err != nil {
			return err
		}
		return audit.Record(tx, env.Agent.OrganizationID, audit.Entry{
			Actor: member, Action: "evaluation.call", AgentID: env.Agent.ID, Target: env.Agent.Slug + "/" + env.Name,
			Detail: fmt.Sprintf("%s, from %s in the evaluation %s", call.Tool.Name, call.Case, p.run.Lease.ID),
		})
	})
}

// whyNotAfterDecide keeps a case's decide steps from standing in for real approvals. It returns no reason if the case
// has decided nothing, or if the member could have made each decision and the tool is this environment's own, with no gate over it.
func whyNotAfterDecide(env *content.EnvironmentTx, res resources.Resources, email string, call cases.RealCall) (string, error) {
	if len(call.Decided) == 0 {
		return "", nil
	}
	member, err := decisions.Decider(env, email)
	if err != nil {
		return "", err
	}
	// The member who runs a case has, in effect, made its request and each of its decisions.
	roles := []string{workflow.Requester}
	for _, q := range call.Decided {
		if !decisions.MayDecide(member, &q) {
			return email + " is not an approver of " + q.State, nil
		}
		if q.Quorum > 1 || slices.ContainsFunc(q.NotBy, func(barred string) bool { return slices.Contains(roles, barred) }) {
			return "the decision at " + q.State + " needs more than one person", nil
		}
		roles = append(roles, q.State)
	}
	holds, err := gate.HoldsOfEveryGate(env, "the gate of %s is enforced")
	if err != nil {
		return "", err
	}
	restraint, err := gate.RestraintOf(env, holds, env.Published(), res)
	if err != nil {
		return "", err
	}
	if why := restraint.WhyWithheld(res, call.Tool); why != "" {
		return why, nil
	}
	c, found := res.Connections[call.Tool.Connection]
	if !found {
		linked, err := kits.LinkedIDs(env.Tx, res.Kit.ID)
		if !slices.ContainsFunc(linked, func(id string) bool { return id != env.ID }) {
			return "", err
		}
		return "another environment uses the kit " + res.Kit.Slug + " too", nil
	}
	own := c.InheritedFrom == ""
	if credential, held := res.Credentials[c.Credential]; held {
		own = credential.EnvironmentID == env.ID
	}
	if holder := res.SignIns[c.Slug]; holder != "" {
		own = holder == env.ID
	}
	if !own {
		return "the connection " + c.Slug + " or its credential belongs to another environment", nil
	}
	return "", nil
}
