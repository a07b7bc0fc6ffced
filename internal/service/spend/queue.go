package spend

import (
	"cmp"
	"context"
	"time"

	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/infra/db"
)

// RoomChanged is the topic of the notice that there may be more room under a cap. Every node needs to hear it.
const RoomChanged = "spend"

// recheckEvery is for a notice that was lost, and for the start of a new day.
const recheckEvery = 10 * time.Second

func capKey(environmentID, workflow string) string { return environmentID + " " + workflow }

// A capQueue has this node's calls that wait under one workflow's caps, oldest first. One transaction checks them
// all, so the load on the database does not grow with their number. It exists only while it has any.
type capQueue struct {
	// arrived are the waiters that its goroutine has not taken yet. The ledger's lock guards them.
	arrived []*waiter
	changed chan struct{}
}

type waiter struct {
	ctx  context.Context
	call *Call
	// These are the result of the latest check. Closing done makes them final.
	waits    bool
	exceeded *Cap
	err      error
	done     chan struct{}
}

func (l *Ledger) reserveUnderCap(ctx context.Context, c *Call) (*Cap, error) {
	w, key := &waiter{ctx: ctx, call: c, done: make(chan struct{})}, capKey(c.EnvironmentID, c.Workflow)
	l.mu.Lock()
	q := l.queues[key]
	if q == nil {
		q = &capQueue{changed: make(chan struct{}, 1)}
		l.queues[key] = q
		go l.serve(key, q)
	}
	q.arrived = append(q.arrived, w)
	l.mu.Unlock()
	l.recheck(key)
	// A cancelled call waits for the check that is under way, since that may yet store its reservation.
	defer context.AfterFunc(ctx, func() { l.recheck(key) })()
	<-w.done
	return w.exceeded, w.err
}

func (l *Ledger) recheck(key string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if q := l.queues[key]; q != nil {
		select {
		case q.changed <- struct{}{}:
		default:
		}
	}
}

// serve checks a queue whenever something has changed, until it is empty.
func (l *Ledger) serve(key string, q *capQueue) {
	for waiting, more := []*waiter(nil), true; more; {
		select {
		case <-q.changed:
		case <-time.After(recheckEvery):
		}
		l.mu.Lock()
		waiting, q.arrived = append(waiting, q.arrived...), nil
		l.mu.Unlock()
		waiting = l.check(waiting)
		l.mu.Lock()
		if more = len(waiting)+len(q.arrived) > 0; !more {
			delete(l.queues, key)
		}
		l.mu.Unlock()
	}
}

// check answers the waiters that can be answered, and returns the others.
func (l *Ledger) check(waiting []*waiter) (still []*waiter) {
	var wanted []*waiter
	for _, w := range waiting {
		if w.err = w.ctx.Err(); w.err != nil {
			close(w.done)
		} else {
			wanted = append(wanted, w)
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	err := l.db.Write(context.Background(), func(tx *db.Tx) error { return admit(tx, wanted) })
	for _, w := range wanted {
		if w.err = err; err == nil && w.waits {
			still = append(still, w)
		} else {
			close(w.done)
		}
	}
	return still
}

// usage is what counts against a cap.
type usage struct {
	Spent, Reserved Money
	// blocked means that an earlier call waits. Later ones wait behind it, or small calls could keep a large one out for ever.
	blocked bool
}

// A scope is the calls that share the amount of one cap.
type scope struct{ per, owner string }

func (c Cap) scopeOf(call *Call) scope {
	switch {
	case c.Period == Session:
		return scope{c.Per, call.batch()}
	case c.Per == PerTenant:
		return scope{c.Per, call.Tenant}
	}
	return scope{}
}

// admit stores the reservations that fit under the caps of the waiters' workflow.
func admit(tx *db.Tx, waiting []*waiter) error {
	caps, err := LockCaps(tx, waiting[0].call.EnvironmentID, waiting[0].call.Workflow)
	if err != nil {
		return err
	}
	fitting, usages := newCalls(), map[scope]*usage{}
	for _, w := range waiting {
		covering := lists.Filter(caps, func(c Cap) bool { return c.covers(w.call) })
		used := make([]*usage, len(covering))
		for i, limit := range covering {
			if used[i] = usages[limit.scopeOf(w.call)]; used[i] == nil {
				found, err := limit.used(tx, w.call)
				if err != nil {
					return err
				}
				used[i], usages[limit.scopeOf(w.call)] = &found, &found
			}
		}
		if w.fit(covering, used) {
			w.call.Day = tx.Now.Format(time.DateOnly)
			w.call.addTo(fitting)
		}
	}
	return tx.ExecOver(fitting, insertCalls)
}

// fit takes the call's room under each cap, or else notes why it has none. A call that waits for
// its tenant's cap, which comes first, does not hold up the calls of others under the shared one.
func (w *waiter) fit(caps []Cap, used []*usage) bool {
	w.waits, w.exceeded = false, nil
	for i, limit := range caps {
		if used[i].Spent+w.call.Cost > limit.Amount {
			w.exceeded = &limit
			return false
		}
	}
	for i, limit := range caps {
		if used[i].blocked || used[i].Spent+used[i].Reserved+w.call.Cost > limit.Amount {
			w.waits, used[i].blocked = true, true
			return false
		}
	}
	for _, one := range used {
		one.Reserved += w.call.Cost
	}
	return true
}

func (c Call) batch() string { return cmp.Or(c.BatchID, c.SessionID) }

// used reads both sums in one statement, because settling a call moves an amount from one to the other.
func (c Cap) used(tx *db.Tx, call *Call) (usage, error) {
	const sum = "SELECT CAST(COALESCE(SUM(cost), 0) AS BIGINT) FROM "
	if c.Period == Session {
		const ofSession = sum + "spend_calls WHERE environment_id = $1 AND workflow = $2 AND session_id IN " +
			"(SELECT CAST($3 AS TEXT) UNION ALL SELECT session_id FROM started_sessions WHERE batch_id = $3) AND state "
		return db.Get[usage](tx, "SELECT ("+ofSession+"<> 'reserved') AS spent, ("+ofSession+"= 'reserved') AS reserved", call.EnvironmentID, call.Workflow, call.batch())
	}
	start, _ := c.Span(tx.Now.Time)
	days, sinceDay, args := "spend_days", " WHERE environment_id = $1 AND workflow = $2 AND day >= $3", []any{call.EnvironmentID, call.Workflow, start.Format(time.DateOnly)}
	if c.Per == PerTenant {
		days, sinceDay, args = "tenant_spend", sinceDay+" AND tenant = $4", append(args, call.Tenant)
	}
	return db.Get[usage](tx, "SELECT ("+sum+days+sinceDay+") AS spent, ("+sum+"spend_calls"+sinceDay+" AND state = 'reserved') AS reserved", args...)
}
