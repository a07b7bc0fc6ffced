package decisions

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/service/wire"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A Choice is a person's answer at a human state.
type Choice struct {
	To      string `json:"to"`
	Comment string `json:"comment,omitempty" maxLength:"100000"`
	Seq     int    `json:"seq,omitempty" doc:"The pending decision's. With it, an old page cannot decide a later question."`
}

// Decider gives nil for someone whose role does not let them decide the agent's sessions.
func Decider(env *content.EnvironmentTx, email string) (*Member, error) {
	organization := env.Agent.OrganizationID
	user, found, err := access.UserByEmail(env.Tx, email)
	if !found { // as a tenant is not
		return nil, err
	}
	standing, err := access.StandingOf(env.Tx, organization, user.ID)
	if err != nil {
		return nil, err
	}
	roles, err := access.RolesOf(env.Tx, organization, user.ID, standing.Rank)
	role := roles.On(env.Agent.ID)
	if err != nil || !role.Grants(access.DecideSessions) {
		return nil, err
	}
	membership, err := access.MembershipOf(env.Tx, organization, email)
	return &Member{Email: email, Groups: membership.On(env.Agent.ID), Administers: role.Includes(access.Administrator)}, err
}

func MayDecide(m *Member, q *session.Decision) bool {
	return m != nil && q != nil && m.Among(q.Approvers)
}

// AcceptChoice is the only way to a receipt, and no decision is carried out without one. v says who decides.
func AcceptChoice(env *content.EnvironmentTx, row sessions.Row, firing int64, q *session.Decision, choice Choice, v Ruling) error {
	member, err := Decider(env, v.Member)
	if err != nil {
		return err
	}
	if !MayDecide(member, q) {
		refusal := problem.Forbidden("%s is not an approver of %s in the session %s. It is for %s to decide.",
			v.Member, q.State, row.Name, cmp.Or(strings.Join(q.Approvers, " or "), "an operator"))
		refusal.Code = "decision.not_approver"
		return refusal
	}
	if err := engine.CheckChoice(q, engine.Choice(choice)); err != nil {
		return problem.Conflict("session.refused", "%s.", problem.Capitalized(err))
	}
	edge := q.Transitions[slices.IndexFunc(q.Transitions, func(t workflow.Transition) bool { return t.To == choice.To })]
	v.Workflow, v.Mode, v.Commit = row.Workflow, row.Mode, row.Commit
	v.Seq, v.State, v.Title, v.Approvers = q.Seq, q.State, q.Title, q.Approvers
	v.To, v.Edge, v.Comment = edge.To, edge.Type, choice.Comment
	v.Frozen, v.Lasts = q.Frozen, q.Lasts
	for _, allowance := range q.Allows {
		if allowance.To == edge.To {
			v.Allowed = append(v.Allowed, Allowed{Tool: allowance.Tool, Where: allowance.Where, Later: allowance.Later})
		}
	}
	if row.Commit.IsZero() {
		draft, err := env.Draft.Snapshot()
		if err != nil {
			return err
		}
		v.Tree = draft.Tree
	}
	if v.Evidence, err = (Ref{SessionID: row.ID, Seq: q.Seq}).Evidence(env.Tx, q.Evidence); err != nil {
		return err
	}
	return Firing{SessionID: row.ID, Number: firing}.Accept(env.Tx, env.ID, row.Name, v)
}

// NeedsPeople reports whether it is people who answer the session's human states.
func NeedsPeople(row sessions.Row) bool {
	return row.Mode == sessions.Production || row.Mode == sessions.Testing
}

// Conclude completes the receipt of a decision that is being settled.
func Conclude(tx *db.Tx, row sessions.Row, f sessions.Firing, refusal *problem.Problem) error {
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
	return Firing{SessionID: row.ID, Number: f.Number}.Conclude(tx, why)
}

// Receipts lists the newest first, with those of deleted sessions. sessionName is empty for all.
func (s *Service) Receipts(ctx context.Context, ref *content.EnvironmentRef, sessionName string, at db.Cursor) (db.Page[Attestation], error) {
	return content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (db.Page[Attestation], error) {
		return Receipts(env.Tx, env.ID, session.RootID(sessionName), at)
	})
}

// OpenEvidence reads a file as it was shown with one of a session's decisions, pending or past.
func (s *Service) OpenEvidence(ctx context.Context, ref *content.EnvironmentRef, name string, seq int, path string) (d wire.Download, err error) {
	file, err := content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (Evidence, error) {
		row, err := env.Caller.Reaches(sessions.Find(env.Tx, env.ID, name))
		if err != nil {
			return Evidence{}, err
		}
		return Ref{SessionID: row.ID, Seq: seq}.Frozen(env.Tx, path)
	})
	if d.Hash = file.Hash; err == nil {
		d.ReadSeekCloser, err = s.Blobs.Open(ctx, ref.Agent.Agent.OrganizationID, file.Hash)
	}
	return d, err
}
