package platform

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/service/spend"
)

const (
	beatEvery  = 2 * time.Second
	sweepEvery = 500 * time.Millisecond
	// handOverTime is how long a stopping node waits for its sessions' next steps.
	handOverTime = 20 * time.Second
)

// StartSessions makes this node run sessions and schedules until ctx ends. The
// function that it returns then waits for the running ones to be handed on.
func (p *Platform) StartSessions(ctx context.Context) (wait func(), err error) {
	if err := cmp.Or(p.node.Beat(ctx), p.openYard(ctx)); err != nil {
		return nil, err
	}
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	p.runs.mu.Lock()
	p.runs.life, p.runs.stop = life, ctx.Done()
	p.runs.mu.Unlock()
	var tickers sync.WaitGroup
	tickers.Go(func() { p.every(ctx, sweepEvery, "the machines' sweep", p.SweepMachines) })
	tickers.Go(func() { p.every(life, beatEvery, "the heartbeat", p.node.Beat) })
	tickers.Go(func() { p.every(life, sweepEvery, "the sweep", p.Sweep) })
	tickers.Go(func() { p.every(ctx, sweepEvery, "the schedules", p.FireSchedules) })
	tickers.Go(func() { p.sendAnnouncements(ctx) })
	return func() {
		<-ctx.Done()
		patience := time.AfterFunc(handOverTime, func() {
			for _, r := range p.runs.all() {
				r.lease.HandOver()
			}
			end()
		})
		p.runs.all() // orders this after any wake that saw the node running
		p.runs.running.Wait()
		patience.Stop()
		end()
		tickers.Wait()
		if err := p.node.Leave(context.WithoutCancel(ctx)); err != nil {
			p.config.Log.Warn("the node could not sign off, so its leases will run out", "error", err)
		}
	}, nil
}

func (p *Platform) every(ctx context.Context, interval time.Duration, what string, work func(context.Context) error) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for failing := false; ; {
		err := work(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			p.config.Log.Warn(what+" failed, and is tried again", "error", err)
		}
		select {
		case <-ticker.C:
			failing = err != nil
		case <-ctx.Done():
			return
		}
	}
}

// Sweep stops what this node has lost or must cancel, and takes up what is due. Every node does it.
func (p *Platform) Sweep(ctx context.Context) error {
	err := errors.Join(p.node.FreeDeadLeases(ctx), p.sweepHeld(ctx), p.chargeOrphans(ctx), p.node.StartProbes(ctx))
	p.runs.mu.Lock()
	room, saturated := maxRunning-len(p.runs.attended), []string{}
	for agent, count := range p.runs.perAgent {
		if count >= maxRunningPerAgent {
			saturated = append(saturated, agent)
		}
	}
	p.runs.mu.Unlock()
	due, failed := p.node.Due(ctx, room, saturated)
	for _, job := range due {
		p.wake(job.SessionID, job.AgentID)
	}
	return errors.Join(err, failed)
}

func (p *Platform) sweepHeld(ctx context.Context) error {
	running := p.runs.all()
	jobs, err := p.node.Held(ctx)
	if err != nil {
		return err
	}
	held := map[string]sessions.Job{}
	for _, job := range jobs {
		held[job.SessionID] = job
	}
	for _, r := range running {
		job := held[r.lease.ID]
		if delete(held, r.lease.ID); job.Fence != r.lease.Fence {
			r.lease.Abandon(sessions.ErrLost)
			r.cancel()
		} else if job.CancelBefore > r.number {
			r.cancel()
		}
	}
	for _, job := range held { // dropped after a failure to store, or just between two firings
		p.wake(job.SessionID, job.AgentID)
	}
	return nil
}

func (p *Platform) chargeOrphans(ctx context.Context) error {
	orphans, err := spend.Orphans(p.db.Live(ctx))
	for i := 0; i < len(orphans) && err == nil; i++ {
		err = p.db.Write(ctx, orphans[i].Settle)
	}
	return err
}
