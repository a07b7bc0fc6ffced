package app

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/archmax/archmax/internal/base/periodic"
	"github.com/archmax/archmax/internal/service/gate"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
	"github.com/archmax/archmax/internal/service/sessions"
)

const (
	// pollEvery is how often a node looks for due schedules and idle machines.
	pollEvery    = 500 * time.Millisecond
	cleanUpEvery = 10 * time.Minute
)

// Start makes this node run sessions, schedules and announcements until ctx ends.
// The function that it returns then waits for the running sessions to be handed on.
func (a *App) Start(ctx context.Context) (wait func(), err error) {
	if err := a.node.Beat(ctx); err != nil {
		return nil, err
	}
	if err := a.Machines.Start(ctx); err != nil {
		return nil, err
	}
	handOver := a.Runner.Start(ctx)
	var loops sync.WaitGroup
	loops.Go(func() { periodic.Every(ctx, a.config.Log, pollEvery, "the machines' sweep", a.Machines.SweepMachines) })
	loops.Go(func() { periodic.Every(ctx, a.config.Log, pollEvery, "the schedules", a.Intake.FireSchedules) })
	loops.Go(func() { a.Decisions.SendAnnouncements(ctx) })
	return func() {
		loops.Wait()
		handOver()
	}, nil
}

// RunCleanup deletes expired data periodically, until ctx ends. It is safe on several nodes at once.
func (a *App) RunCleanup(ctx context.Context) {
	periodic.Every(ctx, a.config.Log, cleanUpEvery, "tidying", a.CleanUp)
}

// CleanUp finishes the environments that a dead node began, and deletes expired data. A part that fails does not stop the others.
func (a *App) CleanUp(ctx context.Context) error {
	return errors.Join(
		a.Environments.ResumeProvisioning(ctx),
		a.db.Write(ctx, access.Sweep),
		a.db.Write(ctx, sandboxes.Sweep),
		a.db.Write(ctx, gate.Sweep),
		a.db.Write(ctx, sessions.SweepChecks),
		a.Machines.RemoveOldLayers(ctx),
		a.blobs.Collect(ctx),
	)
}
