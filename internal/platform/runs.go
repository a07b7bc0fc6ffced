package platform

import (
	"context"
	"maps"
	"slices"
	"sync"
)

const (
	// One agent can take half of a node, so that the others always have room.
	maxRunning         = 4096
	maxRunningPerAgent = maxRunning / 2
)

// runs are the sessions that this node works on.
type runs struct {
	mu sync.Mutex
	// life is nil until the node runs sessions.
	life context.Context
	stop <-chan struct{}
	// attended has the sessions with a goroutine, and whether more has come for each.
	attended map[string]bool
	perAgent map[string]int
	// byName is keyed by environment and session name.
	byName  map[[2]string]*run
	running sync.WaitGroup
}

func (rs *runs) stopping() bool {
	select {
	case <-rs.stop:
		return true
	default:
		return false
	}
}

func (rs *runs) enter(r *run) (leave func()) {
	key := [2]string{r.lease.EnvironmentID, r.lease.Name}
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

func (rs *runs) named(environmentID, name string) *run {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	return rs.byName[[2]string{environmentID, name}]
}

// wake works on a due session now, if this node has room. Otherwise a sweep finds it.
func (p *Platform) wake(sessionID, agentID string) {
	rs := &p.runs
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
			p.attend(rs.life, sessionID)
		}
	})
}

func (rs *runs) done(sessionID, agentID string) (again bool) {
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

func (rs *runs) all() []*run {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	return slices.Collect(maps.Values(rs.byName))
}
