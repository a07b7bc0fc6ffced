package platform

import (
	"context"
	"fmt"

	"github.com/archmax/archmax/internal/analysis/cases"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/identity/audit"
)

// admitRealCall judges a case's call of a tool that acts, and writes it to the audit log before it runs.
// runner is the member who started the evaluation.
func (r *run) admitRealCall(ctx context.Context, in setting, runner string, call cases.RealCall) error {
	return r.p.db.Write(ctx, func(tx *db.Tx) error {
		if err := r.lease.Check(tx); err != nil {
			return err
		}
		return r.p.onPlace(tx, r.lease.Place, func(s *site) error {
			why, err := s.whyNotAfterDecide(in, runner, call)
			if err != nil {
				return err
			}
			if why != "" {
				return fmt.Errorf("%s was not called, because a case's decide is nobody's approval, and %s. "+
					"Mock the call, or have an approver run the case in an environment with test credentials of its own", call.Tool.Name, why)
			}
			return audit.Record(tx, s.agent.OrganizationID, audit.Entry{
				Actor: runner, Action: "evaluation.call", AgentID: s.agent.ID, Target: s.agent.Slug + "/" + s.Name,
				Detail: fmt.Sprintf("%s, from %s in the evaluation %s", call.Tool.Name, call.Case, r.lease.ID),
			})
		})
	})
}

// whyNotAfterDecide is empty if the case has decided nothing, or if the runner could have made each
// of its decisions and the tool is this environment's own, with no gate over it.
func (s *site) whyNotAfterDecide(in setting, runner string, call cases.RealCall) (string, error) {
	if len(call.Decided) == 0 {
		return "", nil
	}
	member, err := s.decider(runner)
	if err != nil {
		return "", err
	}
	for _, q := range call.Decided {
		if !mayDecide(member, &q) {
			return runner + " is not an approver of " + q.State, nil
		}
	}
	holds, err := s.holdsOfEveryGate("the gate of %s is enforced")
	if err != nil {
		return "", err
	}
	if in.restraint, err = s.restraintOf(holds, s.published(), in); err != nil {
		return "", err
	}
	if why := in.whyWithheld(call.Tool); why != "" {
		return why, nil
	}
	c, found := in.connections[call.Tool.Connection]
	if !found {
		shared, err := s.tx.Has("SELECT 1 FROM kit_links WHERE kit_id = $1 AND id <> $2", in.kit.ID, s.ID)
		if !shared {
			return "", err
		}
		return "another environment uses the kit " + in.kit.Slug + " too", nil
	}
	own := c.InheritedFrom == ""
	if credential, held := in.credentials[c.parsed.Credential]; held {
		own = credential.EnvironmentID == s.ID
	}
	if !own {
		return "the connection " + c.Slug + " or its credential belongs to another environment", nil
	}
	return "", nil
}
