package runner

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/archmax/archmax/internal/base/periodic"
	"github.com/archmax/archmax/internal/service/sessions"
)

const (
	beatEvery  = 2 * time.Second
	sweepEvery = 500 * time.Millisecond
	// handOverTime is how long a stopping node waits for its sessions' next steps.
	handOverTime = 20 * time.Second
)

// Sweep stops the runs that were cancelled or have lost their lease, and wakes the sessions that are due. Every node does it.
func (s *Service) Sweep(ctx context.Context) error {
	err := errors.Join(s.Node.FreeDeadLeases(ctx), s.sweepHeld(ctx), s.Ledger.ChargeOrphans(ctx), s.Node.StartProbes(ctx))
	s.runs.mu.Lock()
	room, saturated := maxRunning-len(s.runs.wokenAgain), []string{}
	for agent, count := range s.runs.perAgent {
		if count >= maxRunningPerAgent {
			saturated = append(saturated, agent)
		}
	}
	s.runs.mu.Unlock()
	due, dueErr := s.Node.Due(ctx, room, saturated)
	for _, job := range due {
		s.Wake(job.SessionID, job.AgentID)
	}
	return errors.Join(err, dueErr)
}

// sweepHeld compares the runs on this node with the leases that the database says it holds.
func (s *Service) sweepHeld(ctx context.Context) error {
	running := s.runs.all()
	jobs, err := s.Node.Held(ctx)
	if err != nil {
		return err
	}
	held := map[string]sessions.Job{}
	for _, job := range jobs {
		held[job.SessionID] = job
	}
	for _, r := range running {
		job := held[r.Lease.ID]
		delete(held, r.Lease.ID)
		if job.Fence != r.Lease.Fence {
			r.Lease.Abandon(sessions.ErrLost)
			r.cancel()
		} else if job.CancelBefore > r.number {
			r.cancel()
		}
	}
	// These have no run: it ended after a failure to store, or they are between two firings.
	for _, job := range held {
		s.Wake(job.SessionID, job.AgentID)
	}
	return nil
}

// Start makes this node run sessions until ctx ends. The function that
// it returns then waits for the running ones to be handed to other nodes.
func (s *Service) Start(ctx context.Context) (wait func()) {
	// Sessions and the heartbeat outlive ctx, so that each session can reach the end of its step.
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	s.runs.mu.Lock()
	s.runs.life, s.runs.stop = life, ctx.Done()
	s.runs.mu.Unlock()
	var tickers sync.WaitGroup
	tickers.Go(func() { periodic.Every(life, s.Log, beatEvery, "the heartbeat", s.Node.Beat) })
	tickers.Go(func() { periodic.Every(life, s.Log, sweepEvery, "the sweep", s.Sweep) })
	return func() {
		<-ctx.Done()
		patience := time.AfterFunc(handOverTime, func() {
			for _, r := range s.runs.all() {
				r.Lease.HandOver()
			}
			end()
		})
		s.runs.wait()
		patience.Stop()
		end()
		tickers.Wait()
		if err := s.Node.Leave(context.WithoutCancel(ctx)); err != nil {
			s.Log.Warn("the node could not sign off, so its leases will run out", "error", err)
		}
	}
}
