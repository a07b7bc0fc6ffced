package app

import (
	"context"
	"errors"
	"time"

	"github.com/archmax/archmax/internal/infra/jobs"
	"github.com/archmax/archmax/internal/service/bulk"
	"github.com/archmax/archmax/internal/service/gate"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/index"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
	"github.com/archmax/archmax/internal/service/sessions"
)

const cleanUpEvery = 10 * time.Minute

// There is always exactly one cleanUpJob, which puts itself off after each run.
type cleanUpJob struct{}

func (cleanUpJob) Kind() string      { return "clean_up" }
func (cleanUpJob) Queue() jobs.Queue { return jobs.Heavy }

func (a *App) runCleanUp(ctx context.Context, _ cleanUpJob) error {
	if err := a.CleanUp(ctx); err != nil && ctx.Err() == nil {
		a.config.Log.Warn("tidying failed, and is tried again", "error", err)
	}
	return jobs.Later(cleanUpEvery)
}

// CleanUp deletes expired data. A part that fails does not stop the others.
func (a *App) CleanUp(ctx context.Context) error {
	return errors.Join(
		access.Sweep(ctx, a.db),
		sandboxes.Sweep(ctx, a.db),
		gate.Sweep(ctx, a.db),
		sessions.SweepChecks(ctx, a.db),
		sessions.SweepTotals(ctx, a.db),
		a.db.Write(ctx, sessions.WakeOverdue),
		a.db.Write(ctx, index.RestoreJobs),
		a.db.Write(ctx, bulk.AddRetentionJobs),
		a.Machines.RemoveOldLayers(ctx),
		a.blobs.Collect(ctx),
	)
}
