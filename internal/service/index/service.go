// Package index keeps what is needed to search sessions and to sum them up, so that neither takes longer as their number grows.
//
// A session that changes only adds a row to a queue. A job then reads what is new in it (read.go), and stores
// its words and figures (store.go). Whoever reads the index calls [Service.CatchUp] first, and so sees every change.
package index

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/archmax/archmax/internal/base/together"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/jobs"
	"github.com/archmax/archmax/internal/service/sessions"
)

const (
	// Every is how often a node adds jobs for its changes. Waiting lets one job read a short session once, and many together.
	Every = 5 * time.Second
	// batchSize is how many rows of the queue one transaction takes.
	batchSize = 100
	// longestCatchUp is reached only while a backlog is worked off, as after an upgrade.
	longestCatchUp = 2 * time.Second
)

// A Service is safe for concurrent use.
type Service struct {
	db      *db.DB
	log     *slog.Logger
	batches together.Reads[string, bool]
	// changed has the ids of the environments whose sessions have changed on this node.
	changed sync.Map
}

// New creates a node's service.
func New(d *db.DB, log *slog.Logger) *Service {
	s := &Service{db: d, log: log}
	d.Listen(sessions.IndexQueued, func(n db.Notice) { s.changed.Store(n.Text, true) })
	return s
}

// A Job works off an environment's queue.
type Job struct{ EnvironmentID string }

// Kind implements jobs.Job.
func (Job) Kind() string { return "index" }

// Queue implements jobs.Job.
func (Job) Queue() jobs.Queue { return jobs.Heavy }

// AddJobs adds a job for each environment that has changed on this node.
func (s *Service) AddJobs(ctx context.Context) error {
	var due []jobs.Job
	for id := range s.changed.Range {
		s.changed.Delete(id)
		due = append(due, Job{id.(string)})
	}
	if len(due) == 0 {
		return nil
	}
	return s.db.Write(ctx, func(tx *db.Tx) error { return jobs.AddAt(tx, tx.Now, due...) })
}

// RestoreJobs adds a job for each environment with a queue, which an upgrade or a dead node may have left.
func RestoreJobs(tx *db.Tx) error {
	ids, err := db.All[string](tx, "SELECT DISTINCT environment_id FROM index_queue")
	for i := 0; i < len(ids) && err == nil; i++ {
		err = jobs.Add(tx, Job{ids[i]})
	}
	return err
}

// Run does a Job. After a while it lets other jobs take their turn.
func (s *Service) Run(ctx context.Context, job Job) error {
	finished, err := s.Update(ctx, job.EnvironmentID, time.Minute)
	if err == nil && !finished {
		return jobs.Later(0)
	}
	return err
}

// HasQueue reports whether some of an environment's sessions have changed since they were indexed.
func HasQueue(tx *db.Tx, environmentID string) (bool, error) {
	return tx.Has("SELECT 1 FROM index_queue WHERE environment_id = $1", environmentID)
}

// CatchUp is for a reader. It only logs a failure, since a full disk should not keep anyone from reading.
func (s *Service) CatchUp(ctx context.Context, environmentID string) {
	if _, err := s.Update(ctx, environmentID, longestCatchUp); err != nil && ctx.Err() == nil {
		s.log.Warn("the newest sessions are not indexed yet", "error", err)
	}
}

// Update indexes an environment's queued sessions, newest first, and reports whether it finished in the time.
func (s *Service) Update(ctx context.Context, environmentID string, limit time.Duration) (finished bool, err error) {
	for until := time.Now().Add(limit); time.Now().Before(until) && ctx.Err() == nil; {
		more, err := s.batches.Do(environmentID, func() (bool, error) { return s.indexBatch(context.WithoutCancel(ctx), environmentID) })
		if err != nil || !more {
			return err == nil, err
		}
	}
	return false, ctx.Err()
}

type queued struct{ SessionID, ID string }

// indexBatch decodes outside its write, which on SQLite would hold up all others.
func (s *Service) indexBatch(ctx context.Context, environmentID string) (more bool, err error) {
	queue, err := db.All[queued](s.db.Live(ctx), "SELECT session_id, id FROM index_queue WHERE environment_id = $1 ORDER BY session_id DESC LIMIT $2", environmentID, batchSize)
	if err != nil || len(queue) == 0 {
		return false, err
	}
	entries, err := db.Reading(ctx, s.db, func(tx *db.Tx) (map[string]*entry, error) { return readEntries(tx, queue) })
	if err != nil {
		return false, err
	}
	storedAll, err := db.Writing(ctx, s.db, func(tx *db.Tx) (bool, error) { return store(tx, environmentID, queue, entries) })
	return len(queue) == batchSize || !storedAll, err
}
