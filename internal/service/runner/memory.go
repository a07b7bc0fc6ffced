package runner

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/sessions"
)

// A running session holds its variables decoded, so sessions with large ones share a budget and wait their turn.
const (
	defaultVariablesBudget = 256 << 20
	// smallVariables is below what is counted, so ordinary sessions never wait.
	smallVariables = 512 << 10
	// maxWaitingBytes bounds the firings that are held, as text, by the sessions that wait.
	maxWaitingBytes = 64 << 20
)

var waitingBytes atomic.Int64

// memoryFor estimates what a running session takes for some decoded values and a firing's text.
func memoryFor(count value.Count, firing []byte) int64 {
	const copies = 4 // the firing, its strings, the journal's record and the events
	return count.Memory() + copies*int64(len(firing))
}

// CheckBacklog refuses a large firing while too many others wait for memory.
func CheckBacklog(firing []byte) error {
	if waitingBytes.Load() < maxWaitingBytes || memoryFor(value.CountText(firing), firing) < smallVariables {
		return nil
	}
	refusal := problem.New(http.StatusServiceUnavailable, "server.busy", "Too many large firings are waiting to run. Send this one again, or send its data as a file.")
	refusal.RetryAfter = 5 * time.Second
	return refusal
}

// variablesBudget is a quarter of GOMEMLIMIT, if that is set.
var variablesBudget = sync.OnceValues(func() (*semaphore.Weighted, int64) {
	size := int64(defaultVariablesBudget)
	if limit := debug.SetMemoryLimit(-1); limit != math.MaxInt64 {
		size = max(limit/4, smallVariables)
	}
	return semaphore.NewWeighted(size), size
})

// sessionWithRoom loads the session once this process has the memory to run the firing in it.
func (r *Run) sessionWithRoom(ctx context.Context, row sessions.Row, f sessions.Firing) (s *session.Session, release func(), err error) {
	load := func() (*session.Session, error) {
		s, err := r.Lease.Session()
		if err != nil {
			r.Lease.Abandon(err)
		}
		return s, err
	}
	if s, err = load(); err != nil || f.Kind == sessions.Cancel || row.CancelBefore > f.Number {
		return s, func() {}, err
	}
	count := value.CountOf(s.Values)
	if !f.Started() {
		if err := checkGrowth(s, count, f.Input); err != nil {
			return nil, nil, err
		}
		count = count.Plus(value.CountText(f.Input))
	}
	budget, size := variablesBudget()
	need := min(memoryFor(count, f.Input), size)
	if need < smallVariables {
		return s, func() {}, nil
	}
	release = func() { budget.Release(need) }
	if budget.TryAcquire(need) {
		return s, release, nil
	}
	// The session is not kept while it waits, and is loaded again afterwards.
	r.Emit(engine.EventWarning, map[string]any{"level": "warn", "scope": "server", "message": "The session has large variables, and waits until others that do have ended their turns."})
	waitingBytes.Add(int64(len(f.Input)))
	err = budget.Acquire(ctx, need)
	waitingBytes.Add(-int64(len(f.Input)))
	if err != nil {
		return nil, nil, err
	}
	if s, err = load(); err != nil {
		release()
	}
	return s, release, err
}

// checkGrowth keeps a series of firings from piling up what one may not bring. A session has
// room for two firings' worth, since a trigger stores its payload and what it maps from it.
func checkGrowth(s *session.Session, held value.Count, firing []byte) error {
	fits := func(c value.Count) bool { return c.Values <= 2*value.MaxValues && c.Objects <= 2*value.MaxObjects }
	if fits(held.Plus(value.CountText(firing))) {
		return nil
	}
	var in struct{ Variables map[string]json.RawMessage }
	if err := json.Unmarshal(firing, &in); err != nil {
		return err
	}
	var after, replaced, added value.Count
	for name, v := range s.Values {
		if _, given := in.Variables[name]; given {
			replaced = replaced.Plus(value.CountOf(v))
		} else {
			after = after.Plus(value.CountOf(v))
		}
	}
	for _, raw := range in.Variables {
		added = added.Plus(value.CountText(raw))
	}
	if added.Memory() > replaced.Memory() && !fits(after.Plus(added)) {
		return fmt.Errorf("%w: the session's variables would have more than two million values or 400,000 objects; send large data as a file", engine.ErrInvalid)
	}
	return nil
}
