package notifications

import (
	"context"
	"time"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/jobs"
)

// turnTime is the longest that one job keeps the others from a channel. It is well above answerTime.
const turnTime = time.Minute

// A SendJob makes one attempt, for the channel's notification that has been due longest.
//
// The jobs of a channel take turns. One that finds the turn taken just ends, since whoever has it adds a job
// for what is left. So attempts keep their order, and a slow receiver occupies only one worker.
type SendJob struct {
	// ID lets a job that was cut off know its own turn.
	ID string
	// ChannelID has this name in stored jobs.
	ChannelID string `json:"EnvironmentID"`
}

// Kind implements jobs.Job.
func (SendJob) Kind() string { return "announce" }

// Queue implements jobs.Job.
func (SendJob) Queue() jobs.Queue { return jobs.Calls }

const nextPending = " FROM notifications WHERE channel_id = $1 AND next_at IS NOT NULL ORDER BY next_at, id LIMIT 1"

// sendLater adds a job for when the channel's next attempt is due, if there is to be one.
func sendLater(tx *db.Tx, channelID string) error {
	at, pending, err := db.Maybe[db.Time](tx, "SELECT next_at"+nextPending, channelID)
	if !pending {
		return err
	}
	return jobs.AddAt(tx, at, SendJob{db.NewID(), channelID})
}

// RestoreJobs adds a job for each channel that has something to send.
func RestoreJobs(tx *db.Tx) error {
	if err := tx.Exec("UPDATE channels SET sender = '', sender_until = NULL"); err != nil {
		return err
	}
	ids, err := db.All[string](tx, "SELECT id FROM channels")
	for i := 0; i < len(ids) && err == nil; i++ {
		err = sendLater(tx, ids[i])
	}
	return err
}

// Send does a SendJob.
func (s *Service) Send(ctx context.Context, job SendJob) error {
	var n Notification
	var c Channel
	var secret []byte
	err := s.DB.Write(ctx, func(tx *db.Tx) (err error) {
		if c, n, err = job.takeTurn(tx); err == nil && n.ID != "" {
			secret, err = c.secret(s.Vault)
		}
		return err
	})
	if err != nil || n.ID == "" {
		return err
	}
	got := s.deliver(ctx, c, secret, n)
	if got.outcome == tryAgain && ctx.Err() != nil {
		return ctx.Err() // the node is stopping, and the job takes its turn along to the next one
	}
	return s.DB.Write(context.WithoutCancel(ctx), func(tx *db.Tx) error {
		if err := job.endTurn(tx); err != nil {
			return err
		}
		if err := got.record(tx, c, n); err != nil {
			return err
		}
		return sendLater(tx, job.ChannelID)
	})
}

// takeTurn counts an attempt, and returns its notification. That is empty if there is nothing for this job to send.
func (job SendJob) takeTurn(tx *db.Tx) (c Channel, n Notification, err error) {
	c, free, err := db.Maybe[Channel](tx, selectChannels+" WHERE id = $1 AND gone = 0 AND (sender IN ('', $2) OR sender_until <= $3)"+tx.ForUpdate(),
		job.ChannelID, job.ID, tx.Now)
	if !free {
		return c, n, err
	}
	n, due, err := db.Maybe[Notification](tx, "UPDATE notifications SET attempts = attempts + 1 WHERE next_at <= $2 AND id = (SELECT id"+nextPending+") RETURNING "+notificationColumns+", body",
		job.ChannelID, tx.Now)
	if err != nil {
		return c, n, err
	}
	if due {
		return c, n, tx.Exec("UPDATE channels SET sender = $2, sender_until = $3 WHERE id = $1", job.ChannelID, job.ID, tx.Now.Plus(turnTime))
	}
	if err := job.endTurn(tx); err != nil {
		return c, n, err
	}
	return c, n, sendLater(tx, job.ChannelID)
}

func (job SendJob) endTurn(tx *db.Tx) error {
	return tx.Exec("UPDATE channels SET sender = '', sender_until = NULL WHERE id = $1 AND sender = $2", job.ChannelID, job.ID)
}
