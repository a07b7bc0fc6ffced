package app

import (
	"context"
	"sync"
	"time"

	"github.com/archmax/archmax/internal/base/periodic"
	"github.com/archmax/archmax/internal/infra/cluster"
)

// pollEvery is how often a node looks for idle machines of its own.
const pollEvery = 500 * time.Millisecond

// Start makes this node run jobs until ctx ends. The function that it returns then waits for the running sessions to be handed on.
func (a *App) Start(ctx context.Context) (wait func(), err error) {
	if err := a.node.Beat(ctx); err != nil {
		return nil, err
	}
	if err := a.db.Write(ctx, a.restoreJobs); err != nil {
		return nil, err
	}
	if err := a.Machines.Start(ctx); err != nil {
		return nil, err
	}
	handOver := a.Runner.Start(ctx)
	jobsEnded, err := a.jobs.Start(ctx)
	if err != nil {
		return nil, err
	}
	var loops sync.WaitGroup
	loops.Go(func() { periodic.Every(ctx, a.config.Log, cluster.BeatEvery, "the rescue", a.jobs.Rescue) })
	loops.Go(func() { periodic.Every(ctx, a.config.Log, pollEvery, "the machines' sweep", a.Machines.SweepMachines) })
	return func() {
		loops.Wait()
		<-jobsEnded
		handOver()
	}, nil
}

// CatchUp has this node run the jobs that are due now. It is for a clock that has jumped.
func (a *App) CatchUp(ctx context.Context) error { return a.jobs.CatchUp(ctx) }
