// Package jobs runs work later or on another node, with River, on both databases.
//
// [Add] stores a job in the transaction that makes it necessary, and [Handle] says what does it. A job runs at
// least once: if its node dies, another takes it over within seconds. So a job only names a row, and its handler
// reads from that row what is left to do. That also lets a backup leave the jobs out, since they can be made again.
package jobs

import (
	"context"
	"database/sql"
	"log/slog"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/archmax/archmax/internal/infra/db"
)

// A Job is a struct that is stored as JSON. It holds ids, and never users' data or secrets.
type Job interface {
	// Kind is stored with the job, so it must never change.
	Kind() string
	Queue() Queue
}

// A Queue has its own limit on how many jobs a node runs at once, so that one kind of work cannot hold up another.
type Queue string

// The queues.
const (
	// Sessions run for as long as their turn takes.
	Sessions Queue = "sessions"
	// Brief jobs only write to the database, and must be on time.
	Brief Queue = "brief"
	// Calls wait for an outside service.
	Calls Queue = "calls"
	// Heavy jobs copy or delete much data.
	Heavy Queue = "heavy"
	// Bakes run a sandbox for up to an hour.
	Bakes Queue = "bakes"
)

// MaxSessions is the limit of the queue Sessions.
const MaxSessions = river.QueueNumWorkersMax

var queueSizes = map[Queue]int{Sessions: MaxSessions, Brief: 8, Calls: 256, Heavy: 16, Bakes: 16}

// added is the topic of the notice that a queue has a new job. It stays on this node, which is the quickest to run it.
const added = "job"

// soon is how far ahead a job is put straight into its queue. River's leader moves later ones there, but it
// looks only every 5 seconds. Every fetch passes over the jobs that wait in the queue, so they must be few.
const soon = 30 * time.Second

// Add stores a job that is due now.
func Add(tx *db.Tx, job Job) error { return AddAt(tx, tx.Now, job) }

// AddAt stores jobs that are due at a time. A handler never sees an earlier time than that.
func AddAt(tx *db.Tx, at db.Time, jobs ...Job) error {
	if len(jobs) == 0 {
		return nil
	}
	// SQLite's driver stores milliseconds, so a time is rounded to one that is neither late nor early.
	due := tx.Now.Truncate(time.Millisecond)
	if at.After(tx.Now.Time) {
		due = at.Add(time.Millisecond - 1).Truncate(time.Millisecond)
	}
	all := make([]river.InsertManyParams, len(jobs))
	for i, job := range jobs {
		all[i] = river.InsertManyParams{Args: job, InsertOpts: &river.InsertOpts{Queue: string(job.Queue()), ScheduledAt: due}}
		if i == 0 || job.Queue() != jobs[i-1].Queue() {
			tx.Notify(added, string(job.Queue()))
		}
	}
	return inserts.Add(tx, all...)
}

var inserts = &db.Batch[river.InsertManyParams]{Store: func(tx *db.Tx, all []river.InsertManyParams) error {
	ctx, raw, postgres := tx.Unwrap()
	_, err := inserters()[postgres].InsertManyFastTx(context.WithValue(ctx, horizonKey{}, tx.Now.Add(soon)), raw, all)
	return err
}}

type horizonKey struct{}

// inserters are by whether they are for PostgreSQL. They have no connections, since each insert brings its transaction.
var inserters = sync.OnceValue(func() map[bool]*river.Client[*sql.Tx] {
	skipScheduler := river.HookInsertBeginFunc(func(ctx context.Context, job *rivertype.JobInsertParams) error {
		if job.ScheduledAt.Before(ctx.Value(horizonKey{}).(time.Time)) {
			job.State = rivertype.JobStateAvailable
		}
		return nil
	})
	clients := map[bool]*river.Client[*sql.Tx]{}
	for _, postgres := range []bool{false, true} {
		config := &river.Config{Hooks: []rivertype.Hook{skipScheduler}, MaxAttempts: maxAttempts, Logger: slog.New(slog.DiscardHandler)}
		clients[postgres], _ = river.NewClient(newDriver(nil, postgres, nil), config) // only a wrong constant could fail it
	}
	return clients
})

// Exists reports whether a job of this one's kind is waiting or running.
func Exists(tx *db.Tx, job Job) (bool, error) {
	return tx.Has("SELECT 1 FROM river_job WHERE kind = $1 AND finalized_at IS NULL", job.Kind())
}

// Later is the error with which a handler has its job run again after a while. That does not count as a failure.
func Later(after time.Duration) error { return river.JobSnooze(max(after, 0)) }
