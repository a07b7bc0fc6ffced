package decisions

import (
	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/infra/db"
)

// erasedAtOnce is how many receipts one transaction erases.
const erasedAtOnce = 200

// A ReceiptOwner says whose receipts are meant, as the condition that finds them.
type ReceiptOwner string

// The owners.
const (
	OfSessionRow  ReceiptOwner = "session_id = $2"
	OfSessionName ReceiptOwner = "session_name = $2"
	OfTenant      ReceiptOwner = "tenant <> '' AND tenant = $2"
)

// EraseReceipts takes what people and models wrote out of some of the receipts whose session has been deleted, and reports whether there were any.
func EraseReceipts(tx *db.Tx, environmentID string, owner ReceiptOwner, id string) (found bool, err error) {
	rows, err := db.All[receiptRow](tx, "SELECT id, data FROM receipts WHERE environment_id = $1 AND erased = 0 AND "+string(owner)+
		" AND NOT EXISTS (SELECT 1 FROM sessions s WHERE s.id = receipts.session_id AND s.name = session_name) LIMIT $3", environmentID, id, erasedAtOnce)
	for i := 0; i < len(rows) && err == nil; i++ {
		err = tx.Exec("UPDATE receipts SET erased = 1, refusal = '', data = $2 WHERE id = $1", rows[i].ID, db.JSON[Ruling]{V: rows[i].Data.V.erased()})
	}
	return len(rows) > 0, err
}

// erased keeps who decided what and when, and the hashes. It copies what may stay, so that a field that is added later goes.
func (r Ruling) erased() Ruling {
	return Ruling{
		At: r.At, Member: r.Member, APIKeyID: r.APIKeyID, Workflow: r.Workflow, Mode: r.Mode, Commit: r.Commit, Tree: r.Tree, Seq: r.Seq, State: r.State,
		AskedBy: r.AskedBy, Approvers: r.Approvers, To: r.To, Edge: r.Edge, Lasts: r.Lasts, ReplayOf: r.ReplayOf, Tool: r.Tool, Quorum: r.Quorum, TimedOut: r.TimedOut,
		Evidence: lists.Map(r.Evidence, func(e Evidence) Evidence { return Evidence{Status: e.Status, Size: e.Size, Late: e.Late, Hash: e.Hash} }),
		Allowed:  lists.Map(r.Allowed, func(a Allowed) Allowed { return Allowed{Tool: a.Tool, Later: a.Later} }),
		Votes: lists.Map(r.Votes, func(v Vote) Vote {
			kept := Vote{Member: v.Member, APIKeyID: v.APIKeyID, At: v.At, To: v.To, Edge: v.Edge}
			if v.Void != "" {
				kept.Void = "The reason was erased."
			}
			return kept
		}),
	}
}
