package platform

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/decisions"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A Choice is a person's answer at a human state.
type Choice struct {
	To      string `json:"to"`
	Comment string `json:"comment,omitempty" maxLength:"100000"`
	Seq     int    `json:"seq,omitempty" doc:"The pending decision's. With it, an old page cannot decide a later question."`
}

// Decide is accepted or refused at once, and never waits behind another firing.
func (e *EnvironmentScope) Decide(ctx context.Context, name string, choice Choice, with Envelope) (Receipt, error) {
	in := input{To: choice.To, Comment: choice.Comment}
	return e.resume(ctx, name, sessions.Decide, &in, with, func(s *site, row sessions.Row) error {
		if row.Status != session.AwaitingDecision {
			return notWaiting(row, "a decision")
		}
		q := settledSummary(row).Decision
		in.Seq = q.Seq
		if err := s.acceptChoice(row, row.Firings+1, q, choice, decisions.Ruling{Member: s.caller.Email, APIKeyID: s.caller.keyID}); err != nil {
			return err
		}
		return s.record("session.decide", row.Name+" to "+choice.To)
	})
}

// decider gives nil for someone whose role does not let them decide the agent's sessions.
func (s *site) decider(email string) (*decisions.Member, error) {
	organization := s.agent.OrganizationID
	user, found, err := access.UserByEmail(s.tx, email)
	if !found { // as a tenant is not
		return nil, err
	}
	standing, err := access.StandingOf(s.tx, organization, user.ID)
	if err != nil {
		return nil, err
	}
	roles, err := access.RolesOf(s.tx, organization, user.ID, standing.Rank)
	role := roles.On(s.agent.ID)
	if err != nil || !role.Grants(access.DecideSessions) {
		return nil, err
	}
	membership, err := access.MembershipOf(s.tx, organization, email)
	return &decisions.Member{Email: email, Groups: membership.On(s.agent.ID), Administers: role.Includes(access.Administrator)}, err
}

func mayDecide(m *decisions.Member, q *session.Decision) bool {
	return m != nil && q != nil && m.Among(q.Approvers)
}

// acceptChoice is the only way to a receipt, and no decision is carried out without one. v says who decides.
func (s *site) acceptChoice(row sessions.Row, firing int64, q *session.Decision, choice Choice, v decisions.Ruling) error {
	member, err := s.decider(v.Member)
	if err != nil {
		return err
	}
	if !mayDecide(member, q) {
		refusal := problem.Forbidden("%s is not an approver of %s in the session %s. It is for %s to decide.",
			v.Member, q.State, row.Name, cmp.Or(strings.Join(q.Approvers, " or "), "an operator"))
		refusal.Code = "decision.not_approver"
		return refusal
	}
	if err := engine.CheckChoice(q, engine.Choice(choice)); err != nil {
		return problem.Conflict("session.refused", "%s.", capitalized(err))
	}
	edge := q.Transitions[slices.IndexFunc(q.Transitions, func(t workflow.Transition) bool { return t.To == choice.To })]
	v.Workflow, v.Mode, v.Commit = row.Workflow, row.Mode, row.Commit
	v.Seq, v.State, v.Title, v.Approvers = q.Seq, q.State, q.Title, q.Approvers
	v.To, v.Edge, v.Comment = edge.To, edge.Type, choice.Comment
	v.Frozen, v.Lasts = q.Frozen, q.Lasts
	for _, allowance := range q.Allows {
		if allowance.To == edge.To {
			v.Allowed = append(v.Allowed, decisions.Allowed{Tool: allowance.Tool, Where: allowance.Where, Later: allowance.Later})
		}
	}
	if row.Commit.IsZero() {
		draft, err := s.draft.Snapshot()
		if err != nil {
			return err
		}
		v.Tree = draft.Tree
	}
	if v.Evidence, err = (decisions.Ref{SessionID: row.ID, Seq: q.Seq}).Evidence(s.tx, q.Evidence); err != nil {
		return err
	}
	return decisions.Firing{SessionID: row.ID, Number: firing}.Accept(s.tx, s.ID, row.Name, v)
}

// attended reports whether it is people who answer the session's human states.
func attended(row sessions.Row) bool {
	return row.Mode == sessions.Production || row.Mode == sessions.Testing
}

// conclude completes the receipt of a decision that is being settled.
func conclude(tx *db.Tx, row sessions.Row, f sessions.Firing, refusal *problem.Problem) error {
	if f.Kind != sessions.Decide {
		return nil
	}
	f, err := row.Firing(tx, f.Number) // which has started by now, if it ever does
	if err != nil {
		return err
	}
	var why string
	if refusal != nil && !f.Started() {
		why = refusal.Detail
	}
	return decisions.Firing{SessionID: row.ID, Number: f.Number}.Conclude(tx, why)
}

// Receipts lists the newest first, with those of deleted sessions. sessionName is empty for all.
func (e *EnvironmentScope) Receipts(ctx context.Context, sessionName string, at db.Cursor) (db.Page[decisions.Attestation], error) {
	return reading(ctx, e, func(s *site) (db.Page[decisions.Attestation], error) {
		return decisions.Receipts(s.tx, s.ID, session.RootID(sessionName), at)
	})
}
