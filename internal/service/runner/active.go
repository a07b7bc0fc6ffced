package runner

import (
	"context"
	"sync"

	"github.com/archmax/archmax/internal/service/sessions"
)

// activeRuns are the sessions that this node works on, or is about to.
type activeRuns struct {
	// life is the context of every run. stop is closed when the node begins to stop. Start sets both.
	life context.Context
	stop <-chan struct{}

	mu   sync.Mutex
	byID map[string]*activeSession
}

// An activeSession has one job at work on it, however many are woken for it.
type activeSession struct {
	// wokenAgain means that another job came meanwhile, and has left its work to this one.
	wokenAgain bool
	// cancelBefore is the number of the latest cancel that this node has heard of.
	cancelBefore int64
	// run is nil between firings.
	run *Run
}

func (rs *activeRuns) stopping() bool {
	select {
	case <-rs.stop:
		return true
	default:
		return false
	}
}

// begin reports whether the caller is the one to work on the session. If so, it must call end.
func (rs *activeRuns) begin(sessionID string) bool {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if active := rs.byID[sessionID]; active != nil {
		active.wokenAgain = true
		return false
	}
	rs.byID[sessionID] = &activeSession{}
	return true
}

// end reports whether the session was woken again, so that the caller must look once more.
func (rs *activeRuns) end(sessionID string) (again bool) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	again = rs.byID[sessionID].wokenAgain
	delete(rs.byID, sessionID)
	return again
}

// claiming notes that the wakes so far are about to be seen to.
func (rs *activeRuns) claiming(sessionID string) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	rs.byID[sessionID].wokenAgain = false
}

// enter makes a run its session's current one, until leave is called.
func (rs *activeRuns) enter(r *Run) (leave func()) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	active := rs.byID[r.Lease.ID]
	if active.run = r; active.cancelBefore > r.number {
		r.cancel()
	}
	return func() {
		rs.mu.Lock()
		defer rs.mu.Unlock()
		active.run = nil
	}
}

// find returns the session's current run, if it has one, and whether a job is at work on it.
func (rs *activeRuns) find(sessionID string) (_ *Run, isActive bool) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if active := rs.byID[sessionID]; active != nil {
		return active.run, true
	}
	return nil, false
}

func (rs *activeRuns) all() (runs []*Run) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	for _, active := range rs.byID {
		if active.run != nil {
			runs = append(runs, active.run)
		}
	}
	return runs
}

// cancelBefore stops a session's firings that come before a cancel.
func (rs *activeRuns) cancelBefore(sessionID string, cancel int64) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if active := rs.byID[sessionID]; active != nil {
		if active.cancelBefore = max(active.cancelBefore, cancel); active.run != nil && active.run.number < cancel {
			active.run.cancel()
		}
	}
}

// stopLost stops a run whose session was deleted or has gone to another node.
func (r *Run) stopLost() {
	r.Lease.Abandon(sessions.ErrLost)
	r.cancel()
}
