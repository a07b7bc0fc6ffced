// Package decisions handles sessions that wait for a person to decide.
//
// When a session parks at a human state or before a call, [Service.Present] stores copies of the files that the decision
// shows, puts the decision in its approvers' inboxes, and queues its timeout and an announcement for the environment's
// channels. When someone answers, [AcceptChoice] checks that they may and counts their vote. With the quorum reached, it
// writes a receipt. The runner then carries out the choice, and [Conclude] records the outcome in the receipt. Start
// reading at decide.go, which has those three steps.
package decisions

import (
	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/notifications"
)

// A Service serves inboxes, evidence and receipts. It is safe for concurrent use.
type Service struct {
	DB            *db.DB
	Blobs         blob.Blobs
	Content       *content.Service
	Notifications *notifications.Service
}
