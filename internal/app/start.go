package app

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/archmax/archmax/internal/base/periodic"
	"github.com/archmax/archmax/internal/infra/cluster"
	"github.com/archmax/archmax/internal/service/index"
)

// pollEvery is how often a node looks for idle machines of its own.
const pollEvery = 500 * time.Millisecond

// Start makes this node run jobs until ctx ends. The function that it returns then waits for the running sessions to be handed on.
func (a *App) Start(ctx context.Context) (wait func(), err error) {
	// This can take longer than a heartbeat lasts, so it comes before the first one.
	if err := a.db.Write(ctx, a.restoreJobs); err != nil {
		return nil, err
	}
	if err := a.node.Beat(ctx); err != nil {
		return nil, err
	}
	if err := a.Machines.Start(ctx); err != nil {
		return nil, err
	}
	endSessions := a.Runner.Start(ctx)
	jobsEnded, err := a.jobs.Start(ctx)
	if err != nil {
		endSessions()
		return nil, err
	}
	// The node stays in the cluster until its sessions have reached the end of their step.
	member, leave := context.WithCancel(context.WithoutCancel(ctx))
	var loops sync.WaitGroup
	loops.Go(func() { periodic.Every(member, a.config.Log, cluster.BeatEvery, "the heartbeat", a.node.Beat) })
	loops.Go(func() {
		periodic.Every(member, a.config.Log, cluster.BeatEvery, "taking over from dead nodes", a.recover)
	})
	loops.Go(func() { a.node.CarryMail(member, a.config.Log) })
	loops.Go(func() { periodic.Every(ctx, a.config.Log, pollEvery, "the machines' sweep", a.Machines.SweepMachines) })
	loops.Go(func() {
		periodic.Every(ctx, a.config.Log, time.Second, "storing webhook deliveries", a.Intake.StoreDeliveries)
	})
	loops.Go(func() { periodic.Every(ctx, a.config.Log, index.Every, "indexing sessions", a.Content.Index.AddJobs) })
	return func() {
		<-jobsEnded
		endSessions()
		leave()
		loops.Wait()
		if err := a.Intake.StoreDeliveries(ctx); err != nil {
			a.config.Log.Warn("the newest webhook deliveries were not stored", "error", err)
		}
		if err := a.node.Leave(context.WithoutCancel(ctx)); err != nil {
			a.config.Log.Warn("the node could not sign off, so its leases will run out", "error", err)
		}
	}, nil
}

func (a *App) recover(ctx context.Context) error {
	return errors.Join(a.Runner.Recover(ctx), a.jobs.Rescue(ctx))
}

// CatchUp has this node run the jobs that are due now. It is for a clock that has jumped.
func (a *App) CatchUp(ctx context.Context) error { return a.jobs.CatchUp(ctx) }
