package knowledge

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/jobs"
	"github.com/archmax/archmax/internal/runtime/model"
)

// passagesAtOnce is how many passages one request has.
const passagesAtOnce = 32

// An EmbedJob gives a kit's passages their vectors. It ends early once the kit's model names another Run.
type EmbedJob struct{ KitID, Run string }

// Kind is stored with the job.
func (EmbedJob) Kind() string { return "embed_knowledge" }

// Queue is the one for work that waits for an outside service.
func (EmbedJob) Queue() jobs.Queue { return jobs.Calls }

// queueEmbedding adds a job if the kit has a model and no job. The lock keeps a job that is about to end from missing
// what this transaction adds.
func queueEmbedding(tx *db.Tx, kitID string) error {
	if err := tx.Lock("kits", kitID); err != nil {
		return err
	}
	if idle, err := tx.Has("SELECT 1 FROM kit_embeddings WHERE id = $1 AND run = ''", kitID); err != nil || !idle {
		return err
	}
	job := EmbedJob{KitID: kitID, Run: db.NewID()}
	if err := tx.Exec("UPDATE kit_embeddings SET run = $2 WHERE id = $1", kitID, job.Run); err != nil {
		return err
	}
	return jobs.Add(tx, job)
}

// RestoreJobs adds the job of each kit that is being embedded.
func RestoreJobs(tx *db.Tx) error {
	all, err := db.All[EmbedJob](tx, "SELECT id AS kit_id, run FROM kit_embeddings WHERE run <> ''")
	for i := 0; i < len(all) && err == nil; i++ {
		err = jobs.Add(tx, all[i])
	}
	return err
}

var errReplaced = errors.New("the job has been replaced")

// model returns the kit's model, or errReplaced.
func (j EmbedJob) model(tx *db.Tx) (Model, error) {
	m, err := ModelOf(tx, j.KitID)
	if errors.Is(err, ErrNoModel) || err == nil && m.run != j.Run {
		return m, errReplaced
	}
	return m, err
}

// Embed does an EmbedJob. It stores each request's vectors at once, so that no failure makes it pay for them again.
func (e *Embedder) Embed(ctx context.Context, job EmbedJob) error {
	run := embedRun{EmbedJob: job, db: e.DB}
	err := run.start(ctx, e)
	if err == nil || errors.Is(err, errReplaced) {
		return nil
	}
	// The wait between failures only grows, which would slow a large kit that runs into a rate limit now and then.
	if outage, down := errors.AsType[*model.Outage](err); down && (run.progressed || outage.RetryAfter > 0) {
		return jobs.Later(min(max(outage.RetryAfter, time.Second), time.Hour))
	}
	return err
}

// An embedRun is one attempt at an EmbedJob.
type embedRun struct {
	EmbedJob
	db         *db.DB
	endpoint   endpoint
	progressed bool
}

type pendingPassage struct {
	DocumentID, Content string
	Number              int
}

type pendingDocument struct {
	ID             string
	Done, Passages int
}

func (r *embedRun) start(ctx context.Context, e *Embedder) error {
	m, err := db.Reading(ctx, r.db, r.model)
	if err != nil {
		return err
	}
	if r.endpoint, err = e.endpointOf(m, e.kitPayer(r.KitID)); err != nil {
		return r.noteFailure(ctx, err)
	}
	for {
		var pending []pendingDocument
		err := r.write(ctx, func(tx *db.Tx) (err error) {
			pending, err = db.All[pendingDocument](tx, "SELECT id, passages, "+embeddedCount+" AS done FROM knowledge_documents WHERE kit_id = $1 AND passages > "+
				embeddedCount+" ORDER BY id", r.KitID, m.fingerprint())
			if err != nil || len(pending) > 0 {
				return err
			}
			return tx.Exec("UPDATE kit_embeddings SET run = '', failure = '' WHERE id = $1", r.KitID)
		})
		if err != nil || len(pending) == 0 {
			return err
		}
		if err := r.embedDocuments(ctx, pending); err != nil {
			return err
		}
	}
}

// write runs work under the kit's lock, unless the job has been replaced.
func (r *embedRun) write(ctx context.Context, work func(*db.Tx) error) error {
	return r.db.Write(ctx, func(tx *db.Tx) error {
		if err := tx.Lock("kits", r.KitID); err != nil {
			return err
		}
		if _, err := r.model(tx); err != nil {
			return err
		}
		return work(tx)
	})
}

// embedDocuments fills each request with passages, from as many documents as that takes.
func (r *embedRun) embedDocuments(ctx context.Context, pending []pendingDocument) error {
	var batch []pendingPassage
	for _, d := range pending {
		for next := d.Done; next < d.Passages; {
			room := passagesAtOnce - len(batch)
			more, err := db.All[pendingPassage](r.db.Live(ctx), `SELECT document_id, number, content FROM knowledge_passages
				WHERE document_id = $1 AND number >= $2 AND number < $3 ORDER BY number`, d.ID, next, next+room)
			if err != nil {
				return err
			}
			if batch, next = append(batch, more...), next+room; len(batch) == passagesAtOnce {
				if err := r.embedBatch(ctx, batch); err != nil {
					return err
				}
				batch = nil
			}
		}
	}
	if len(batch) == 0 {
		return nil
	}
	return r.embedBatch(ctx, batch)
}

func (r *embedRun) embedBatch(ctx context.Context, batch []pendingPassage) error {
	texts := make([]string, len(batch))
	for i, p := range batch {
		texts[i] = p.Content
	}
	vectors, err := r.endpoint.embedPassages(ctx, texts)
	if err != nil {
		return r.noteFailure(ctx, err)
	}
	var stretches []stretch
	for i, p := range batch {
		if i == 0 || p.DocumentID != batch[i-1].DocumentID {
			stretches = append(stretches, stretch{document: p.DocumentID, first: p.Number})
		}
		last := &stretches[len(stretches)-1]
		last.vectors = append(last.vectors, pack(vectors[i]))
	}
	r.progressed = true
	return r.write(ctx, func(tx *db.Tx) error {
		for _, s := range stretches {
			if err := s.save(tx, r.endpoint.fingerprint()); err != nil {
				return err
			}
		}
		return tx.Exec("UPDATE kit_embeddings SET failure = '' WHERE id = $1 AND failure <> ''", r.KitID)
	})
}

// noteFailure stores why the model could not be used, for the kit's page, and returns that error.
func (r *embedRun) noteFailure(ctx context.Context, cause error) error {
	err := r.write(ctx, func(tx *db.Tx) error {
		return tx.Exec("UPDATE kit_embeddings SET failure = $2 WHERE id = $1", r.KitID, sentence(cause))
	})
	return errors.Join(cause, err)
}

// sentence makes an error fit to show and to store, although it may repeat any bytes that an endpoint sent.
func sentence(err error) string {
	return strings.ReplaceAll(problem.Sentence(err), "\x00", "")
}
