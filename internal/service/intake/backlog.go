package intake

import (
	"net/http"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/sessions"
)

// The most sessions that may be running or waiting to run. Those that wait for an outage to end do not count.
const (
	MaxBacklog       = 10_000
	MaxTenantBacklog = 1_000
)

const (
	// A node accepts up to maxUncounted sessions before it counts again, so several nodes together can pass a limit by a little.
	maxUncounted = 100
	// recountAfter is how long a full backlog is taken to stay full.
	recountAfter = time.Second
)

// backlogs keeps senders from queueing more work than can be done in a reasonable time.
type backlogs struct {
	mu      sync.Mutex
	counted *simplelru.LRU[backlog, allowance]
}

// A backlog is an environment's, or that of one of its tenants.
type backlog struct{ environmentID, tenant string }

type allowance struct {
	left      int
	fullUntil time.Time
}

// admit refuses a message that would make one session too many busy. What a parked session waits for is never refused.
func (b *backlogs) admit(tx *db.Tx, row sessions.Row) error {
	if row.Busy() || row.Status.Parked() {
		return nil
	}
	if row.Tenant != "" {
		if err := b.take(tx, backlog{row.EnvironmentID, row.Tenant}, MaxTenantBacklog, "This tenant"); err != nil {
			return err
		}
	}
	return b.take(tx, backlog{environmentID: row.EnvironmentID}, MaxBacklog, "The environment")
}

func (b *backlogs) take(tx *db.Tx, of backlog, limit int, whose string) error {
	b.mu.Lock()
	a, _ := b.counted.Get(of)
	if a.left > 0 {
		b.counted.Add(of, allowance{left: a.left - 1})
	}
	b.mu.Unlock()
	if a.left == 0 && !tx.Now.Before(a.fullUntil) {
		running, err := sessions.CountRunning(tx, of.environmentID, of.tenant)
		if err != nil {
			return err
		}
		next := allowance{fullUntil: tx.Now.Add(recountAfter)}
		if a.left = min(limit-running, maxUncounted); a.left > 0 {
			next = allowance{left: a.left - 1}
		}
		b.mu.Lock()
		b.counted.Add(of, next)
		b.mu.Unlock()
	}
	if a.left > 0 {
		return nil
	}
	refusal := problem.New(http.StatusTooManyRequests, "server.backlog", "%s has %d sessions that are running or waiting to run. Send this again when some have ended.", whose, limit)
	refusal.RetryAfter = 5 * time.Second
	return refusal
}
