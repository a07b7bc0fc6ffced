package decisions

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/sessions"
)

// An Attestation is the receipt of a decision: who chose what, on which evidence, and whether the session followed it.
type Attestation struct {
	ID        string       `json:"id"`
	SessionID string       `json:"sessionId"`
	Status    string       `json:"status" enum:"accepted,taken,void" doc:"Accepted until the session takes the edge. Void if it could not."`
	Refusal   string       `json:"refusal,omitempty" doc:"Why it is void."`
	Deleted   bool         `json:"sessionDeleted,omitempty" doc:"The evidence went with the session, and only its hashes remain."`
	Erased    bool         `json:"erased,omitempty" doc:"Its comments, its values and the names of its evidence have been erased."`
	DecidedBy string       `json:"decidedBy" doc:"In words: everyone whose vote counted, or that nobody decided in time."`
	Values    []ExactValue `json:"values,omitempty" doc:"The variables as text."`
	Ruling
}

// A Ruling is the part of a receipt that never changes. It keeps the names that things had at the time.
type Ruling struct {
	At        db.Time        `json:"at"`
	Member    string         `json:"member" doc:"The e-mail address of who decided, or cast the last vote. It is empty after a timeout."`
	APIKeyID  string         `json:"apiKeyId,omitempty"`
	Workflow  string         `json:"workflow"`
	Mode      string         `json:"mode" enum:"testing,production"`
	Commit    git.Hash       `json:"commit,omitzero" doc:"A production session's version."`
	Tree      git.Hash       `json:"tree,omitzero" doc:"For a testing session, the draft at that moment."`
	Seq       int            `json:"seq"`
	State     string         `json:"state"`
	Title     string         `json:"title,omitempty"`
	AskedBy   string         `json:"askedBy,omitempty" doc:"The sub-workflow that asked, if one did."`
	Approvers []string       `json:"approvers,omitempty"`
	To        string         `json:"to"`
	Edge      string         `json:"edge,omitempty" doc:"The transition's type."`
	Comment   string         `json:"comment,omitempty"`
	Evidence  []Evidence     `json:"evidence" nullable:"false"`
	Frozen    map[string]any `json:"frozen,omitempty" doc:"The values that the member was shown, and that the agent could not change."`
	Allowed   []Allowed      `json:"allowed,omitempty" doc:"The tools that act which the choice led to."`
	Lasts     string         `json:"lasts,omitempty" enum:"session"`
	ReplayOf  string         `json:"replayOf,omitempty" doc:"The session whose decision a replay repeated, with nobody looking at the evidence."`
	Tool      string         `json:"tool,omitempty" doc:"Set if the decision was about one call."`
	Variables map[string]any `json:"variables,omitempty" doc:"The fields or the call's arguments, as they were decided."`
	Asked     map[string]any `json:"asked,omitempty" doc:"The same as the session asked about them, if a person changed any."`
	Quorum    int            `json:"quorum,omitempty"`
	Votes     []Vote         `json:"votes,omitempty" doc:"With a quorum: each member's last vote, including those that were void or for another choice."`
	TimedOut  bool           `json:"timedOut,omitempty" doc:"Nobody decided in time, and the session took the timeout's route."`
}

func (r Ruling) decidedBy() string {
	switch {
	case r.TimedOut:
		return "nobody: it timed out"
	case len(r.Votes) > 0:
		return lists.Enumerate((&ballot{Votes: r.Votes}).votersFor(r.To))
	}
	return r.Member
}

// Allowed is a tool that a decision let the agent call.
type Allowed struct {
	Tool  string `json:"tool"`
	Where string `json:"where,omitempty" doc:"The limits on its arguments."`
	Later bool   `json:"later,omitempty" doc:"It needed another decision too."`
}

// Receipts lists an environment's receipts, newest first, including those of deleted sessions. A sessionName limits them
// to the sessions, past and present, with that name.
func (s *Service) Receipts(ctx context.Context, ref *content.EnvironmentRef, sessionName string, at db.Cursor) (db.Page[Attestation], error) {
	return content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (db.Page[Attestation], error) {
		page, err := db.Newest(env.Tx, at, func(r receiptRow) string { return r.ID }, selectReceipts+" WHERE environment_id = $1", env.ID,
			db.Match{Column: "session_name", Value: session.RootID(sessionName)})
		return db.Page[Attestation]{Items: attestations(page.Items), Next: page.Next}, err
	})
}

// ReceiptsOf lists one session's receipts, oldest first.
func ReceiptsOf(tx *db.Tx, sessionID string) ([]Attestation, error) {
	rows, err := db.All[receiptRow](tx, selectReceipts+" WHERE session_id = $1 ORDER BY firing", sessionID)
	return attestations(rows), err
}

const selectReceipts = `SELECT id, session_name, status, refusal, NOT EXISTS (SELECT 1 FROM sessions s WHERE s.id = receipts.session_id) AS deleted, erased, data FROM receipts`

type receiptRow struct {
	ID, SessionName, Status, Refusal string
	Deleted, Erased                  bool
	Data                             storedRuling
}

// A storedRuling is read so that long numbers keep their digits.
type storedRuling struct {
	V Ruling `db:"-"`
}

// Scan implements sql.Scanner.
func (r *storedRuling) Scan(stored any) error {
	data, _ := stored.([]byte)
	return value.Unmarshal(data, &r.V)
}

func attestations(rows []receiptRow) []Attestation {
	all := make([]Attestation, len(rows))
	for i, r := range rows {
		ruling, asked := r.Data.V, r.Data.V.Asked
		if asked == nil {
			asked = ruling.Variables
		}
		all[i] = Attestation{r.ID, r.SessionName, r.Status, r.Refusal, r.Deleted, r.Erased, ruling.decidedBy(), exactValues(ruling.Variables, asked), ruling}
	}
	return all
}

// lastReceipt returns the newest receipt of a pending decision, which is void or still queued. It is zero if there is none.
func (r Ref) lastReceipt(tx *db.Tx) (Attestation, error) {
	rows, err := db.All[receiptRow](tx, selectReceipts+" WHERE session_id = $1 AND status <> 'taken' ORDER BY firing DESC", r.SessionID)
	at := slices.IndexFunc(rows, func(row receiptRow) bool { return row.Data.V.Seq == r.Seq })
	if at < 0 {
		return Attestation{}, err
	}
	return attestations(rows[at : at+1])[0], nil
}

// writeReceipt completes a ruling with what the decision showed, and stores it for the firing with that number.
func writeReceipt(env *content.EnvironmentTx, row sessions.Row, firing int64, decision *session.Decision, ruling Ruling) (err error) {
	ruling.Workflow, ruling.Mode, ruling.Commit = row.Workflow, row.Mode, row.Commit
	ruling.Seq, ruling.State, ruling.Title, ruling.Approvers = decision.Seq, decision.State, decision.Title, decision.Approvers
	ruling.Frozen, ruling.Quorum, ruling.AskedBy = maps.Clone(decision.Frozen), decision.Quorum, decision.AskedBy
	if decision.Call != nil {
		ruling.Tool = decision.Call.Tool
	}
	if !ruling.TimedOut {
		ruling.recordTerms(decision)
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
	return Firing{SessionID: row.ID, Number: firing}.saveReceipt(env.Tx, row, ruling)
}

// recordTerms notes what a person's choice allows, and the values that they changed. Those are no longer the frozen ones.
func (r *Ruling) recordTerms(decision *session.Decision) {
	r.Lasts = decision.Lasts
	for _, allowance := range decision.Allows {
		if allowance.To == r.To {
			r.Allowed = append(r.Allowed, Allowed{Tool: allowance.Tool, Where: allowance.Where, Later: allowance.Later})
		}
	}
	asked := decision.Editable()
	for name, decided := range r.Variables {
		if !value.Equal(decided, asked[name]) {
			r.Asked = asked
			maps.DeleteFunc(r.Frozen, func(reference string, _ any) bool { return reference == name || strings.HasPrefix(reference, name+".") })
		}
	}
}

// A Firing identifies the firing that carries a person's choice to its session. Each such firing has one receipt.
type Firing struct {
	// SessionID is the id of the session's row.
	SessionID string
	Number    int64
}

// Accepted reports whether the firing has a receipt.
func (f Firing) Accepted(tx *db.Tx) (bool, error) {
	return tx.Has("SELECT 1 FROM receipts WHERE session_id = $1 AND firing = $2", f.SessionID, f.Number)
}

// saveReceipt writes the receipt, and takes the decision out of the inboxes.
func (f Firing) saveReceipt(tx *db.Tx, row sessions.Row, ruling Ruling) error {
	ruling.At = tx.Now
	err := tx.Exec(`INSERT INTO receipts (id, environment_id, session_id, firing, session_name, status, refusal, data, tenant) VALUES ($1, $2, $3, $4, $5, 'accepted', '', $6, $7)`,
		db.NewID(), row.EnvironmentID, f.SessionID, f.Number, row.Name, db.JSON[Ruling]{V: ruling}, row.Tenant)
	if err != nil {
		return err
	}
	return Ref{SessionID: f.SessionID, Seq: ruling.Seq}.removeFromInboxes(tx)
}

// concludeReceipt records that the session followed the decision or, if refusal is not empty, why it could not.
func (f Firing) concludeReceipt(tx *db.Tx, refusal string) error {
	status := "taken"
	if refusal != "" {
		status = "void"
	}
	return tx.Exec("UPDATE receipts SET status = $3, refusal = $4 WHERE session_id = $1 AND firing = $2", f.SessionID, f.Number, status, refusal)
}
