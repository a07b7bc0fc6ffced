package jobs

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/archmax/archmax/internal/infra/db"
)

const (
	// fetchPause is the least time between two fetches from a queue. The jobs that come meanwhile share the next one.
	fetchPause = 2 * time.Millisecond
	// pollEvery is how often a node looks for jobs whose time has come, and for those that other nodes have no room for.
	pollEvery = 500 * time.Millisecond

	// A job that fails is tried again after a wait that doubles from a second up to longestRetry, in effect for ever.
	longestRetry = 5 * time.Minute
	maxAttempts  = math.MaxInt16
)

// A Worker runs jobs on this node.
type Worker struct {
	db       *db.DB
	nodeID   string
	log      *slog.Logger
	handlers *river.Workers

	mu sync.Mutex
	// running counts the handlers at work, by job id.
	running map[int64]int
	// missing are the jobs that the database had down for this node at the last Rescue, although none ran here.
	missing map[int64]bool
}

// NewWorker creates the worker of a node. It runs nothing before Start.
func NewWorker(d *db.DB, nodeID string, log *slog.Logger) *Worker {
	return &Worker{db: d, nodeID: nodeID, log: log, handlers: river.NewWorkers(), running: map[int64]int{}}
}

// Handle says what does one kind of job. If do fails, the failure is logged and the job is tried again.
// Its context ends when the node begins to stop. If it then returns an error, the job goes to another node at once.
func Handle[J Job](w *Worker, do func(context.Context, J) error) {
	river.AddWorker(w.handlers, river.WorkFunc(func(ctx context.Context, job *river.Job[J]) error {
		w.count(job.ID, 1)
		defer w.count(job.ID, -1)
		err := do(ctx, job.Args)
		if _, later := errors.AsType[*river.JobSnoozeError](err); err == nil || later {
			return err
		}
		if ctx.Err() != nil {
			return Later(0)
		}
		w.log.Warn("a job failed, and is tried again", "kind", job.Kind, "job", string(job.EncodedArgs), "error", err)
		return err
	}))
}

func (w *Worker) count(id int64, change int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.running[id] += change; w.running[id] == 0 {
		delete(w.running, id)
	}
}

// Start runs jobs until ctx ends. The channel is closed once every handler has returned.
func (w *Worker) Start(ctx context.Context) (stopped <-chan struct{}, err error) {
	queues := map[string]river.QueueConfig{}
	for queue, size := range queueSizes {
		queues[string(queue)] = river.QueueConfig{MaxWorkers: size}
	}
	pool, postgres := w.db.JobPool()
	news := make(listener, 256)
	client, err := river.NewClient(newDriver(pool, postgres, news), &river.Config{
		ID: w.nodeID, Queues: queues, Workers: w.handlers, Logger: slog.New(warnings{w.log.Handler()}),
		FetchCooldown: fetchPause, FetchPollInterval: pollEvery, RetryPolicy: clock{w.db}, Test: river.TestConfig{Time: clock{w.db}},
		// A session has limits of its own, and Rescue knows a dead node by its heartbeat.
		JobTimeout: -1, RescueStuckJobsAfter: 30 * 24 * time.Hour,
		CompletedJobRetentionPeriod: time.Minute,
		// Rebuilding an index would wait for a backup, and hold a connection for as long.
		ReindexerSchedule: river.NeverSchedule(),
	})
	if err != nil {
		return nil, err
	}
	w.db.Listen(added, news.hear)
	if err := w.CatchUp(ctx); err != nil {
		return nil, err
	}
	if err := client.Start(ctx); err != nil {
		return nil, err
	}
	return client.Stopped(), nil
}

// A clock gives River the time that transactions see, so that a job never runs before its row is due.
type clock struct{ db *db.DB }

func (c clock) Now() time.Time       { return c.db.Now().Time }
func (c clock) NowOrNil() *time.Time { return new(c.Now().Truncate(time.Millisecond)) }

// NextRetry implements river.ClientRetryPolicy.
func (c clock) NextRetry(job *rivertype.JobRow) time.Time {
	return c.Now().Add(min(time.Second<<min(len(job.Errors), 10), longestRetry))
}

// warnings passes on River's warnings and errors, as warnings: it recovers from all of them by itself.
type warnings struct{ slog.Handler }

func (w warnings) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, slog.LevelWarn)
}

func (w warnings) Handle(ctx context.Context, record slog.Record) error {
	record.Level = slog.LevelWarn
	return w.Handler.Handle(ctx, record)
}
