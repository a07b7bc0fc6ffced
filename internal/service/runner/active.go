package runner

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/archmax/archmax/internal/service/sessions"
)

const (
	// One agent can take half of a node, so that the others always have room.
	maxRunning         = 4096
	maxRunningPerAgent = maxRunning / 2
)

// activeRuns are the sessions that this node works on.
type activeRuns struct {
	mu sync.Mutex
	// life is the context of every run, and nil before Start. stop is closed when the node begins to stop.
	life context.Context
	stop <-chan struct{}
	// wokenAgain has a key for each session with a goroutine. It is true if the session was woken again meanwhile.
	wokenAgain map[string]bool
	perAgent   map[string]int
	// byName is keyed by environment and session name.
	byName  map[[2]string]*Run
	running sync.WaitGroup
}

func (rs *activeRuns) stopping() bool {
	select {
	case <-rs.stop:
		return true
	default:
		return false
	}
}

// enter lists a run under its session's name, until leave is called.
func (rs *activeRuns) enter(r *Run) (leave func()) {
	key := [2]string{r.Lease.EnvironmentID, r.Lease.Name}
	rs.mu.Lock()
	defer rs.mu.Unlock()
	rs.byName[key] = r
	return func() {
		rs.mu.Lock()
		defer rs.mu.Unlock()
		if rs.byName[key] == r {
			delete(rs.byName, key)
		}
	}
}

func (rs *activeRuns) named(environmentID, name string) *Run {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	return rs.byName[[2]string{environmentID, name}]
}

// Wake starts on a session that has work, if this node has room. Otherwise a later sweep finds it.
func (s *Service) Wake(sessionID, agentID string) {
	rs := s.runs
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if _, running := rs.wokenAgain[sessionID]; running {
		rs.wokenAgain[sessionID] = true
		return
	}
	if rs.life == nil || rs.stopping() || len(rs.wokenAgain) >= maxRunning || rs.perAgent[agentID] >= maxRunningPerAgent {
		return
	}
	rs.wokenAgain[sessionID] = false
	rs.perAgent[agentID]++
	rs.running.Go(func() {
		for again := true; again; again = rs.done(sessionID, agentID) {
			s.runSession(rs.life, sessionID)
		}
	})
}

// done is called when a session's goroutine has run out of work. It reports whether more has come meanwhile.
func (rs *activeRuns) done(sessionID, agentID string) (again bool) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if rs.wokenAgain[sessionID] && !rs.stopping() {
		rs.wokenAgain[sessionID] = false
		return true
	}
	delete(rs.wokenAgain, sessionID)
	rs.perAgent[agentID]--
	if rs.perAgent[agentID] == 0 {
		delete(rs.perAgent, agentID)
	}
	return false
}

func (rs *activeRuns) all() []*Run {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	return slices.Collect(maps.Values(rs.byName))
}

// Interrupt stops the turn that this node is running, if a later firing has cancelled it. On other nodes the sweep does that.
func (s *Service) Interrupt(cancel sessions.Receipt) {
	if r := s.runs.named(cancel.Row.EnvironmentID, cancel.Row.Name); r != nil && r.number < cancel.Firing {
		r.cancel()
	}
}

// wait returns when every session's goroutine has ended. Call it once the node is stopping.
func (rs *activeRuns) wait() {
	rs.mu.Lock()
	running := &rs.running // a Wake that saw the node running holds the lock until it has added its goroutine
	rs.mu.Unlock()
	running.Wait()
}
