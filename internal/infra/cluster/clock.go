package cluster

import (
	"sync/atomic"
	"time"
)

// tolerance is how far a clock may be from the database's before it is set. It keeps network delays from moving it.
const tolerance = 100 * time.Millisecond

// A Clock tells the database's time, so that all nodes agree on when a timer is due and on which day a call was made.
type Clock struct {
	machine func() time.Time
	// behind is what the machine's clock lacks, in nanoseconds.
	behind atomic.Int64
}

// NewClock takes the machine's own clock, which it goes by until the node's first heartbeat.
func NewClock(machine func() time.Time) *Clock { return &Clock{machine: machine} }

// Now is safe for concurrent use.
func (c *Clock) Now() time.Time { return c.machine().Add(time.Duration(c.behind.Load())) }

// follow takes a time that the database read between asked and now. It moves the clock only as far as that proves it wrong.
func (c *Clock) follow(asked, database time.Time) {
	least, most := database.Sub(c.machine()), database.Sub(asked)
	if behind := time.Duration(c.behind.Load()); behind < least-tolerance {
		c.behind.Store(int64(least))
	} else if behind > most+tolerance {
		c.behind.Store(int64(most))
	}
}
