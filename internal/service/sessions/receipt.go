package sessions

import (
	"context"
)

// A Receipt says that a firing is stored, and will be carried out once.
type Receipt struct {
	SessionID string `json:"sessionId"`
	Firing    int64  `json:"firing" doc:"Its number in the session."`
	// Row is the session as it was when the firing was stored.
	Row Row `json:"-"`
	// Repeated means that the firing was stored by an earlier request, and Row is as it is now.
	Repeated bool `json:"-"`
}

// LatestReceipt gives the receipt of the session's newest firing.
func (r Row) LatestReceipt() Receipt { return Receipt{SessionID: r.Name, Firing: r.Firings, Row: r} }

// A Stream sends a session's events until there are no more. It calls send with
// none while it waits. A slow reader holds up nothing, since it reads what is stored.
type Stream func(ctx context.Context, send func([]Event) error) error
