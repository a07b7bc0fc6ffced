package session

import (
	"slices"
	"time"
)

// keyLife is how long a service is trusted to remember an idempotency key. Most do so for a day or more.
const keyLife = 6 * time.Hour

// A RepeatableCall was sent with an idempotency key that its tool honours. While its effect is unknown, it may be sent again.
type RepeatableCall struct {
	CallID string `json:"callId"`
	// TS is when it was first sent, in Unix milliseconds.
	TS int64 `json:"ts"`
	// Within is as in a Finish.
	Within []string `json:"within,omitempty"`
}

// Repeatable lists the calls whose effect is unknown, and that may be sent again to find out.
func (e *Effects) Repeatable(now time.Time) (calls []NestedCall) {
	for _, unknown := range e.Unknown {
		at := slices.IndexFunc(e.keyed, func(c RepeatableCall) bool { return c.CallID == unknown.CallID })
		if at >= 0 && now.Sub(time.UnixMilli(e.keyed[at].TS)) < keyLife {
			calls = append(calls, NestedCall{unknown, e.keyed[at].Within})
		}
	}
	return calls
}

// repeat takes a call back to running. What it counted when it started still stands.
func (e *Effects) repeat(callID string) {
	if call, found := removeCall(&e.Unknown, callID); found {
		removeCall(&e.Closed, callID)
		call.Cause = ""
		e.Running = append(e.Running, call)
	}
}

// settle is for a call whose effect has become known.
func (e *Effects) settle(callID string) {
	e.keyed = slices.DeleteFunc(e.keyed, func(c RepeatableCall) bool { return c.CallID == callID })
}

// A Checkpoint has the calls of a script, hook or grader that has reached an idempotent call. After a crash
// the step starts over, and gets their answers from here. One without a Step says that it no longer can.
type Checkpoint struct {
	Step  string       `json:"step,omitempty"`
	Calls []LoggedCall `json:"calls,omitempty"`
	// Adds means that Calls join those of the step's last checkpoint, and replace the ones with the same id.
	Adds bool `json:"adds,omitempty"`
}

func (c *Checkpoint) apply(next Checkpoint) {
	switch {
	case !next.Adds:
		*c = Checkpoint{Step: next.Step, Calls: slices.Clone(next.Calls)}
	case next.Step == c.Step:
		for _, call := range next.Calls {
			c.Calls = append(slices.DeleteFunc(c.Calls, func(old LoggedCall) bool { return old.CallID == call.CallID }), call)
		}
	}
}
