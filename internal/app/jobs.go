package app

import (
	"context"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/jobs"
	"github.com/archmax/archmax/internal/service/bulk"
	"github.com/archmax/archmax/internal/service/content/triggers"
	"github.com/archmax/archmax/internal/service/decisions"
	"github.com/archmax/archmax/internal/service/environments"
	"github.com/archmax/archmax/internal/service/index"
	"github.com/archmax/archmax/internal/service/kits/knowledge"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
	"github.com/archmax/archmax/internal/service/notifications"
	"github.com/archmax/archmax/internal/service/purge"
	"github.com/archmax/archmax/internal/service/sessions"
)

// handleJobs lists every kind of background work.
func (a *App) handleJobs() {
	jobs.Handle(a.jobs, a.Runner.Wake)
	jobs.Handle(a.jobs, a.node.StartProbe)
	jobs.Handle(a.jobs, a.runCleanUp)
	jobs.Handle(a.jobs, a.Intake.FireTick)
	jobs.Handle(a.jobs, a.Notifications.Send)
	jobs.Handle(a.jobs, a.Decisions.RunTimeout)
	jobs.Handle(a.jobs, a.Environments.Provision)
	jobs.Handle(a.jobs, a.Machines.RunBake)
	jobs.Handle(a.jobs, a.Environments.Delete)
	jobs.Handle(a.jobs, func(ctx context.Context, _ knowledge.ReindexJob) error { return knowledge.Reindex(ctx, a.db, a.blobs) })
	jobs.Handle(a.jobs, a.Kits.Embedder.Embed)
	jobs.Handle(a.jobs, a.Content.Index.Run)
	jobs.Handle(a.jobs, a.Publishing.JudgeRollout)
	jobs.Handle(a.jobs, a.Bulk.Run)
	jobs.Handle(a.jobs, a.Bulk.Expire)
	jobs.Handle(a.jobs, func(ctx context.Context, row purge.Row) error { return row.Delete(ctx, a.db) })
}

// restoreJobs makes the jobs that the rows call for, if the database has none. That is so
// when it is new, restored from a backup, or upgraded from a release without a job queue.
func (a *App) restoreJobs(tx *db.Tx) error {
	if _, err := tx.LockSchema(); err != nil {
		return err
	}
	// This one is due after any upgrade that changes how documents are indexed.
	if err := knowledge.QueueReindex(tx); err != nil {
		return err
	}
	if err := index.RestoreJobs(tx); err != nil {
		return err
	}
	if done, err := jobs.Exists(tx, cleanUpJob{}); err != nil || done {
		return err
	}
	for _, restore := range []func(*db.Tx) error{
		triggers.RestoreTicks,
		bulk.RestoreJobs,
		notifications.RestoreJobs,
		decisions.RestoreTimeouts,
		environments.RestoreProvisioning,
		environments.RestoreDeletes,
		knowledge.RestoreJobs,
		purge.RestoreJobs,
		sandboxes.RestoreJobs,
		sessions.RestoreJobs,
		sessions.RestoreErasures,
	} {
		if err := restore(tx); err != nil {
			return err
		}
	}
	return jobs.AddAt(tx, tx.Now.Plus(cleanUpEvery), cleanUpJob{})
}
