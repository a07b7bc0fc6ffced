package decisions

import (
	"context"
	"time"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/jobs"
)

// turnTime is the longest that one job keeps the others from a webhook. It is well above answerTime.
const turnTime = time.Minute

// A SendJob makes one attempt, for the environment's announcement that has been due longest.
//
// The jobs of a webhook take turns. One that finds the turn taken just ends, since whoever has it adds a job
// for what is left. So attempts keep their order, and a slow receiver occupies only one worker.
type SendJob struct {
	// ID lets a job that was cut off know its own turn.
	ID, EnvironmentID string
}

// Kind implements jobs.Job.
func (SendJob) Kind() string { return "announce" }

// Queue implements jobs.Job.
func (SendJob) Queue() jobs.Queue { return jobs.Calls }

const nextPending = " FROM announcements WHERE environment_id = $1 AND next_at IS NOT NULL ORDER BY next_at, id LIMIT 1"

// sendLater adds a job for when the environment's next attempt is due, if there is to be one.
func sendLater(tx *db.Tx, environmentID string) error {
	at, pending, err := db.Maybe[db.Time](tx, "SELECT next_at"+nextPending, environmentID)
	if !pending {
		return err
	}
	return jobs.AddAt(tx, at, SendJob{db.NewID(), environmentID})
}

// RestoreJobs adds a job for each environment that has something to send.
func RestoreJobs(tx *db.Tx) error {
	if err := tx.Exec("UPDATE decision_webhooks SET sender = '', sender_until = NULL"); err != nil {
		return err
	}
	ids, err := db.All[string](tx, "SELECT environment_id FROM decision_webhooks")
	for i := 0; i < len(ids) && err == nil; i++ {
		err = sendLater(tx, ids[i])
	}
	return err
}

// Send does a SendJob.
func (s *Service) Send(ctx context.Context, job SendJob) error {
	var a Announcement
	var w Webhook
	var key []byte
	err := s.DB.Write(ctx, func(tx *db.Tx) (err error) {
		if w, a, err = job.takeTurn(tx); err == nil && a.ID != "" {
			key, err = s.Vault.Open(w.label(), w.Sealed)
		}
		return err
	})
	if err != nil || a.ID == "" {
		return err
	}
	got := s.post(ctx, w.URL, key, a)
	if got.status == 0 && ctx.Err() != nil {
		return ctx.Err() // the node is stopping, and the job takes its turn along to the next one
	}
	return s.DB.Write(context.WithoutCancel(ctx), func(tx *db.Tx) error {
		if err := job.endTurn(tx); err != nil {
			return err
		}
		if err := got.record(tx, w, a); err != nil {
			return err
		}
		return sendLater(tx, job.EnvironmentID)
	})
}

// takeTurn counts an attempt, and returns its announcement. That is empty if there is nothing for this job to send.
func (job SendJob) takeTurn(tx *db.Tx) (w Webhook, a Announcement, err error) {
	w, free, err := db.Maybe[Webhook](tx, selectWebhooks+" WHERE environment_id = $1 AND gone = 0 AND (sender IN ('', $2) OR sender_until <= $3)"+tx.ForUpdate(),
		job.EnvironmentID, job.ID, tx.Now)
	if !free {
		return w, a, err
	}
	a, due, err := db.Maybe[Announcement](tx, "UPDATE announcements SET attempts = attempts + 1 WHERE next_at <= $2 AND id = (SELECT id"+nextPending+") RETURNING "+announcementColumns+", body",
		job.EnvironmentID, tx.Now)
	if err != nil {
		return w, a, err
	}
	if due {
		return w, a, tx.Exec("UPDATE decision_webhooks SET sender = $2, sender_until = $3 WHERE environment_id = $1", job.EnvironmentID, job.ID, tx.Now.Plus(turnTime))
	}
	if err := job.endTurn(tx); err != nil {
		return w, a, err
	}
	return w, a, sendLater(tx, job.EnvironmentID)
}

func (job SendJob) endTurn(tx *db.Tx) error {
	return tx.Exec("UPDATE decision_webhooks SET sender = '', sender_until = NULL WHERE environment_id = $1 AND sender = $2", job.EnvironmentID, job.ID)
}
