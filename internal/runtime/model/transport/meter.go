package transport

import (
	"context"

	"github.com/archmax/archmax/internal/runtime/model"
)

// A Meter is asked before each attempt, so that it can reserve the cost. If it
// returns an error, nothing is sent and the call fails with that error.
type Meter func(context.Context, Attempt) (Settle, error)

// An Attempt is one request that is about to be sent.
type Attempt struct {
	Model        string
	RequestBytes int64
	// MaxTokens is the limit on the answer, or 0 if the request sets none.
	MaxTokens int
}

// A Settle is called once, when its attempt has ended.
type Settle func(Consumed)

// Consumed is what is known of an attempt's cost.
type Consumed struct {
	// Billable is false if the endpoint failed before its model had produced anything.
	Billable bool
	// Usage is nil unless the endpoint reported it.
	Usage *model.Usage
	// BrokeOff is set if the answer did not come to its end. OutputBytes is then how much of it had come.
	BrokeOff    bool
	OutputBytes int64
}
