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
	// life is nil until the node runs sessions.
	life context.Context
	stop <-chan struct{}
	// attended has the sessions with a goroutine, and whether more has come for each.
	attended map[string]bool
	perAgent map[string]int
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

// Wake works on a due session now, if this node has room. Otherwise a sweep finds it.
func (s *Service) Wake(sessionID, agentID string) {
	rs := s.runs
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if _, attended := rs.attended[sessionID]; attended {
		rs.attended[sessionID] = true
		return
	}
	if rs.life == nil || rs.stopping() || len(rs.attended) >= maxRunning || rs.perAgent[agentID] >= maxRunningPerAgent {
		return
	}
	rs.attended[sessionID] = false
	rs.perAgent[agentID]++
	rs.running.Go(func() {
		for again := true; again; again = rs.done(sessionID, agentID) {
			s.runSession(rs.life, sessionID)
		}
	})
}

func (rs *activeRuns) done(sessionID, agentID string) (again bool) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if again, rs.attended[sessionID] = rs.attended[sessionID] && !rs.stopping(), false; again {
		return true
	}
	delete(rs.attended, sessionID)
	if rs.perAgent[agentID]--; rs.perAgent[agentID] == 0 {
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
