package decisions

import (
	"cmp"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A Ref identifies one decision of a root session.
type Ref struct {
	// SessionID is the id of the session's row, not the name that users see.
	SessionID string
	// Seq is the number of the decision within the session.
	Seq int
}

// NeedsPeople reports whether people answer the session's human states. In an evaluation, for example, they do not.
func NeedsPeople(row sessions.Row) bool {
	return row.Mode == sessions.Production || row.Mode == sessions.Testing
}

// Present updates the inboxes after a session's turn has ended. If the session waits for a new decision, Present stores
// its evidence and queues its announcement in the same transaction, so that nobody can decide before they exist.
// The caller must have locked the session.
func (s *Service) Present(tx *db.Tx, row sessions.Row, state *session.Session, files []Evidence) error {
	if state.Decisions == 0 || !NeedsPeople(row) {
		return nil
	}
	if state.Park == nil || state.Park.Decision == nil {
		return removeFromInboxes(tx, row.ID)
	}
	decision := state.Park.Decision
	ref := Ref{SessionID: row.ID, Seq: decision.Seq}
	if err := ref.Keep(tx, row.OrganizationID, files); err != nil {
		return err
	}
	if replay, err := row.Replay(tx); err != nil || replay.Dry() { // A replay that is not live asks nobody.
		return err
	}
	if isNew, err := ref.addToInboxes(tx, row.OrganizationID, row.AgentID, decision.Approvers); err != nil || !isNew {
		return err
	}
	return s.announce(tx, row, decision)
}

// A Choice is a person's answer at a human state.
type Choice struct {
	To      string `json:"to"`
	Comment string `json:"comment,omitempty" maxLength:"100000"`
	Seq     int    `json:"seq,omitempty" doc:"The pending decision's. With it, an old page cannot decide a later question."`
}

// AcceptChoice checks that a member may make a choice, and writes its receipt. No decision is carried out without one.
// firing is the number of the firing that carries the choice. The caller says in ruling who decides, and AcceptChoice
// fills in the rest.
func AcceptChoice(env *content.EnvironmentTx, row sessions.Row, firing int64, decision *session.Decision, choice Choice, ruling Ruling) error {
	member, err := Decider(env, ruling.Member)
	if err != nil {
		return err
	}
	if !MayDecide(member, decision) {
		refusal := problem.Forbidden("%s is not an approver of %s in the session %s. It is for %s to decide.",
			ruling.Member, decision.State, row.Name, cmp.Or(strings.Join(decision.Approvers, " or "), "an operator"))
		refusal.Code = "decision.not_approver"
		return refusal
	}
	if err := engine.CheckChoice(decision, engine.Choice{To: choice.To, Seq: choice.Seq}); err != nil {
		return problem.Conflict("session.refused", "%s.", problem.Capitalized(err))
	}
	edge := decision.Transitions[slices.IndexFunc(decision.Transitions, func(t workflow.Transition) bool { return t.To == choice.To })]
	ruling.Workflow, ruling.Mode, ruling.Commit = row.Workflow, row.Mode, row.Commit
	ruling.Seq, ruling.State, ruling.Title, ruling.Approvers = decision.Seq, decision.State, decision.Title, decision.Approvers
	ruling.To, ruling.Edge, ruling.Comment = edge.To, edge.Type, choice.Comment
	ruling.Frozen, ruling.Lasts = decision.Frozen, decision.Lasts
	for _, allowance := range decision.Allows {
		if allowance.To == edge.To {
			ruling.Allowed = append(ruling.Allowed, Allowed{Tool: allowance.Tool, Where: allowance.Where, Later: allowance.Later})
		}
	}
	if row.Commit.IsZero() {
		draft, err := env.Draft.Snapshot()
		if err != nil {
			return err
		}
		ruling.Tree = draft.Tree
	}
	if ruling.Evidence, err = (Ref{SessionID: row.ID, Seq: decision.Seq}).Evidence(env.Tx, decision.Evidence); err != nil {
		return err
	}
	return Firing{SessionID: row.ID, Number: firing}.saveReceipt(env.Tx, env.ID, row.Name, ruling)
}

// Conclude records in a decision's receipt whether the session followed it. refusal is why the firing failed, or nil.
// It does nothing for a firing that carries no decision.
func Conclude(tx *db.Tx, row sessions.Row, f sessions.Firing, refusal *problem.Problem) error {
	if f.Kind != sessions.Decide {
		return nil
	}
	// Read the firing again, to see whether it has started since the caller loaded it.
	f, err := row.Firing(tx, f.Number)
	if err != nil {
		return err
	}
	var why string
	if refusal != nil && !f.Started() {
		why = refusal.Detail
	}
	return Firing{SessionID: row.ID, Number: f.Number}.concludeReceipt(tx, why)
}
