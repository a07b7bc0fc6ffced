package sessions

import (
	"context"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/jobs"
	"github.com/archmax/archmax/internal/service/purge"
)

const (
	// erasing is the mode of a long session while it is being deleted.
	erasing = "erasing"
	// longJournal is the most records that are deleted in one transaction.
	longJournal = 1000
)

// Erase is Delete for a session that may be long. If it is, it is only hidden, and a job deletes it in batches.
// [AwaitErased] waits for that.
func (r Row) Erase(tx *db.Tx) error {
	long, err := tx.Has("SELECT 1 FROM session_records WHERE session_id = $1 LIMIT 1 OFFSET $2", r.ID, longJournal)
	if err != nil {
		return err
	}
	if !long {
		return r.Delete(tx)
	}
	if err := r.leaveLines(tx); err != nil {
		return err
	}
	for _, statement := range []string{
		// No node can claim a session that another holds, and none frees one that is not due.
		`UPDATE sessions SET mode = '` + erasing + `', name = '/' || id, thread = NULL, node_id = '/', fence = fence + 1,
			due_at = NULL, timer_at = NULL, deferred = 0, outage = '' WHERE id = $1`,
		"DELETE FROM open_decisions WHERE session_id = $1",
		"DELETE FROM notifications WHERE session_id = $1",
		"DELETE FROM replays WHERE session_id = $1",
		"DELETE FROM feedback WHERE session_id = $1",
	} {
		if err := tx.Exec(statement, r.ID); err != nil {
			return err
		}
	}
	tx.Notify(Deleted, r.ID)
	return jobs.Add(tx, purge.Row{Table: purge.Sessions, ID: r.ID})
}

// AwaitErased returns once all of an erased session is gone.
func (r Row) AwaitErased(ctx context.Context, d *db.DB) error {
	return purge.Row{Table: purge.Sessions, ID: r.ID}.Await(ctx, d)
}

// FinishErasing deletes what [Row.Erase] has left to a job, for a caller that is a job itself.
func (r Row) FinishErasing(ctx context.Context, d *db.DB) error {
	if left, err := d.Live(ctx).Has("SELECT 1 FROM sessions WHERE id = $1", r.ID); err != nil || !left {
		return err
	}
	return purge.Row{Table: purge.Sessions, ID: r.ID}.Delete(ctx, d)
}

// RestoreErasures adds a job for each session that is being deleted.
func RestoreErasures(tx *db.Tx) error {
	ids, err := db.All[string](tx, "SELECT id FROM sessions WHERE mode = $1", erasing)
	for i := 0; i < len(ids) && err == nil; i++ {
		err = jobs.Add(tx, purge.Row{Table: purge.Sessions, ID: ids[i]})
	}
	return err
}

// StopAll stops the sessions that are running in an environment that is being deleted.
func StopAll(tx *db.Tx, environmentID string) error {
	ids, err := db.All[string](tx, "UPDATE sessions SET fence = fence + 1 WHERE environment_id = $1 AND node_id > '' AND due_at IS NOT NULL RETURNING id", environmentID)
	for _, id := range ids {
		tx.Notify(Deleted, id)
	}
	return err
}

// FreeSlots hands on the slots of a deleted environment's sessions, since other environments may share their limits.
func FreeSlots(ctx context.Context, d *db.DB, environmentID string) error {
	ids, err := db.All[string](d.Live(ctx), "SELECT session_id FROM session_slots JOIN sessions ON id = session_id WHERE environment_id = $1 ORDER BY held", environmentID)
	for i := 0; i < len(ids) && err == nil; i++ {
		err = d.Write(ctx, func(tx *db.Tx) error {
			row, found, err := db.Maybe[Row](tx, selectRows+" WHERE id = $1"+tx.ForUpdate(), ids[i])
			if !found {
				return err
			}
			return row.leaveLines(tx)
		})
	}
	return err
}
