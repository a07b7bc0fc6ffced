// Package decisions handles sessions that wait for a person to decide.
//
// When a session parks at a human state or before a call, [Service.Present] stores copies of the files that the decision
// shows, puts the decision in its approvers' inboxes, and queues its timeout and an announcement for the environment's
// webhook. When someone answers, [AcceptChoice] checks that they may and counts their vote. With the quorum reached, it
// writes a receipt. The runner then carries out the choice, and [Conclude] records the outcome in the receipt. Start
// reading at decide.go, which has those three steps.
package decisions

import (
	"net/http"

	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/vault"
	"github.com/archmax/archmax/internal/service/content"
)

// A Service serves inboxes, evidence and receipts, and sends announcements. It is safe for concurrent use.
type Service struct {
	DB       *db.DB
	Blobs    blob.Blobs
	Vault    *vault.Vault
	Outbound http.RoundTripper
	Content  *content.Service
}
