package decisions

import (
	"cmp"
	"fmt"
	"net/http"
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
// its evidence and queues its timeout and its announcement in the same transaction, so that nobody can decide before they
// exist. The caller must have locked the session.
func (s *Service) Present(tx *db.Tx, row sessions.Row, state *session.Session, evidence map[int][]Evidence) error {
	if state.Decisions == 0 || !NeedsPeople(row) {
		return nil
	}
	listed, err := removeAnswered(tx, row.ID, state.Park)
	if err != nil {
		return err
	}
	for _, q := range state.Park.Questions() {
		ref := Ref{SessionID: row.ID, Seq: q.Decision.Seq}
		if err := ref.Keep(tx, row.OrganizationID, evidence[ref.Seq]); err != nil {
			return err
		}
		if slices.Contains(listed, ref.Seq) {
			continue
		}
		if err := s.ask(tx, row, q.Decision); err != nil {
			return err
		}
	}
	return nil
}

// ask puts a pending decision that is in no inbox before its approvers.
func (s *Service) ask(tx *db.Tx, row sessions.Row, decision *session.Decision) error {
	ref := Ref{SessionID: row.ID, Seq: decision.Seq}
	if replay, err := row.Replay(tx); err != nil || replay.Dry() { // A replay that is not live asks nobody.
		return err
	}
	if row.Busy() { // Its answer may be queued behind that of another sub-workflow's decision.
		if last, err := ref.lastReceipt(tx); err != nil || last.Status == "accepted" {
			return err
		}
	}
	if err := ref.addToInboxes(tx, row.OrganizationID, row.AgentID, decision); err != nil {
		return err
	}
	if err := scheduleTimeout(tx, row.ID, decision); err != nil {
		return err
	}
	return s.announce(tx, row, decision)
}

// Awaited returns the decision that an answer with this number is for, or nil if the session takes no answer now. If the
// session awaits other decisions than that, it returns the first of them. The caller must have locked the session.
func Awaited(tx *db.Tx, row sessions.Row, seq int) (*session.Decision, error) {
	summary := sessions.SettledSummary(row)
	decision := session.PendingAt(summary, seq)
	switch {
	case row.Status == session.AwaitingDecision || !row.Busy():
		return cmp.Or(decision, session.PendingAt(summary, 0)), nil
	case decision == nil || seq == 0 || summary.OtherDecisions == nil || row.CancelBefore > row.Settled:
		return nil, nil
	}
	// While the session follows one sub-workflow's decision, those of the others stay open.
	if open, err := (Ref{SessionID: row.ID, Seq: seq}).inInboxes(tx); !open {
		return nil, err
	}
	return decision, nil
}

// RefuseIfDecided tells someone whose answer comes too late who has decided what. A seq of 0 means the session's last
// decision. awaited is the one that is open now, if any.
func RefuseIfDecided(tx *db.Tx, row sessions.Row, seq int, awaited *session.Decision) error {
	rows, err := db.All[receiptRow](tx, selectReceipts+" WHERE session_id = $1 AND status <> 'void' ORDER BY firing DESC", row.ID)
	at := slices.IndexFunc(rows, func(r receiptRow) bool { return seq == 0 || r.Data.V.Seq == seq })
	if at < 0 {
		return err
	}
	ruling, now := rows[at].Data.V, "The session is not waiting for a decision now."
	if awaited != nil {
		now = fmt.Sprintf("The session now awaits decision %d.", awaited.Seq)
	}
	if ruling.TimedOut {
		return problem.Conflict("session.refused", "Decision %d has timed out, and went to %s. %s", ruling.Seq, ruling.To, now)
	}
	return problem.Conflict("session.refused", "Decision %d was already made by %s, who chose %s. %s", ruling.Seq, ruling.decidedBy(), ruling.To, now)
}

// A Choice is a person's answer at a human state, or about a call.
type Choice struct {
	To        string         `json:"to" doc:"A transition's target. For a call, approve or reject."`
	Comment   string         `json:"comment,omitempty" maxLength:"100000"`
	Seq       int            `json:"seq,omitempty" doc:"The pending decision's. With it, an old page cannot decide a later question. If several sub-workflows ask, it picks one."`
	Variables map[string]any `json:"variables,omitempty" doc:"New values for the decision's fields, or for the call's arguments."`
}

// AcceptChoice checks that a member may make a choice, and counts their vote. If that settles the decision, it writes the
// receipt, without which no decision is carried out. The caller must have locked the session, and says in vote who decides.
//
// It returns the kind and the input of the firing that the caller must queue under the number firing. The kind is
// [sessions.Vote] until the quorum is reached, and then [sessions.Decide].
func AcceptChoice(env *content.EnvironmentTx, row sessions.Row, firing int64, decision *session.Decision, choice Choice, vote Vote) (kind string, in sessions.Input, err error) {
	ref, members := Ref{SessionID: row.ID, Seq: decision.Seq}, rosterOf(env.Tx, env.Agent)
	// An answer to an earlier question is refused as such, whoever may decide the present one.
	if choice.Seq != 0 && choice.Seq != decision.Seq {
		return "", in, problem.Conflict("session.refused", "The answer is to decision %d, but the session now awaits decision %d.", choice.Seq, decision.Seq)
	}
	if err := checkVoter(members, vote.Member, row, decision); err != nil {
		return "", in, err
	}
	values, err := checkChoice(decision, choice, env.Tx.Now)
	if err != nil {
		return "", in, err
	}
	b, err := ref.ballotOn(env.Tx, decision, members)
	if err != nil {
		return "", in, err
	}
	edge := decision.Transitions[slices.IndexFunc(decision.Transitions, func(t workflow.Transition) bool { return t.To == choice.To })]
	vote.At, vote.To, vote.Edge, vote.Comment = env.Tx.Now, edge.To, edge.Type, choice.Comment
	if err := b.cast(vote, decision.Editable(), choice.Variables); err != nil {
		return "", in, err
	}
	in = sessions.Input{To: choice.To, Comment: choice.Comment, Seq: decision.Seq, Variables: choice.Variables, By: b.votersFor(choice.To)}
	if len(in.By) < decision.Quorum && edge.Type != session.Reject {
		return sessions.Vote, in, ref.keepOpen(decision, b, members)
	}
	// The last vote is only in the receipt. If the session cannot follow the decision, its voter can then vote again.
	ruling := Ruling{Member: vote.Member, APIKeyID: vote.APIKeyID, To: edge.To, Edge: edge.Type, Comment: choice.Comment, Variables: values}
	if decision.Quorum > 1 {
		ruling.Votes, in.Comment = b.Votes, b.commentsFor(choice.To)
	}
	return sessions.Decide, in, writeReceipt(env, row, firing, decision, ruling)
}

func checkVoter(members *roster, email string, row sessions.Row, decision *session.Decision) error {
	member, err := members.find(email)
	switch {
	case err != nil || MayDecide(member, decision):
		return err
	case member != nil && member.Among(decision.Approvers):
		return problem.New(http.StatusForbidden, "decision.barred", "%s", whyNot(member, decision))
	}
	return problem.New(http.StatusForbidden, "decision.not_approver", "%s is not an approver of %s in the session %s. It is for %s to decide.",
		email, decision.State, row.Name, cmp.Or(strings.Join(decision.Approvers, " or "), "an operator"))
}

// checkChoice returns all the fields or arguments as the choice leaves them.
func checkChoice(decision *session.Decision, choice Choice, now db.Time) (map[string]any, error) {
	// The transition is checked by itself first, since a wrong one is a conflict and a wrong value is bad input.
	withoutFields := *decision
	withoutFields.Fields = nil
	if err := engine.CheckChoice(&withoutFields, engine.Choice{To: choice.To}); err != nil {
		return nil, problem.Conflict("session.refused", "%s", problem.Sentence(err))
	}
	if decision.Due(now.Time) {
		return nil, problem.Conflict(CodeTimedOut, "This decision timed out at %s, so it can no longer be made.", decision.DueAt)
	}
	values, err := engine.ChosenValues(decision, engine.Choice{To: choice.To, Variables: choice.Variables, At: now.Time})
	if err != nil {
		return nil, problem.Invalid("input.invalid", "%s", problem.Sentence(err))
	}
	return values, nil
}

// keepOpen stores the votes on a decision that needs more of them. Those who have voted no longer see it in their
// inboxes, unless it cannot be reached without them.
func (r Ref) keepOpen(decision *session.Decision, b ballot, members *roster) error {
	if err := r.saveBallot(members.tx, b); err != nil {
		return err
	}
	stuck, err := whyStuck(decision, b, members)
	if err != nil {
		return err
	}
	if stuck != "" {
		return r.hideFrom(members.tx, decision, nil)
	}
	return r.hideFrom(members.tx, decision, b.counted())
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
