package runner

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/archmax/archmax/internal/infra/jobs"
	"github.com/archmax/archmax/internal/service/sessions"
)

// maxRunning is how many sessions a node runs at once.
const maxRunning = 4096

// errCrowded means that a session cannot even wait on this node.
var errCrowded = errors.New("too many sessions wait on this node")

// An owner is an organization, one of its agents, and one of that agent's tenants or nobody.
type owner struct{ organization, agent, tenant string }

func ownerOf(w sessions.Wake) owner { return owner{w.OrganizationID, w.AgentID, w.Tenant} }

// levels are the keys under which an owner's sessions are counted.
func (o owner) levels() [3]owner {
	return [3]owner{{organization: o.organization}, {organization: o.organization, agent: o.agent}, {o.organization, o.agent, "/" + o.tenant}}
}

// shares divides a node's places. Whoever holds some can take another only while enough are free, so a busy owner
// always leaves room for the next one: an organization takes up to two thirds of the node, an agent half, and a tenant a ninth.
type shares struct {
	// size is the number of places, and waitingRoom that of the sessions that may wait for one. Each of those takes a worker of the queue.
	size, waitingRoom int

	mu      sync.Mutex
	running int
	held    map[owner]int
	// lines has the waiting sessions of each owner, oldest first. Closing a channel gives it a place.
	lines   map[owner][]chan struct{}
	waiting int
}

func newShares() *shares {
	// The workers that are left over take the jobs of owners who have room.
	return &shares{size: maxRunning, waitingRoom: jobs.MaxSessions - maxRunning - 512, held: map[owner]int{}, lines: map[owner][]chan struct{}{}}
}

func (s *shares) holdings(o owner) (held [3]int) {
	for i, level := range o.levels() {
		held[i] = s.held[level]
	}
	return held
}

func (s *shares) hasRoom(o owner) bool {
	held, free := s.holdings(o), s.size-s.running
	organization, agent, tenant := held[0], held[1], held[2]
	if agent == 0 || tenant == 0 { // a first session does not wait for what its neighbours hold
		return free > 0 && (organization == 0 || free > s.size/8)
	}
	return organization < 2*free && agent < free && (o.tenant == "" || 8*tenant < free)
}

func (s *shares) count(o owner, change int) {
	s.running += change
	for _, level := range o.levels() {
		if s.held[level] += change; s.held[level] == 0 {
			delete(s.held, level)
		}
	}
}

// take waits for a place. The caller must give it back with leave, unless there is an error.
func (s *shares) take(ctx context.Context, o owner) error {
	turn, err := s.join(o)
	if turn == nil {
		return err
	}
	select {
	case <-turn:
		return nil
	case <-ctx.Done():
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	at := slices.Index(s.lines[o], turn)
	if at < 0 { // it has just got its place
		return nil
	}
	s.dequeue(o, at)
	return ctx.Err()
}

// join gives no channel if there is a place at once.
func (s *shares) join(o owner) (chan struct{}, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.lines[o]) == 0 && s.hasRoom(o) {
		s.count(o, 1)
		return nil, nil
	}
	if len(s.lines[o]) >= s.waitingRoom-s.waiting { // the waiting room is shared by the same rule
		return nil, errCrowded
	}
	turn := make(chan struct{})
	s.lines[o], s.waiting = append(s.lines[o], turn), s.waiting+1
	return turn, nil
}

func (s *shares) dequeue(o owner, at int) {
	if s.lines[o], s.waiting = slices.Delete(s.lines[o], at, at+1), s.waiting-1; len(s.lines[o]) == 0 {
		delete(s.lines, o)
	}
}

// leave gives a place back. Of those who now have room, the one who holds least goes first.
func (s *shares) leave(o owner) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.count(o, -1)
	for next, found := s.neediest(); found; next, found = s.neediest() {
		close(s.lines[next][0])
		s.dequeue(next, 0)
		s.count(next, 1)
	}
}

func (s *shares) neediest() (best owner, found bool) {
	var least [3]int
	for o := range s.lines {
		if held := s.holdings(o); s.hasRoom(o) && (!found || slices.Compare(held[:], least[:]) < 0) {
			best, least, found = o, held, true
		}
	}
	return best, found
}
