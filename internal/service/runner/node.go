package runner

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/sessions"
)

// handOverTime is how long a stopping node waits for its sessions' next steps.
const handOverTime = 20 * time.Second

// Start lets this node run sessions until ctx ends. Each running session is then handed to another node at the end of
// its step, or after handOverTime. Call end once their jobs have returned.
func (s *Service) Start(ctx context.Context) (end func()) {
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	s.runs.life, s.runs.stop = life, ctx.Done()
	context.AfterFunc(ctx, func() {
		select {
		case <-life.Done():
		case <-time.After(handOverTime):
			var handing sync.WaitGroup
			for _, r := range s.runs.all() {
				handing.Go(r.Lease.HandOver)
			}
			handing.Wait()
			end()
		}
	})
	return end
}

// listen stops a run as soon as its session is cancelled or deleted, through whichever node.
func (s *Service) listen() {
	s.DB.Listen(sessions.Cancelled, func(n db.Notice) {
		id, number, _ := strings.Cut(n.Text, " ")
		cancel, _ := strconv.ParseInt(number, 10, 64) // a node wrote it
		s.runs.cancelBefore(id, cancel)
	})
	s.DB.Listen(sessions.Deleted, func(n db.Notice) {
		if r, _ := s.runs.find(n.Text); r != nil {
			r.stopLost()
		}
	})
}

// Recover takes over from dead nodes, and makes up for notices that were lost. Every node calls it after each heartbeat.
func (s *Service) Recover(ctx context.Context) error {
	return errors.Join(s.Node.FreeDeadLeases(ctx), s.checkLeases(ctx), s.Ledger.ChargeOrphans(ctx), s.Node.CheckWatched(ctx))
}

// checkLeases compares the runs on this node with the leases that the database says it holds.
func (s *Service) checkLeases(ctx context.Context) error {
	running := s.runs.all()
	held, err := s.Node.Held(ctx)
	if err != nil {
		return err
	}
	fences, dropped := map[string]int64{}, []sessions.Wake{}
	for _, lease := range held {
		fences[lease.SessionID] = lease.Fence
		s.runs.cancelBefore(lease.SessionID, lease.CancelBefore)
		// Such a session has just ended, or else it was given up while its node was stopping or taken for dead.
		if _, active := s.runs.find(lease.SessionID); !active {
			dropped = append(dropped, lease.Wake)
		}
	}
	for _, r := range running {
		if fences[r.Lease.ID] != r.Lease.Fence {
			r.stopLost()
		}
	}
	return s.Node.WakeHeld(ctx, dropped)
}
